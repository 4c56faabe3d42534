-- name: TermsPerState :many
SELECT state, count(*) AS terms FROM terms WHERE records > 0 GROUP BY state;

-- name: LastSystemEvent :one
SELECT at FROM events WHERE study_id = 0 AND kind = $1 ORDER BY position DESC LIMIT 1;
