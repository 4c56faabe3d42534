-- name: AddStudy :one
INSERT INTO studies (name, sample) VALUES ($1, $2) RETURNING *;

-- name: Study :one
SELECT * FROM studies WHERE id = $1 AND id IN (SELECT visible_studies(@viewer));

-- name: StudyByName :one
SELECT * FROM studies WHERE lower(name) = lower(@name);

-- The same lock that the study's event chain takes.
-- name: HoldStudy :exec
SELECT pg_advisory_xact_lock(1, (sqlc.arg(id)::bigint)::integer);

-- name: AddMember :execrows
INSERT INTO members (study_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: DropMember :execrows
DELETE FROM members WHERE study_id = $1 AND user_id = $2;

-- name: Members :many
SELECT u.id, u.name, u.role, EXISTS (SELECT FROM members WHERE study_id = $1 AND user_id = u.id) AS member
FROM users u WHERE active ORDER BY lower(u.name);

-- name: AddDataset :one
INSERT INTO datasets (study_id, domain, dictionary_id, level, threshold) VALUES ($1, $2, $3, $4, $5) RETURNING *;

-- name: DatasetByDomain :one
SELECT * FROM datasets WHERE study_id = $1 AND domain = $2;

-- A filter of 0 lets everything through.
-- name: Datasets :many
SELECT sqlc.embed(datasets), sqlc.embed(studies), sqlc.embed(dictionaries)
FROM datasets JOIN studies ON studies.id = study_id JOIN dictionaries ON dictionaries.id = dictionary_id
WHERE study_id IN (SELECT visible_studies(@viewer))
  AND (@study_id::bigint = 0 OR study_id = @study_id)
  AND (@dataset_id::bigint = 0 OR datasets.id = @dataset_id)
ORDER BY studies.id DESC, domain;

-- name: StateCounts :many
SELECT dataset_id, state, sum(terms)::bigint AS terms, sum(records)::bigint AS records
FROM tallies WHERE dataset_id = ANY (@dataset_ids::bigint[]) AND terms > 0 GROUP BY 1, 2;

-- name: HoldDataset :exec
SELECT pg_advisory_xact_lock(1, study_id::integer) FROM datasets WHERE id = $1;
