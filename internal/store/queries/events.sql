-- name: AddEvent :one
INSERT INTO events (study_id, actor, user_id, kind, dataset_id, term_id, before, after, detail)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id;

-- name: TermEvents :many
SELECT * FROM events WHERE term_id = @term_id::bigint ORDER BY id;
