-- name: AnyUser :one
SELECT EXISTS (SELECT FROM users);

-- name: AddUser :one
INSERT INTO users (name, password_hash, role) VALUES ($1, $2, $3) RETURNING *;

-- name: User :one
SELECT * FROM users WHERE id = $1;

-- name: UserByName :one
SELECT * FROM users WHERE lower(name) = lower(@name);

-- name: Users :many
SELECT * FROM users ORDER BY lower(name);

-- name: AddInvitation :exec
INSERT INTO invitations (token_hash, role, invited_by, expires_at) VALUES ($1, $2, $3, $4);

-- name: Invitation :one
SELECT * FROM invitations WHERE token_hash = $1 AND expires_at > now();

-- Using one first-admin link voids the others.
-- name: UseInvitation :many
DELETE FROM invitations WHERE token_hash = $1 OR invited_by IS NULL RETURNING (token_hash = $1)::boolean AS used;

-- name: AddSession :exec
INSERT INTO sessions (token_hash, user_id, expires_at) VALUES ($1, $2, $3);

-- name: SessionUser :one
SELECT users.* FROM sessions JOIN users ON users.id = user_id
WHERE token_hash = $1 AND expires_at > now() AND active;

-- name: EndSession :exec
DELETE FROM sessions WHERE token_hash = $1;

-- name: DropExpiredSessions :exec
DELETE FROM sessions WHERE expires_at < now();

-- The first process to ask sets the value.
-- name: Secret :one
INSERT INTO secrets (name, value) VALUES ($1, $2)
ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING value;
