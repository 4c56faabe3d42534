-- name: DeliveredTerms :many
SELECT id, state, codes, suggestion, confidence, entropy, decided_by, decided_at, (prediction_id IS NOT NULL)::boolean AS predicted
FROM terms WHERE dataset_id = $1 AND records > 0;

-- name: RecordsAfter :many
SELECT position, term_id, cells FROM records WHERE delivery_id = $1 AND position > $2 ORDER BY position LIMIT $3;

