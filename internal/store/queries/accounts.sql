-- name: AnyUser :one
SELECT EXISTS (SELECT FROM users);

-- name: AddUser :one
INSERT INTO users (name, password_hash, role) VALUES ($1, $2, $3) RETURNING *;

-- name: User :one
SELECT * FROM users WHERE id = $1;

-- name: UserByName :one
SELECT * FROM users WHERE lower(name) = lower(@name);

-- name: Users :many
SELECT id, name, role, active, created_at, EXISTS (SELECT FROM identities WHERE user_id = users.id) AS single_sign_on
FROM users ORDER BY NOT active, lower(name);

-- name: SetStanding :exec
UPDATE users SET role = $2, active = $3 WHERE id = $1;

-- name: SetPassword :exec
UPDATE users SET password_hash = $2 WHERE id = $1;

-- name: AddIdentity :exec
INSERT INTO identities (issuer, subject, user_id) VALUES ($1, $2, $3);

-- name: DropIdentity :exec
DELETE FROM identities WHERE user_id = $1;

-- name: Credentials :one
SELECT password_hash <> '' AS password, EXISTS (SELECT FROM identities WHERE user_id = users.id) AS single_sign_on FROM users WHERE id = $1;

-- name: IdentityUser :one
SELECT users.* FROM identities JOIN users ON users.id = user_id WHERE issuer = $1 AND subject = $2;

-- name: AddInvitation :exec
INSERT INTO invitations (token_hash, role, invited_by, user_id, expires_at) VALUES ($1, $2, $3, $4, $5);

-- name: Invitation :one
SELECT * FROM invitations WHERE token_hash = $1 AND expires_at > now();

-- Using one first-admin link voids the others.
-- name: UseInvitation :many
DELETE FROM invitations WHERE token_hash = $1 OR invited_by IS NULL RETURNING (token_hash = $1)::boolean AS used;

-- name: OpenInvitations :one
SELECT count(*) FROM invitations WHERE expires_at > now() AND invited_by IS NOT NULL;

-- name: DropInvitations :execrows
DELETE FROM invitations;

-- name: DropInvitationsBy :exec
DELETE FROM invitations WHERE invited_by = @name::text;

-- name: DropInvitationsFor :exec
DELETE FROM invitations WHERE user_id = @user_id::bigint;

-- name: AddSession :exec
INSERT INTO sessions (token_hash, user_id, expires_at) VALUES ($1, $2, $3);

-- name: SessionUser :one
SELECT sqlc.embed(users), extract(epoch FROM now() - seen_at)::double precision AS idle_seconds
FROM sessions JOIN users ON users.id = user_id
WHERE token_hash = $1 AND expires_at > now() AND active;

-- name: TouchSession :exec
UPDATE sessions SET seen_at = now() WHERE token_hash = $1;

-- name: EndSessions :exec
DELETE FROM sessions WHERE user_id = $1;

-- name: EndSession :exec
DELETE FROM sessions WHERE token_hash = $1;

-- name: DropExpiredCredentials :exec
WITH s AS (DELETE FROM sessions WHERE sessions.expires_at < now()),
     i AS (DELETE FROM invitations WHERE invitations.expires_at < now())
DELETE FROM password_attempts WHERE ends_at < now();

-- name: CountAttempt :one
INSERT INTO password_attempts AS a (key, attempts, ends_at) VALUES ($1, 1, $2)
ON CONFLICT (key) DO UPDATE SET
    attempts = CASE WHEN a.ends_at < now() THEN 1 ELSE a.attempts + 1 END,
    ends_at = CASE WHEN a.ends_at < now() THEN excluded.ends_at ELSE a.ends_at END
RETURNING attempts, ends_at;

-- name: RefundAttempt :exec
UPDATE password_attempts SET attempts = attempts - 1 WHERE key = $1 AND attempts > 0;

-- name: ClearAttempts :exec
DELETE FROM password_attempts WHERE key = $1;

-- name: AddAPIToken :one
INSERT INTO api_tokens (token_hash, user_id, label, expires_at) VALUES ($1, $2, $3, $4) RETURNING id;

-- name: APITokenUser :one
SELECT sqlc.embed(users), coalesce(used_at > now() - interval '1 minute', false)::boolean AS used_lately
FROM api_tokens JOIN users ON users.id = user_id
WHERE token_hash = $1 AND expires_at > now() AND active;

-- name: TouchAPIToken :exec
UPDATE api_tokens SET used_at = now() WHERE token_hash = $1;

-- An owner of 0 stands for everyone.
-- name: APITokens :many
SELECT t.id, t.label, t.created_at, t.expires_at, t.used_at, u.name AS owner
FROM api_tokens t JOIN users u ON u.id = user_id
WHERE @owner::bigint IN (0, user_id) AND t.expires_at > now() ORDER BY t.id;

-- name: DropAPIToken :one
DELETE FROM api_tokens WHERE id = $1 AND @owner::bigint IN (0, user_id) RETURNING label;

-- name: DropAPITokens :exec
DELETE FROM api_tokens WHERE user_id = $1;

-- The first process to ask sets the value.
-- name: Secret :one
INSERT INTO secrets (name, value) VALUES ($1, $2)
ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING value;
