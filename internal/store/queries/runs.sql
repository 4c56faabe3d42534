-- name: AddRun :one
INSERT INTO runs (dataset_id) VALUES ($1) RETURNING *;

-- name: Run :one
SELECT * FROM runs WHERE id = $1;

-- name: LatestRun :one
SELECT * FROM runs WHERE dataset_id = $1 ORDER BY id DESC LIMIT 1;

-- name: ResumeRun :one
UPDATE runs SET state = 'running', round = round + 1, batches = '{}', message = '' WHERE id = $1 RETURNING *;

-- name: EndRun :execrows
UPDATE runs SET state = $2, message = $3 WHERE id = $1 AND state = 'running';

-- The terms that a snapshot has yet to code. Those that a person has decided are not a machine's to touch.
-- name: UncodedTerms :many
SELECT terms.id FROM terms
WHERE dataset_id = $1 AND records > 0 AND state IN ('pending', 'failed', 'auto', 'deferred')
  AND (state IN ('pending', 'failed') OR terms.snapshot_id IS DISTINCT FROM @snapshot_id::bigint
       OR state = 'deferred' AND language_model = '' AND EXISTS ( -- the study's language model has yet to see it
           SELECT FROM datasets d JOIN study_methods m USING (study_id) WHERE d.id = $1 AND m.method <> 'local'))
ORDER BY records DESC, terms.id;

-- name: PlanRun :exec
UPDATE runs SET snapshot_id = @snapshot_id::bigint, total = done + @terms::integer, batches = @batches::integer[],
    state = CASE WHEN @terms::integer = 0 THEN 'done' ELSE state END
WHERE id = @id;

-- name: CloseBatch :exec
UPDATE runs SET done = done + @terms::integer, batches = array_remove(batches, @batch::integer),
    state = CASE WHEN batches <@ ARRAY[@batch::integer] AND NOT EXISTS (SELECT FROM model_asks WHERE run_id = runs.id) THEN 'done' ELSE state END
WHERE runs.id = @id;

-- name: TermsByID :many
SELECT * FROM terms WHERE id = ANY (@ids::bigint[]) ORDER BY id;

-- name: AddPredictions :exec
WITH given AS (
    SELECT unnest(@term_ids::bigint[]) AS term_id, unnest(@bodies::text[]) AS body, unnest(@suggestions::text[]) AS suggestion,
           unnest(@confidences::double precision[]) AS confidence, unnest(@entropies::double precision[]) AS entropy,
           unnest(@eligibles::boolean[]) AS eligible, unnest(@names::text[]) AS name, unnest(@synonyms::bigint[]) AS synonym, unnest(@rivals::double precision[]) AS rival,
           unnest(@advised::boolean[]) AS advised, unnest(@lessons::bigint[]) AS lesson
), added AS (
    INSERT INTO predictions (term_id, snapshot_id, body)
    SELECT term_id, @snapshot_id::bigint, body::json FROM given RETURNING id, term_id
)
UPDATE terms SET revision = revision + 1, prediction_id = added.id, snapshot_id = @snapshot_id::bigint, suggestion = given.suggestion,
    name = given.name, synonym_id = nullif(given.synonym, 0), lesson_id = nullif(given.lesson, 0),
    held = CASE WHEN held = '' AND terms.synonym_id IS NOT NULL AND given.synonym = 0 THEN 'withdrawn' ELSE held END,
    confidence = given.confidence, entropy = given.entropy, rival = given.rival,
    language_model = CASE WHEN given.advised THEN (SELECT s.language_model FROM snapshots s WHERE s.id = @snapshot_id::bigint) ELSE '' END,
    eligible = given.eligible AND (terms.doubt = '' OR terms.sponsor_codes = '{}' AND given.suggestion = ANY (terms.agreeing))
FROM given JOIN added USING (term_id)
WHERE terms.id = given.term_id AND terms.state IN ('pending', 'failed', 'auto', 'deferred');

-- name: Prediction :one
SELECT * FROM predictions WHERE id = $1;

-- name: FailTerms :exec
WITH failed AS (
    UPDATE terms SET state = 'failed', revision = revision + 1
    WHERE id = ANY (@ids::bigint[]) AND state = 'pending' RETURNING id, dataset_id
)
INSERT INTO events (study_id, actor, kind, dataset_id, term_id, before, after)
SELECT @study_id, @actor, 'fail', dataset_id, id, '{"state": "pending"}', '{"state": "failed"}' FROM failed;
