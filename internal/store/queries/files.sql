-- name: AddFile :one
INSERT INTO files (name, user_id, expires_at) VALUES ($1, $2, $3) RETURNING id;

-- name: AddFileChunk :exec
INSERT INTO file_chunks (file_id, position, data) VALUES ($1, $2, $3);

-- name: File :one
SELECT * FROM files WHERE id = $1;

-- name: FileChunk :one
SELECT data FROM file_chunks WHERE file_id = $1 AND position = $2;

-- name: DropFiles :exec
DELETE FROM files WHERE id = ANY (@ids::bigint[]);

-- name: DropExpiredFiles :exec
DELETE FROM files WHERE expires_at < now();
