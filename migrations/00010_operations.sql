-- +goose Up
ALTER TABLE sessions ADD seen_at timestamptz NOT NULL DEFAULT now();

-- An invitation that names a user sets that user's password, and makes no account.
ALTER TABLE invitations ADD user_id bigint REFERENCES users;

-- Who a user is at the single sign-on provider. Such a user's password, if any, only signs records.
CREATE TABLE identities (
    issuer  text NOT NULL,
    subject text NOT NULL,
    user_id bigint NOT NULL UNIQUE REFERENCES users,
    PRIMARY KEY (issuer, subject)
);

-- Counted here so that the limit holds across processes and restarts.
CREATE TABLE password_attempts (
    key      bytea PRIMARY KEY, -- hash of a name or an address; people type passwords into the name field
    attempts integer NOT NULL,
    ends_at  timestamptz NOT NULL
);

CREATE TABLE api_tokens (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    token_hash bytea NOT NULL UNIQUE,
    user_id    bigint NOT NULL REFERENCES users,
    label      text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    used_at    timestamptz
);

-- A chain cannot show that its end is missing, so its length is also kept here.
-- It is a running count, not a position: new events do not hide removed ones.
CREATE TABLE chain_heads (
    study_id bigint PRIMARY KEY,
    events   bigint NOT NULL,
    hash     bytea NOT NULL
);

-- +goose StatementBegin
CREATE FUNCTION move_chain_heads() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO chain_heads
    SELECT DISTINCT ON (study_id) study_id, count(*) OVER (PARTITION BY study_id), hash FROM added ORDER BY study_id, position DESC
    ON CONFLICT (study_id) DO UPDATE SET events = chain_heads.events + excluded.events, hash = excluded.hash;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER heads AFTER INSERT ON events REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION move_chain_heads();
CREATE TRIGGER fixed BEFORE DELETE OR TRUNCATE ON chain_heads FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
