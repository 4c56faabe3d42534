-- name: AddLabelSet :one
INSERT INTO label_sets (dictionary_id, dataset_id, level, audit, name, snapshot_id, created_by) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (dataset_id, dictionary_id, level) WHERE audit DO UPDATE SET audit = true RETURNING *;

-- name: LabelSet :one
SELECT * FROM label_sets WHERE id = $1;

-- Those of a dataset, then those that belong to none. The latest file comes first.
-- name: LabelSets :many
SELECT sqlc.embed(label_sets), (SELECT count(*) FROM labels WHERE set_id = label_sets.id) AS labels FROM label_sets
WHERE dictionary_id = $1 AND level = $2 AND (dataset_id IS NULL OR dataset_id = @dataset_id::bigint)
ORDER BY dataset_id NULLS LAST, audit, id DESC;

-- name: AimLabelSet :exec
UPDATE label_sets SET snapshot_id = $2, message = '' WHERE id = $1;

-- name: PinLabelSet :one
UPDATE label_sets SET snapshot_id = coalesce(snapshot_id, @snapshot_id::bigint) WHERE id = @id RETURNING *;

-- name: FailLabelSet :exec
UPDATE label_sets SET message = $2 WHERE id = $1;

-- name: AddLabels :copyfrom
INSERT INTO labels (set_id, key, term, records, codes) VALUES ($1, $2, $3, $4, $5);

-- A label that changes has to be tried again.
-- name: KeepLabel :exec
WITH kept AS (
    INSERT INTO labels (set_id, key, term, records, codes) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (set_id, key) DO UPDATE SET codes = excluded.codes RETURNING id
)
DELETE FROM trials WHERE label_id IN (SELECT id FROM kept);

-- Labels that a snapshot has yet to try, with the prediction that it made for the same term of the set's dataset, if any.
-- name: UntriedLabels :many
SELECT l.id, l.term, l.codes,
    coalesce((SELECT p.body::text FROM terms t JOIN predictions p ON p.term_id = t.id
              WHERE t.dataset_id = s.dataset_id AND t.key = l.key AND p.snapshot_id = @snapshot_id ORDER BY p.id DESC LIMIT 1), '')::text AS prediction,
    (l.key IN (SELECT t.key FROM lessons JOIN terms t ON t.id = lessons.term_id WHERE lessons.taught <= @learned_to))::boolean AS learned
FROM label_sets s JOIN labels l ON l.set_id = s.id
WHERE s.id = @set_id AND l.id > @after AND NOT EXISTS (SELECT FROM trials WHERE label_id = l.id AND snapshot_id = @snapshot_id)
ORDER BY l.id LIMIT 500;

-- A trial is dropped if its label has changed since it was read.
-- name: AddTrials :exec
INSERT INTO trials (label_id, snapshot_id, suggestion, confidence, entropy, rival, eligible, by_model, correct, listed, answer, learned)
SELECT l.id, @snapshot_id, t.suggestion, t.confidence, t.entropy, t.rival, t.eligible, t.by_model, t.correct, t.listed, t.answer, t.learned
FROM jsonb_to_recordset(@trials::jsonb) AS t (label bigint, codes text[], suggestion text, confidence double precision, entropy double precision,
    rival double precision, eligible boolean, by_model boolean, correct boolean, listed boolean, answer double precision, learned boolean)
JOIN labels l ON l.id = t.label AND l.codes = t.codes
ON CONFLICT DO NOTHING;

-- name: Trials :many
SELECT l.id, l.records, t.confidence, t.entropy, t.rival, t.eligible, t.by_model, t.correct, t.listed, t.answer, t.learned
FROM labels l JOIN trials t ON t.label_id = l.id WHERE l.set_id = $1 AND t.snapshot_id = $2 ORDER BY l.id;

-- name: TriedLabels :many
SELECT l.id, l.term, l.records, l.codes, t.suggestion, t.confidence
FROM labels l JOIN trials t ON t.label_id = l.id WHERE l.id = ANY (@ids::bigint[]) AND t.snapshot_id = @snapshot_id
ORDER BY array_position(@ids::bigint[], l.id);
