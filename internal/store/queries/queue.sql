-- name: Term :one
SELECT * FROM terms WHERE id = $1;

-- name: NextDeferred :one
SELECT t.id FROM (SELECT unnest(@dataset_ids::bigint[]) AS id) d,
LATERAL (SELECT id, records FROM terms WHERE dataset_id = d.id AND state = 'deferred' AND records > 0
         ORDER BY records DESC, id LIMIT 1) t
ORDER BY t.records DESC, t.id LIMIT 1;

-- name: TermsInState :many
SELECT * FROM terms WHERE dataset_id = $1 AND state = $2 AND records > 0 ORDER BY records DESC, id LIMIT $3 OFFSET $4;
