-- name: ExportedTerms :many
SELECT t.id, state, codes, suggestion, confidence, entropy, decided_by, decided_at, approved_by, (prediction_id IS NOT NULL)::boolean AS predicted,
       coalesce((SELECT string_agg(c.author || ' (' || c.kind || '): ' || c.text, E'\n' ORDER BY c.id) FROM comments c WHERE c.term_id = t.id), '')::text AS comments
FROM terms t WHERE t.id = ANY (@ids::bigint[]) ORDER BY t.id;

-- name: ListedTerms :many
SELECT id, verbatim, route, indication, form, dose, records FROM terms WHERE dataset_id = $1 AND records > 0 ORDER BY id;

-- name: RecordsAfter :many
SELECT position, term_id, cells FROM records WHERE delivery_id = $1 AND position > $2 ORDER BY position LIMIT $3;

-- name: DeliveryOverrides :many
SELECT o.position, o.codes, o.decided_by, o.decided_at, r.term_id
FROM overrides o JOIN records r USING (delivery_id, position) WHERE o.delivery_id = $1 ORDER BY o.position;

-- name: DatasetEngines :many
SELECT s.id, s.release, s.embedding_model, s.language_model, s.learned_to, r.checksum AS ranker,
       coalesce(p.kind || '@' || p.version, '')::text AS supplement
FROM snapshots s JOIN rankers r ON r.id = s.ranker_id LEFT JOIN dictionaries p ON p.id = s.supplement_id
WHERE s.id IN (SELECT snapshot_id FROM terms WHERE dataset_id = $1 AND records > 0) ORDER BY s.id;

-- name: LastEventOfStudy :one
SELECT position, hash FROM events WHERE study_id = $1 ORDER BY position DESC LIMIT 1;

-- name: AddExport :one
INSERT INTO exports (request, study_ids, title, user_id, made_by) VALUES ($1, $2, $3, $4, $5) RETURNING *;

-- An export is seen by those who see every study in it.
-- name: Export :one
SELECT * FROM exports WHERE id = $1 AND study_ids <@ ARRAY(SELECT visible_studies(@viewer));

-- name: Exports :many
SELECT * FROM exports WHERE study_ids <@ ARRAY(SELECT visible_studies(@viewer)) AND (@before::bigint = 0 OR id < @before)
ORDER BY id DESC LIMIT @most;

-- name: ReportExport :exec
UPDATE exports SET done = $2, total = $3 WHERE id = $1 AND state = 'running';

-- name: FinishExport :execrows
UPDATE exports SET state = 'done', manifest = $2, file_ids = $3 WHERE id = $1 AND state = 'running';

-- name: FailExport :exec
UPDATE exports SET state = 'failed', message = $2 WHERE id = $1 AND state = 'running';

-- name: ClaimExport :one
SELECT pg_try_advisory_xact_lock(7, (sqlc.arg(id)::bigint)::integer);
