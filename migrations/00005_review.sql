-- +goose Up
ALTER TABLE datasets
    ADD approval  boolean NOT NULL DEFAULT false, -- a second person approves each decision
    ADD teaches   boolean NOT NULL DEFAULT true, -- its decisions become lessons
    ADD ranker_id bigint REFERENCES rankers, -- frozen; null follows the live one
    ADD relearned bigint NOT NULL DEFAULT 0; -- the last lesson that its terms were checked against

ALTER TABLE terms
    ADD name        text NOT NULL DEFAULT '', -- what the latest prediction looked lessons up by
    ADD lesson_id   bigint, -- the lesson that made that prediction certain
    ADD question    text NOT NULL DEFAULT '', -- for the site, while the term is queried
    ADD approved_by text NOT NULL DEFAULT '',
    ADD assignee_id bigint NOT NULL DEFAULT 0, -- a user, or 0 for anyone
    ADD act_id      bigint NOT NULL DEFAULT 0; -- the last act that changed it

-- The queue's order: records, counted up to twice as Rubric is less sure.
CREATE INDEX terms_waiting ON terms (dataset_id, (held = 'passed'), assignee_id, (records * (2 - confidence)) DESC, id)
    WHERE state = 'deferred' AND records > 0;

-- Who has which term open. A crash may lose these, so they cost no disk flush.
CREATE UNLOGGED TABLE leases (
    term_id bigint PRIMARY KEY,
    user_id bigint NOT NULL,
    ends_at timestamptz NOT NULL
);
CREATE INDEX leases_by_user ON leases (user_id);

CREATE TABLE skips (
    user_id bigint NOT NULL,
    term_id bigint NOT NULL REFERENCES terms,
    at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, term_id)
);

