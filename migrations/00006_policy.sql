-- +goose Up

-- Terms whose right code is known: from a coded file, or from a dataset's audits.
-- Nothing that trains the ranker reads these tables.
CREATE TABLE label_sets (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dictionary_id bigint NOT NULL REFERENCES dictionaries,
    dataset_id    bigint REFERENCES datasets, -- whose members see it; null for all leads
    level         smallint NOT NULL,
    audit         boolean NOT NULL,
    name          text NOT NULL,
    snapshot_id   bigint REFERENCES snapshots, -- the engine that is tried on it; null until a worker pins the newest
    message       text NOT NULL DEFAULT '', -- why that try failed
    created_by    text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX label_sets_one_audit ON label_sets (dataset_id, dictionary_id, level) WHERE audit;

CREATE TABLE labels (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    set_id  bigint NOT NULL REFERENCES label_sets,
    key     bytea NOT NULL, -- as in terms
    term    jsonb NOT NULL, -- terminology.Term
    records integer NOT NULL,
    codes   text[] NOT NULL, -- any of them is right; none if no single code is
    UNIQUE (set_id, key)
);

-- What a snapshot made of a label.
CREATE TABLE trials (
    label_id    bigint NOT NULL REFERENCES labels,
    snapshot_id bigint NOT NULL REFERENCES snapshots,
    suggestion  text NOT NULL,
    confidence  double precision NOT NULL,
    entropy     double precision NOT NULL,
    rival       double precision NOT NULL,
    eligible    boolean NOT NULL,
    by_model    boolean NOT NULL, -- a language model scored it
    correct     boolean NOT NULL,
    listed      boolean NOT NULL, -- a right code was among the candidates
    answer      double precision NOT NULL, -- the probability given to the right answer
    learned     boolean NOT NULL, -- the snapshot had learned this term from a coder, so it proves nothing
    PRIMARY KEY (label_id, snapshot_id)
);

-- What labels showed about a snapshot: an error guarantee, a conformal floor, or both.
CREATE TABLE calibrations (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    label_set_id bigint NOT NULL REFERENCES label_sets,
    snapshot_id  bigint NOT NULL REFERENCES snapshots,
    labels       integer NOT NULL,
    max_error    double precision NOT NULL, -- 0 for no guarantee
    confidence   double precision NOT NULL,
    coverage     double precision NOT NULL, -- 0 for no conformal sets
    set_floor    double precision NOT NULL,
    created_by   text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    withdrawal   text NOT NULL DEFAULT '', -- how audits contradicted the guarantee
    -- Applying the same one again does not wipe the audits that count against it.
    CONSTRAINT calibrations_distinct UNIQUE (label_set_id, snapshot_id, labels, max_error, confidence, coverage)
);

ALTER TABLE datasets
    ADD calibration_id bigint REFERENCES calibrations,
    ADD audit_share    double precision NOT NULL DEFAULT 0.05 CHECK (audit_share BETWEEN 0 AND 1),
    ADD second_share   double precision NOT NULL DEFAULT 0 CHECK (second_share BETWEEN 0 AND 1);

-- What new datasets start with.
CREATE TABLE default_policies (
    dictionary_id  bigint PRIMARY KEY REFERENCES dictionaries,
    threshold      double precision NOT NULL CHECK (threshold >= 0),
    calibration_id bigint REFERENCES calibrations,
    single_only    boolean NOT NULL,
    audit_share    double precision NOT NULL,
    second_share   double precision NOT NULL,
    changed_at     timestamptz NOT NULL DEFAULT now()
);

-- A term's number in [0, 1) for a kind of blind coding. It is drawn when that is
-- under the dataset's share. The key is a hash, so nobody chooses the sample.
CREATE FUNCTION lot(key bytea, kind text) RETURNS double precision LANGUAGE sql IMMUTABLE
RETURN (CASE kind WHEN 'audit' THEN get_byte(key, 0) * 65536 + get_byte(key, 1) * 256 + get_byte(key, 2)
                  ELSE get_byte(key, 3) * 65536 + get_byte(key, 4) * 256 + get_byte(key, 5) END)::double precision / 16777216;

-- A key past all those whose audit lot is under a share, so that an index finds the sample.
CREATE FUNCTION key_past(share double precision) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN substring(int4send(least(floor(share * 16777216), 16777215)::integer) FROM 2) || decode(repeat('ff', 14), 'hex');

-- An audit draws from all terms, and a second coding from those that a person decided.
CREATE FUNCTION drawn(t terms, kind text, share double precision) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN t.records > 0 AND lot(t.key, kind) < share AND CASE kind WHEN 'audit' THEN t.state NOT IN ('pending', 'failed') ELSE t.decided_by <> '' END;

CREATE TABLE blind_answers (
    term_id        bigint NOT NULL REFERENCES terms,
    kind           text NOT NULL CHECK (kind IN ('audit', 'second')),
    dataset_id     bigint NOT NULL REFERENCES datasets,
    codes          text[] NOT NULL, -- several for a split; none for not codable
    coder          text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    -- What the term had then.
    first_state    text NOT NULL,
    first_codes    text[] NOT NULL,
    first_by       text NOT NULL,
    calibration_id bigint REFERENCES calibrations, -- under whose guarantee it was auto-accepted
    agreed         boolean NOT NULL, -- true as well where it had no coding
    -- A lead's ruling on a disagreement.
    ruled_by       text NOT NULL DEFAULT '',
    first_upheld   boolean NOT NULL DEFAULT false,
    PRIMARY KEY (term_id, kind)
);
CREATE INDEX blind_answers_by_dataset ON blind_answers (dataset_id, kind);

-- Terms that share a verbatim and route, yet that a lead found rightly coded in different ways.
CREATE TABLE accepted_differences (
    term_id bigint PRIMARY KEY REFERENCES terms,
    codings text NOT NULL -- all that were in use; a new one reopens the matter
);

-- People's work, for their pace and the dashboard, apart from the machine's far larger share of the log.
CREATE INDEX events_by_people ON events (dataset_id, id) WHERE user_id IS NOT NULL AND term_id IS NOT NULL;

CREATE INDEX events_of_no_term ON events (study_id, id) WHERE term_id IS NULL;

-- +goose StatementBegin
CREATE FUNCTION refuse_locked_coding() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM studies s JOIN datasets d ON d.study_id = s.id
               WHERE s.locked_at IS NOT NULL AND d.id IN (SELECT dataset_id FROM changed)) THEN
        RAISE EXCEPTION 'the terms of a locked study cannot change';
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER frozen AFTER UPDATE ON terms REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION refuse_locked_coding();

