-- +goose Up
CREATE EXTENSION IF NOT EXISTS vector;
-- Loads its library. Until then, only a superuser may name an hnsw setting in a function.
SELECT '[1]'::vector;

-- A row appears in the transaction that loads its concepts, and never changes.
CREATE TABLE dictionaries (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind        text NOT NULL,
    version     text NOT NULL CHECK (version <> ''),
    sample      boolean NOT NULL,
    checksum    text NOT NULL, -- of the content, whatever files it came in
    codes       integer NOT NULL,
    imported_by text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    UNIQUE (kind, version)
);

-- No foreign key: checking one for each row would double the time of a load.
CREATE TABLE concepts (
    dictionary_id bigint NOT NULL,
    id            integer NOT NULL,
    code          text NOT NULL,
    name          text NOT NULL,
    level         smallint NOT NULL,
    parent        integer NOT NULL, -- -1 at the top
    codable       boolean NOT NULL,
    names         text[],
    facts         jsonb,
    PRIMARY KEY (dictionary_id, id)
);

CREATE TABLE annexes (
    dictionary_id bigint NOT NULL REFERENCES dictionaries,
    name          text NOT NULL,
    data          bytea NOT NULL,
    PRIMARY KEY (dictionary_id, name)
);

CREATE TRIGGER fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON dictionaries FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON concepts FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON annexes FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- An uploaded dictionary on its way through a worker.
CREATE TABLE dictionary_imports (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind       text NOT NULL,
    version    text NOT NULL,
    file_ids   bigint[] NOT NULL,
    user_id    bigint NOT NULL REFERENCES users,
    state      text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'done', 'failed', 'cancelled')),
    stage      text NOT NULL DEFAULT 'Waiting for a worker',
    done       integer NOT NULL DEFAULT 0,
    total      integer NOT NULL DEFAULT 0,
    message    text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now()
);

-- Each dictionary text that a model has embedded. A new version reuses them,
-- and an interrupted import carries on from them.
CREATE TABLE embeddings (
    model     text NOT NULL,
    text_hash bytea NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (model, text_hash)
);

-- A set's vectors are in its own table, vectors_<id>: models differ in size,
-- and rows under an HNSW index must never be updated or deleted.
CREATE TABLE vector_sets (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dictionary_id bigint NOT NULL REFERENCES dictionaries,
    model         text NOT NULL,
    UNIQUE (dictionary_id, model)
);

-- +goose StatementBegin
CREATE FUNCTION build_vector_set(set_id bigint, model text, dimensions integer, concepts integer[], hashes bytea[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE vectors_%s (concept integer NOT NULL, embedding halfvec(%s) STORAGE PLAIN NOT NULL)', set_id, dimensions);
    EXECUTE format('INSERT INTO vectors_%s SELECT c.concept, e.embedding FROM unnest($1, $2) c (concept, hash)
                    JOIN embeddings e ON e.model = $3 AND e.text_hash = c.hash ORDER BY c.concept', set_id)
        USING concepts, hashes, model;
    EXECUTE format('CREATE INDEX ON vectors_%s USING hnsw (embedding halfvec_ip_ops)', set_id);
END $$;
-- +goose StatementEnd

-- One round trip for a batch. Vectors have unit length, so the inner product is the cosine.
-- +goose StatementBegin
CREATE FUNCTION nearest_concepts(set_id bigint, queries vector[], k integer)
RETURNS TABLE (query bigint, concept integer, cosine double precision)
LANGUAGE plpgsql STABLE SET hnsw.ef_search = 128 SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY EXECUTE format('
        SELECT q.n - 1, v.concept, -v.distance
        FROM unnest($1::halfvec[]) WITH ORDINALITY q (embedding, n),
        LATERAL (SELECT concept, embedding <#> q.embedding AS distance FROM vectors_%s ORDER BY 2 LIMIT $2) v
        ORDER BY q.n, v.distance, v.concept', set_id) USING queries, k;
END $$;
-- +goose StatementEnd

CREATE TABLE rankers (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind       text NOT NULL,
    checksum   text NOT NULL,
    weights    jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (kind, checksum)
);

-- Everything that a prediction depends on, besides the term.
CREATE TABLE snapshots (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dictionary_id   bigint NOT NULL REFERENCES dictionaries,
    supplement_id   bigint REFERENCES dictionaries,
    embedding_model text NOT NULL, -- empty for lexical coding
    ranker_id       bigint NOT NULL REFERENCES rankers,
    release         text NOT NULL, -- of Rubric, which stands for its rules and word lists
    level           smallint NOT NULL,
    language_model  text NOT NULL DEFAULT '', -- with its method and prompts; empty for local coding
    learned_to      bigint NOT NULL DEFAULT 0, -- the last event that it has learned from
    study_id        bigint NOT NULL DEFAULT 0, -- whose own decisions and synonyms it may accept by
    created_at      timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT snapshots_distinct UNIQUE NULLS NOT DISTINCT
        (dictionary_id, supplement_id, embedding_model, ranker_id, release, level, language_model, learned_to, study_id)
);
