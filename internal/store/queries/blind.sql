-- The next term that is drawn for blind coding and has no answer yet. They are served
-- in the order of their keys, which are hashes, so the answers so far are a random sample too.
-- name: NextBlind :one
SELECT next.id, k.kind::text AS kind
FROM datasets d CROSS JOIN LATERAL (VALUES ('audit', d.audit_share, d.audit_share), ('second', d.second_share, 1)) k (kind, share, reach)
CROSS JOIN LATERAL (
    SELECT t.id, t.key FROM terms t
    WHERE t.dataset_id = d.id AND t.key < key_past(k.reach) AND drawn(t, k.kind, k.share) AND (k.kind = 'audit' OR t.decided_by <> @coder::text)
      AND NOT EXISTS (SELECT FROM blind_answers a WHERE a.term_id = t.id AND a.kind = k.kind)
      AND NOT EXISTS (SELECT FROM tasks WHERE term_id = t.id AND tasks.kind = k.kind AND done_at IS NULL
                      AND user_id <> @user_id::bigint AND tasks.created_at > now() - interval '10 minutes')
    ORDER BY t.key LIMIT 1) next
WHERE d.id = ANY (@dataset_ids::bigint[]) AND k.share > 0
ORDER BY lot(next.key, 'audit') / k.reach, next.id LIMIT 1;

-- It takes nothing if another coder has just taken the term.
-- name: TakeTask :execrows
INSERT INTO tasks (term_id, kind, user_id) VALUES ($1, $2, $3)
ON CONFLICT (term_id, kind) WHERE done_at IS NULL DO UPDATE SET user_id = excluded.user_id, created_at = now()
WHERE tasks.user_id IS NOT DISTINCT FROM excluded.user_id OR tasks.created_at <= now() - interval '10 minutes';

-- name: FinishTask :exec
UPDATE tasks SET done_at = now() WHERE term_id = $1 AND kind = $2 AND done_at IS NULL;

-- name: AwaitsBlindAnswer :one
SELECT (drawn(t, @kind::text, CASE @kind::text WHEN 'audit' THEN d.audit_share ELSE d.second_share END)
        AND NOT EXISTS (SELECT FROM blind_answers a WHERE a.term_id = t.id AND a.kind = @kind::text))::boolean
FROM terms t JOIN datasets d ON d.id = t.dataset_id WHERE t.id = @term_id;

-- name: BlindBacklog :many
SELECT d.id AS dataset_id, k.kind::text AS kind, open.terms
FROM datasets d CROSS JOIN LATERAL (VALUES ('audit', d.audit_share, d.audit_share), ('second', d.second_share, 1)) k (kind, share, reach)
CROSS JOIN LATERAL (
    SELECT count(*) AS terms FROM terms t
    WHERE t.dataset_id = d.id AND t.key < key_past(k.reach) AND drawn(t, k.kind, k.share)
      AND NOT EXISTS (SELECT FROM blind_answers a WHERE a.term_id = t.id AND a.kind = k.kind)) open
WHERE d.id = ANY (@dataset_ids::bigint[]) AND k.share > 0 AND open.terms > 0;

-- name: AddBlindAnswer :exec
INSERT INTO blind_answers (term_id, kind, dataset_id, codes, coder, first_state, first_codes, first_by, calibration_id, agreed)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);

-- name: BlindAnswer :one
SELECT * FROM blind_answers WHERE term_id = $1 AND kind = $2;

-- Those that had a coding to compare with.
-- name: BlindComparisons :many
SELECT dataset_id, codes, first_state, first_codes, agreed, first_upheld, (coder = first_by)::boolean AS same_coder FROM blind_answers
WHERE dataset_id = ANY (@dataset_ids::bigint[]) AND first_state IN ('auto', 'coded', 'approved', 'uncodable');

-- name: Disputes :many
SELECT sqlc.embed(a), sqlc.embed(t) FROM blind_answers a JOIN terms t ON t.id = a.term_id
WHERE a.dataset_id = ANY (@dataset_ids::bigint[]) AND NOT a.agreed AND a.ruled_by = '' AND t.records > 0 ORDER BY a.created_at;

-- name: RuleOnBlindAnswer :execrows
UPDATE blind_answers SET ruled_by = $3, first_upheld = $4 WHERE term_id = $1 AND kind = $2 AND NOT agreed AND ruled_by = '';

-- The audits of what a guarantee auto-accepted: in one dataset, and in all.
-- name: GuaranteeAudits :one
SELECT count(*) FILTER (WHERE dataset_id = @dataset_id) AS audited_here,
       count(*) FILTER (WHERE dataset_id = @dataset_id AND NOT agreed AND NOT first_upheld) AS wrong_here,
       count(*) AS audited, count(*) FILTER (WHERE NOT agreed AND NOT first_upheld) AS wrong
FROM blind_answers WHERE calibration_id = @calibration_id::bigint;
