-- +goose Up

-- Attached to every table whose rows are history.
-- +goose StatementBegin
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
-- +goose StatementEnd

CREATE TABLE users (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name          text NOT NULL CHECK (name <> ''),
    password_hash text NOT NULL,
    role          text NOT NULL CHECK (role IN ('reader', 'coder', 'lead', 'admin')),
    active        boolean NOT NULL DEFAULT true,
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX users_name ON users (lower(name));

-- Tokens are stored as SHA-256 hashes, so a copy of the database opens no door.
CREATE TABLE sessions (
    token_hash bytea PRIMARY KEY,
    user_id    bigint NOT NULL REFERENCES users,
    expires_at timestamptz NOT NULL
);

CREATE TABLE invitations (
    token_hash bytea PRIMARY KEY,
    role       text NOT NULL,
    invited_by text, -- null for the link that creates the first admin
    expires_at timestamptz NOT NULL
);

CREATE TABLE secrets (
    name  text PRIMARY KEY,
    value bytea NOT NULL
);

-- Files live here, not on a disk, so that any process can use them.
CREATE TABLE files (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL,
    user_id    bigint REFERENCES users,
    expires_at timestamptz -- null keeps the file for good
);

CREATE TABLE file_chunks (
    file_id  bigint NOT NULL REFERENCES files ON DELETE CASCADE,
    position integer NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (file_id, position)
);
ALTER TABLE file_chunks ALTER data SET STORAGE EXTERNAL;
