-- +goose Up
-- A study with no row here is coded locally, and nothing of it is sent anywhere.
CREATE TABLE study_methods (
    study_id bigint PRIMARY KEY REFERENCES studies,
    method   text NOT NULL CHECK (method IN ('local', 'cascade', 'align')),
    model    text NOT NULL, -- the model and server that the lead agreed to; no other is sent anything
    cap      double precision CHECK (cap >= 0), -- US dollars; null for none
    spent    double precision NOT NULL DEFAULT 0, -- calls in flight count at their most
    CHECK ((method = 'local') = (model = ''))
);

CREATE TABLE model_servers (
    key          bytea PRIMARY KEY, -- hash of the address and the models' names
    support      jsonb, -- llm.Support; null until the connection has been tested
    next_call_at timestamptz NOT NULL DEFAULT now() -- the rate limit of all processes together
);

CREATE TABLE model_replies (
    key        bytea PRIMARY KEY, -- hash of the address and the whole request
    reply      bytea NOT NULL, -- JSON; not jsonb, which cannot hold the NUL that a model may write
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The terms of a run's present round that wait for the model.
CREATE TABLE model_asks (
    run_id  bigint NOT NULL REFERENCES runs,
    term_id bigint NOT NULL,
    PRIMARY KEY (run_id, term_id)
);

-- What a run paid for. Replies from the cache are not in it.
CREATE TABLE run_usage (
    run_id     bigint PRIMARY KEY REFERENCES runs,
    calls      bigint NOT NULL,
    tokens_in  bigint NOT NULL,
    tokens_out bigint NOT NULL,
    cost       double precision NOT NULL
);
