-- name: Term :one
SELECT * FROM terms WHERE id = $1;

-- name: NextDeferred :one
SELECT t.id FROM (SELECT unnest(@dataset_ids::bigint[]) AS id) d,
LATERAL (SELECT id, records FROM terms WHERE dataset_id = d.id AND state = 'deferred' AND records > 0
         ORDER BY records DESC, id LIMIT 1) t
ORDER BY t.records DESC, t.id LIMIT 1;

-- name: TermsInState :many
SELECT * FROM terms WHERE dataset_id = $1 AND state = $2 AND records > 0 ORDER BY records DESC, id LIMIT $3 OFFSET $4;

-- name: AcceptCodes :exec
UPDATE terms SET state = 'coded', codes = $2, decided_by = $3, decided_at = now(), revision = revision + 1 WHERE id = $1;

-- name: RejectCode :exec
UPDATE terms SET state = 'deferred', codes = '{}', decided_by = '', decided_at = NULL,
    rejected = array_append(rejected, @code::text), revision = revision + 1
WHERE id = @id;
