-- name: HoldMigrations :exec
SELECT pg_advisory_lock(0, 0);
