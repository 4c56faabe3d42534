-- name: AddEvent :one
INSERT INTO events (study_id, actor, user_id, kind, dataset_id, term_id, before, after, detail)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id;

-- name: TermEvents :many
SELECT * FROM events WHERE term_id = @term_id::bigint ORDER BY id;

-- A filter that is empty, 0 or null lets everything through.
-- name: Trail :many
SELECT sqlc.embed(events), coalesce(t.verbatim, '') AS verbatim, coalesce(d.domain, '') AS domain
FROM events LEFT JOIN terms t ON t.id = events.term_id LEFT JOIN datasets d ON d.id = events.dataset_id
WHERE events.study_id = @study_id AND events.position < @before
  AND (@actor::text = '' OR lower(events.actor) = lower(@actor))
  AND (NOT @people::boolean OR events.actor <> @machine::text)
  AND (@kind::text = '' OR events.kind = @kind)
  AND (@term_id::bigint = 0 OR events.term_id = @term_id)
  AND (@verbatim::text = '' OR strpos(lower(t.verbatim), lower(@verbatim)) > 0)
  AND (sqlc.narg(since)::timestamptz IS NULL OR events.at >= sqlc.narg(since))
  AND (sqlc.narg(until)::timestamptz IS NULL OR events.at < sqlc.narg(until))
ORDER BY events.position DESC LIMIT @most;

-- name: EventKinds :many
SELECT DISTINCT kind FROM events WHERE study_id = $1 ORDER BY kind;

-- name: ChainHeads :many
SELECT * FROM chain_heads ORDER BY study_id;

-- name: StudyIDs :many
SELECT id FROM studies ORDER BY id;

-- What event_hash covers, spelled out again: whoever can edit an event can edit that function too.
-- name: ChainLinks :many
SELECT study_id, position, hash, jsonb_build_array(
    id, study_id, position, extract(epoch FROM at), actor, user_id, kind, dataset_id, term_id, before, after, detail)::text AS content
FROM events WHERE (study_id, position) > (@study_id::bigint, @position::bigint) ORDER BY study_id, position LIMIT @most;
