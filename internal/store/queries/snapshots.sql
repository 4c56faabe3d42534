-- name: KeepRanker :one
INSERT INTO rankers (kind, checksum, weights) VALUES ($1, $2, $3)
ON CONFLICT (kind, checksum) DO UPDATE SET kind = excluded.kind RETURNING id;

-- name: Ranker :one
SELECT * FROM rankers WHERE id = $1;

-- name: KeepSnapshot :one
INSERT INTO snapshots (dictionary_id, supplement_id, embedding_model, ranker_id, release, level, language_model, learned_to, study_id)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT ON CONSTRAINT snapshots_distinct DO UPDATE SET release = excluded.release RETURNING *;

-- name: Snapshot :one
SELECT * FROM snapshots WHERE id = $1;
