-- +goose Up
CREATE TABLE studies (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL CHECK (name <> ''),
    sample     boolean NOT NULL,
    locked_at  timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX studies_name ON studies (lower(name));

CREATE TABLE members (
    study_id bigint NOT NULL REFERENCES studies,
    user_id  bigint NOT NULL REFERENCES users,
    PRIMARY KEY (user_id, study_id)
);

-- The one rule for who sees a study: its members, and admins. User 0 is the command line.
-- +goose StatementBegin
CREATE FUNCTION visible_studies(viewer bigint) RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
    SELECT id FROM studies
    WHERE viewer = 0
       OR EXISTS (SELECT FROM users WHERE id = viewer AND role = 'admin')
       OR id IN (SELECT study_id FROM members WHERE user_id = viewer)
$$;
-- +goose StatementEnd

CREATE TABLE datasets (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    study_id      bigint NOT NULL REFERENCES studies,
    domain        text NOT NULL CHECK (domain <> ''),
    dictionary_id bigint NOT NULL REFERENCES dictionaries,
    level         smallint NOT NULL,
    threshold     double precision NOT NULL CHECK (threshold >= 0),
    delivery_id   bigint, -- the current one

    snapshot_id     bigint REFERENCES snapshots, -- pinned by a calibration: no other may auto-accept
    set_floor       double precision, -- if set, a term is deferred unless its conformal set is a single code
    threshold_model text NOT NULL DEFAULT '', -- the language model whose answers the threshold also covers
    recode        boolean NOT NULL DEFAULT false, -- check the sponsor's codes, instead of only filling their gaps
    UNIQUE (study_id, domain)
);

CREATE TABLE deliveries (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset_id   bigint NOT NULL REFERENCES datasets,
    file_name    text NOT NULL,
    checksum     text NOT NULL,
    meta         jsonb NOT NULL DEFAULT '{}', -- columns, labels, types, encoding
    mapping      jsonb NOT NULL, -- which columns hold the verbatim and its context
    records      integer NOT NULL DEFAULT 0,
    delivered_by text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE datasets ADD FOREIGN KEY (delivery_id) REFERENCES deliveries;

CREATE TABLE terms (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset_id bigint NOT NULL REFERENCES datasets,
    key        bytea NOT NULL, -- hash of the verbatim and context, without case or extra spaces
    verbatim   text NOT NULL,
    route      text NOT NULL,
    indication text NOT NULL,
    form       text NOT NULL,
    dose       text NOT NULL,
    records    integer NOT NULL DEFAULT 0, -- in the current delivery; 0 once they are all gone
    state      text NOT NULL DEFAULT 'pending'
        CHECK (state IN ('pending', 'auto', 'deferred', 'coded', 'approved', 'queried', 'uncodable', 'failed')),
    revision   integer NOT NULL DEFAULT 0, -- a submit for an older one is refused

    -- From the latest prediction, copied here for the policy and the queue.
    prediction_id bigint,
    snapshot_id   bigint,
    suggestion    text NOT NULL DEFAULT '',
    confidence    double precision NOT NULL DEFAULT 0,
    entropy       double precision NOT NULL DEFAULT 0,
    eligible      boolean NOT NULL DEFAULT false,
    rival         double precision NOT NULL DEFAULT 0, -- the probability of the next best answer
    language_model text NOT NULL DEFAULT '', -- the snapshot's, if the model was asked about this term

    sponsor_codes text[] NOT NULL DEFAULT '{}', -- as delivered, where the dictionary has them
    agreeing      text[] NOT NULL DEFAULT '{}', -- the suggestions that bear out the sponsor's code or name; empty once it cannot be kept
    doubt         text NOT NULL DEFAULT '', -- why a machine may not decide the term, as a sentence for the coder

    synonym_id bigint, -- the approved synonym that the latest prediction found
    -- Why a person keeps the term from machines.
    held       text NOT NULL DEFAULT '' CHECK (held IN ('', 'reopened', 'answered', 'passed', 'withdrawn')),
    rejected   text[] NOT NULL DEFAULT '{}',
    codes      text[] NOT NULL DEFAULT '{}', -- the accepted coding; several for a split
    decided_by text NOT NULL DEFAULT '', -- a person; empty for auto
    decided_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),

    UNIQUE (dataset_id, key),
    CONSTRAINT terms_codes_match_state CHECK ((cardinality(codes) > 0) = (state IN ('auto', 'coded', 'approved'))),
    CONSTRAINT terms_auto_is_unreviewed CHECK (state <> 'auto' OR decided_by = '')
);
CREATE INDEX terms_by_state ON terms (dataset_id, state, records DESC, id) WHERE records > 0;
CREATE INDEX terms_with_sponsor_codes ON terms (dataset_id) WHERE cardinality(sponsor_codes) > 0;

-- The one rule for what a machine may accept. A term on which a person has
-- rejected something stays with people.
CREATE FUNCTION passes_policy(t terms, threshold double precision, snapshot bigint, set_floor double precision, model text)
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN t.eligible AND cardinality(t.rejected) = 0 AND CASE
    WHEN t.synonym_id IS NOT NULL THEN t.held IN ('', 'withdrawn') -- a person's decision, so no threshold applies
    ELSE t.held = '' AND t.entropy < threshold
        AND (snapshot IS NULL OR t.snapshot_id = snapshot)
        AND (set_floor IS NULL OR t.confidence >= set_floor AND t.rival < set_floor)
        AND t.language_model IN ('', model)
    END;

CREATE FUNCTION machine_state(t terms, d datasets) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN passes_policy(t, d.threshold, d.snapshot_id, d.set_floor, d.threshold_model) THEN 'auto' ELSE 'deferred' END;

-- No foreign keys: checking them for each row would triple the time of an import.
CREATE TABLE records (
    delivery_id bigint NOT NULL,
    position    integer NOT NULL, -- from 1, in the file's order
    term_id     bigint, -- null for a blank verbatim
    cells       text[] NOT NULL,
    PRIMARY KEY (delivery_id, position)
);
CREATE INDEX records_by_term ON records (term_id, delivery_id);

-- Only records_by_term can answer this. Given delivery_id = …, the planner would read
-- the whole of a delivery that is newer than its statistics.
CREATE FUNCTION of_term(r records, term bigint, delivery bigint) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (r.term_id, r.delivery_id) >= (term, delivery) AND (r.term_id, r.delivery_id) <= (term, delivery);

-- A coding for one record, which takes the place of its term's.
CREATE TABLE overrides (
    delivery_id bigint NOT NULL REFERENCES deliveries,
    position    integer NOT NULL,
    codes       text[] NOT NULL CHECK (cardinality(codes) > 0),
    decided_by  text NOT NULL,
    decided_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (delivery_id, position)
);

CREATE TABLE runs (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset_id  bigint NOT NULL REFERENCES datasets,
    snapshot_id bigint REFERENCES snapshots, -- pinned when a worker first takes the run
    state       text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'paused', 'cancelled', 'failed', 'done')),
    round       integer NOT NULL DEFAULT 1, -- each resume starts another, and voids the jobs of the last
    done        integer NOT NULL DEFAULT 0,
    total       integer NOT NULL DEFAULT 0,
    batches     integer[] NOT NULL DEFAULT '{}', -- of this round, those still open
    message     text NOT NULL DEFAULT '',
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX runs_by_dataset ON runs (dataset_id, id);
CREATE UNIQUE INDEX runs_one_at_a_time ON runs (dataset_id) WHERE state = 'running';

