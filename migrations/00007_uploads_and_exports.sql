-- +goose Up
-- One table of an upload, on its way to becoming a delivery.
CREATE TABLE intakes (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    upload     bigint NOT NULL, -- shared by the files that came together
    user_id    bigint NOT NULL REFERENCES users,
    file_id    bigint NOT NULL REFERENCES files ON DELETE CASCADE, -- the first rows go when the file expires
    preview    jsonb NOT NULL, -- study.Preview
    plan       jsonb NOT NULL, -- intake.Plan
    state      text NOT NULL CHECK (state IN ('unreadable', 'ready', 'working', 'compared', 'done')),
    round      integer NOT NULL DEFAULT 0, -- each start voids the job of the last
    changes    jsonb, -- study.Changes, from the dataset's present delivery
    done       integer NOT NULL DEFAULT 0, -- rows read
    message    text NOT NULL DEFAULT '',
    dataset_id bigint REFERENCES datasets
);
CREATE INDEX intakes_by_upload ON intakes (upload);

CREATE TABLE exports (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    request    jsonb NOT NULL, -- export.Request
    study_ids  bigint[] NOT NULL,
    title      text NOT NULL,
    user_id    bigint REFERENCES users,
    made_by    text NOT NULL,
    state      text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'done', 'failed')),
    done       bigint NOT NULL DEFAULT 0, -- rows written
    total      bigint NOT NULL DEFAULT 0,
    message    text NOT NULL DEFAULT '',
    manifest   bytea, -- as it is downloaded
    file_ids   bigint[] NOT NULL DEFAULT '{}', -- in the manifest's order, compressed with zstd
    created_at timestamptz NOT NULL DEFAULT now(),
    CHECK ((manifest IS NOT NULL) = (state = 'done'))
);
CREATE TRIGGER fixed BEFORE UPDATE OR DELETE ON exports FOR EACH ROW WHEN (OLD.state = 'done') EXECUTE FUNCTION refuse_change();