-- What the consistency report groups by.
ALTER TABLE terms ADD wording bigint NOT NULL GENERATED ALWAYS AS (hashtextextended(lower(verbatim || E'\n' || route), 0)) STORED;
CREATE INDEX terms_by_wording ON terms (wording) WHERE records > 0 AND state IN ('auto', 'coded', 'approved', 'uncodable');

-- Each coding that a wording has ever had, so that the report need not read every
-- term to find the few with several. Rows may repeat: a unique key would make
-- one study's transaction wait for another's.
CREATE TABLE wording_codings (
    wording bigint NOT NULL,
    coding  bigint NOT NULL -- a hash of the codes
);
CREATE INDEX wording_codings_by_wording ON wording_codings (wording, coding);

-- +goose StatementBegin
CREATE FUNCTION note_codings() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wording_codings
    SELECT * FROM (SELECT DISTINCT wording, hash_array_extended(codes, 0) AS coding FROM changed WHERE state IN ('auto', 'coded', 'approved', 'uncodable')) c
    -- OFFSET keeps this a probe of the index, in a plan that was made while the table was small.
    WHERE NOT EXISTS (SELECT FROM wording_codings had WHERE (had.wording, had.coding) = (c.wording, c.coding) OFFSET 0);
    RETURN NULL;
END $$ SET enable_seqscan = off;
-- +goose StatementEnd
CREATE TRIGGER codings AFTER UPDATE ON terms REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_codings();
