-- name: AddIntake :exec
INSERT INTO intakes (upload, user_id, file_id, preview, plan, state, message) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: Intake :one
SELECT * FROM intakes WHERE id = $1;

-- name: Intakes :many
SELECT * FROM intakes WHERE upload = $1 AND user_id = $2 ORDER BY id;

-- name: PlanIntake :execrows
UPDATE intakes SET preview = $2, plan = $3, state = 'ready', round = round + 1, changes = NULL, message = ''
WHERE id = $1 AND state IN ('ready', 'working', 'compared');

-- name: StartIntake :one
UPDATE intakes SET state = 'working', round = round + 1, done = 0, message = '' WHERE id = $1 AND state = @from_state RETURNING round;

-- name: ReportIntake :execrows
UPDATE intakes SET done = $3 WHERE id = $1 AND round = $2;

-- name: EndIntake :exec
UPDATE intakes SET state = @state, changes = @changes, message = @message, dataset_id = @dataset_id
WHERE id = @id AND (round = @round OR @state = 'done');

-- name: EmptyFile :exec
DELETE FROM file_chunks WHERE file_id = $1;