-- One submit, on one term or many: what an undo takes back.
CREATE TABLE acts (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset_id bigint NOT NULL REFERENCES datasets,
    user_id    bigint NOT NULL,
    outcome    text NOT NULL,
    dictionary_id bigint NOT NULL REFERENCES dictionaries, -- an undo must not bring back another version's codes
    event_ids  bigint[] NOT NULL DEFAULT '{}',
    undone     boolean NOT NULL DEFAULT false,
    at         timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX acts_by_user ON acts (user_id, id) WHERE NOT undone;

-- What people wrote about a term. An undo removes its act's; the events keep them.
CREATE TABLE comments (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    term_id bigint NOT NULL REFERENCES terms,
    act_id  bigint REFERENCES acts,
    kind    text NOT NULL, -- the outcome that it came with: comment, query, answer, reject, …
    author  text NOT NULL,
    text    text NOT NULL CHECK (text <> ''),
    at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX comments_by_term ON comments (term_id);

-- A synonym serves every version of its kind that has its codes under the same names.
CREATE TABLE synonyms (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dictionary_id bigint NOT NULL REFERENCES dictionaries, -- the version that it was made for
    study_id      bigint REFERENCES studies, -- where it came from; null if from a list
    shared        boolean NOT NULL, -- for all studies
    key           bytea NOT NULL, -- hash of the verbatim and context
    verbatim      text NOT NULL CHECK (verbatim <> ''),
    route         text NOT NULL,
    indication    text NOT NULL,
    form          text NOT NULL,
    dose          text NOT NULL,
    codes         text[] NOT NULL, -- none puts the verbatim on the never-autocode list
    status        text NOT NULL DEFAULT 'proposed' CHECK (status IN ('proposed', 'approved', 'declined', 'withdrawn')),
    act_id        bigint REFERENCES acts,
    proposed_by   text NOT NULL,
    ruled_by      text NOT NULL DEFAULT '',
    changed_at    timestamptz NOT NULL DEFAULT now(),
    CHECK (shared OR study_id IS NOT NULL)
);
CREATE INDEX synonyms_by_key ON synonyms (key);
CREATE INDEX synonyms_by_act ON synonyms (act_id) WHERE act_id IS NOT NULL;
ALTER TABLE terms ADD FOREIGN KEY (synonym_id) REFERENCES synonyms;

CREATE INDEX terms_by_synonym ON terms (synonym_id) WHERE synonym_id IS NOT NULL;

-- The one rule for who sees a synonym: its study's members, and everyone once it is shared and approved.
-- +goose StatementBegin
CREATE FUNCTION visible_synonyms(viewer bigint) RETURNS SETOF synonyms LANGUAGE sql STABLE AS $$
    SELECT * FROM synonyms WHERE shared AND status = 'approved' OR study_id IS NULL OR study_id IN (SELECT visible_studies(viewer))
$$;
-- +goose StatementEnd

-- The codes that a machine would accept for a term. Only a synonym can split one.
CREATE FUNCTION machine_codes(t terms) RETURNS text[] LANGUAGE sql STABLE
RETURN CASE WHEN t.synonym_id IS NULL THEN ARRAY[t.suggestion] ELSE (SELECT codes FROM synonyms WHERE id = t.synonym_id) END;

-- What decisions and approved synonyms teach. A snapshot knows the lessons
-- that were taught, and not yet withdrawn, at its learned_to.
CREATE TABLE lessons (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject    text NOT NULL, -- the kind of dictionary, with samples kept apart
    study_id   bigint NOT NULL, -- 0 for a shared synonym
    term_id    bigint REFERENCES terms,
    synonym_id bigint REFERENCES synonyms,
    body       jsonb NOT NULL, -- learn.Lesson
    taught     bigint NOT NULL,
    withdrawn  bigint,
    CHECK ((term_id IS NULL) <> (synonym_id IS NULL))
);
CREATE INDEX lessons_by_change ON lessons (subject, coalesce(withdrawn, taught));
CREATE INDEX lessons_by_term ON lessons (term_id) WHERE term_id IS NOT NULL;
CREATE INDEX lessons_by_synonym ON lessons (synonym_id) WHERE synonym_id IS NOT NULL;

-- A place among the events' ids. The lock lasts to the end of the transaction,
-- so lessons commit in order and nothing can later appear behind a snapshot.
-- Take it after the study's.
-- +goose StatementBegin
CREATE FUNCTION lesson_position() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(5, 0);
    RETURN nextval('events_id_seq');
END $$;
-- +goose StatementEnd

-- Whatever changes a person's decision, or ends a synonym, ends its lesson.
-- +goose StatementBegin
CREATE FUNCTION withdraw_lesson() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'terms' THEN
        UPDATE lessons SET withdrawn = lesson_position() WHERE term_id = OLD.id AND withdrawn IS NULL;
    ELSE
        UPDATE lessons SET withdrawn = lesson_position() WHERE synonym_id = OLD.id AND withdrawn IS NULL;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER unteach AFTER UPDATE OF state, codes ON terms FOR EACH ROW
    WHEN (OLD.decided_by <> '' AND (OLD.state <> NEW.state OR OLD.codes <> NEW.codes)) EXECUTE FUNCTION withdraw_lesson();
CREATE TRIGGER unteach AFTER UPDATE OF status ON synonyms FOR EACH ROW
    WHEN (OLD.status = 'approved' AND NEW.status <> 'approved') EXECUTE FUNCTION withdraw_lesson();

-- A run's terms know only what its snapshot knew, so later lessons are due again.
-- +goose StatementBegin
CREATE FUNCTION rewind_learning() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE datasets SET relearned = (SELECT learned_to FROM snapshots WHERE id = NEW.snapshot_id) WHERE id = NEW.dataset_id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER rewind AFTER UPDATE OF snapshot_id ON runs FOR EACH ROW
    WHEN (NEW.snapshot_id IS NOT NULL) EXECUTE FUNCTION rewind_learning();

-- Each refit of a subject's ranker, whether or not it went live.
CREATE TABLE ranker_versions (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject    text NOT NULL,
    ranker_id  bigint NOT NULL REFERENCES rankers,
    shipped_id bigint NOT NULL REFERENCES rankers, -- what it started from; another release's features may differ
    learned_to bigint NOT NULL,
    trial      jsonb NOT NULL, -- learn.Trial
    live       boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ranker_versions_live ON ranker_versions (subject) WHERE live;
