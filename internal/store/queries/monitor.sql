-- name: TermsPerState :many
SELECT state, sum(terms)::bigint AS terms FROM tallies WHERE terms > 0 GROUP BY state;

-- name: LastSystemEvent :one
SELECT at FROM events WHERE study_id = 0 AND kind = $1 ORDER BY position DESC LIMIT 1;