CREATE TABLE predictions (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    term_id     bigint NOT NULL REFERENCES terms,
    snapshot_id bigint NOT NULL REFERENCES snapshots,
    body        json NOT NULL, -- align.Prediction
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX predictions_by_term ON predictions (term_id);

-- Work asked of a person, apart from the term's state: an audited term stays auto.
CREATE TABLE tasks (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    term_id    bigint NOT NULL REFERENCES terms,
    kind       text NOT NULL CHECK (kind IN ('audit', 'second')),
    user_id    bigint REFERENCES users, -- who it is for; null for anyone
    created_at timestamptz NOT NULL DEFAULT now(),
    done_at    timestamptz
);
CREATE UNIQUE INDEX tasks_open ON tasks (term_id, kind) WHERE done_at IS NULL;

-- The audit trail, and the feedback that Rubric learns from.
CREATE TABLE events (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    study_id   bigint NOT NULL, -- 0 for what belongs to no study
    position   bigint NOT NULL DEFAULT 0, -- in the study's chain, from 1
    at         timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor      text NOT NULL,
    user_id    bigint,
    kind       text NOT NULL,
    dataset_id bigint,
    term_id    bigint,
    before     jsonb,
    after      jsonb,
    detail     jsonb,
    hash       bytea NOT NULL DEFAULT '',
    UNIQUE (study_id, position)
);
CREATE INDEX events_by_term ON events (term_id, id) WHERE term_id IS NOT NULL;

CREATE FUNCTION event_hash(previous bytea, e events) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN sha256(previous || convert_to(jsonb_build_array(
    e.id, e.study_id, e.position, extract(epoch FROM e.at), e.actor, e.user_id,
    e.kind, e.dataset_id, e.term_id, e.before, e.after, e.detail)::text, 'UTF8'));

-- +goose StatementBegin
CREATE FUNCTION chain_event() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    last record;
BEGIN
    -- Held to the end of the transaction, so that a chain never forks.
    PERFORM pg_advisory_xact_lock(1, NEW.study_id::integer);
    SELECT position, hash INTO last FROM events WHERE study_id = NEW.study_id ORDER BY position DESC LIMIT 1;
    NEW.position := coalesce(last.position, 0) + 1;
    NEW.at := clock_timestamp();
    NEW.hash := event_hash(coalesce(last.hash, ''), NEW);
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER chain BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION chain_event();

CREATE TRIGGER fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON events FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON predictions FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON records FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
