-- name: Dictionaries :many
SELECT * FROM dictionaries ORDER BY sample, kind, id DESC;

-- name: Dictionary :one
SELECT * FROM dictionaries WHERE id = $1;

-- name: AddDictionary :one
INSERT INTO dictionaries (kind, version, sample, checksum, codes, imported_by)
VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING *;

-- name: AddConcepts :copyfrom
INSERT INTO concepts (dictionary_id, id, code, name, level, parent, codable, names, facts)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: Concepts :many
SELECT code, name, level, parent, codable, names, facts FROM concepts WHERE dictionary_id = $1 ORDER BY id;

-- name: AddAnnex :exec
INSERT INTO annexes (dictionary_id, name, data) VALUES ($1, $2, $3);

-- name: Annexes :many
SELECT name, data FROM annexes WHERE dictionary_id = $1;

-- name: AddDictionaryImport :one
INSERT INTO dictionary_imports (kind, version, file_ids, user_id) VALUES ($1, $2, $3, $4) RETURNING id;

-- name: DictionaryImport :one
SELECT * FROM dictionary_imports WHERE id = $1;

-- A failure is news until the import is tried again.
-- name: RecentDictionaryImports :many
SELECT * FROM dictionary_imports i WHERE state = 'running' OR created_at > now() - interval '1 hour'
    AND (state = 'done' OR NOT EXISTS (SELECT FROM dictionary_imports retry WHERE retry.id > i.id AND (retry.kind, retry.version) = (i.kind, i.version)))
ORDER BY id DESC LIMIT 5;

-- name: ReportDictionaryImport :execrows
UPDATE dictionary_imports SET stage = $2, done = $3, total = $4 WHERE id = $1 AND state = 'running';

-- name: EndDictionaryImport :exec
UPDATE dictionary_imports SET state = $2, message = $3 WHERE id = $1 AND (state = 'running' OR $2 = 'done');
