-- +goose Up

-- A study's notes have a dataset for each dictionary. Each names the one that holds the notes and their runs.
ALTER TABLE datasets ADD notes_id bigint REFERENCES datasets;

CREATE TABLE notes (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset_id  bigint NOT NULL REFERENCES datasets,
    delivery_id bigint NOT NULL REFERENCES deliveries,
    name        text NOT NULL CHECK (name <> ''), -- its owner's id for it
    text        text NOT NULL, -- never changes, since spans point into it

    snapshot_id bigint REFERENCES snapshots,
    reading     json, -- notes.Reading; null until a worker has read the note

    revision    integer NOT NULL DEFAULT 0, -- counts people's changes; a machine reads a note again only at 0
    opened_by   bigint NOT NULL DEFAULT 0,
    opened_at   timestamptz NOT NULL DEFAULT 'epoch',
    seconds     double precision NOT NULL DEFAULT 0, -- that coders have spent on it
    signed_by   text NOT NULL DEFAULT '',
    signed_at   timestamptz,

    UNIQUE (dataset_id, name),
    CHECK ((signed_by = '') = (signed_at IS NULL))
);
CREATE INDEX notes_unsigned ON notes (dataset_id, id) WHERE signed_at IS NULL;

-- The term that stands for one code in one note. Its state and its accepted code are the term's.
CREATE TABLE mentions (
    term_id   bigint PRIMARY KEY REFERENCES terms,
    note_id   bigint NOT NULL REFERENCES notes,
    kind      text NOT NULL CHECK (kind IN ('diagnosis', 'procedure')),
    code      text NOT NULL,
    place     jsonb NOT NULL, -- notes.Mention
    position  integer NOT NULL DEFAULT 0, -- in the coder's order, from 1
    principal boolean NOT NULL DEFAULT false CHECK (NOT principal OR kind = 'diagnosis'),
    UNIQUE (note_id, kind, code)
);
CREATE UNIQUE INDEX mentions_principal ON mentions (note_id) WHERE principal;

-- A note needs no person only if a lead's threshold has accepted every likely code in it.
CREATE FUNCTION note_state(n notes) RETURNS text LANGUAGE sql STABLE
RETURN CASE
    WHEN n.signed_at IS NOT NULL THEN 'coded'
    WHEN n.snapshot_id IS NULL THEN 'pending'
    WHEN n.revision = 0 AND (SELECT bool_and(t.state = 'auto') FROM mentions m JOIN terms t ON t.id = m.term_id
                             WHERE m.note_id = n.id AND t.records > 0) THEN 'auto'
    ELSE 'deferred' END;

-- Coded notes to learn from. A study learns from the site's and its own, and never from another's.
CREATE TABLE note_lessons (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    study_id bigint NOT NULL, -- 0 for the site's, from `rubric notes learn`
    key      bytea NOT NULL, -- hash of the text, or of the id of a study's note
    text     text NOT NULL,
    labels   jsonb NOT NULL, -- notes.Label
    UNIQUE (study_id, key)
);

-- A cache: a model can be learned again from its lessons.
CREATE TABLE note_models (
    key      text PRIMARY KEY, -- hash of its lessons and dictionaries
    study_id bigint NOT NULL,
    data     bytea NOT NULL,
    made_at  timestamptz NOT NULL DEFAULT clock_timestamp()
);
