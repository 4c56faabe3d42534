-- name: AddAct :one
INSERT INTO acts (dataset_id, user_id, outcome, dictionary_id) SELECT id, @user_id, @outcome, dictionary_id FROM datasets WHERE datasets.id = @dataset_id RETURNING id;

-- name: Act :one
SELECT * FROM acts WHERE id = $1;

-- name: LastAct :one
SELECT a.id, a.outcome, cardinality(a.event_ids)::integer AS terms, t.id AS term_id, t.verbatim, t.codes
FROM acts a JOIN datasets d ON d.id = a.dataset_id JOIN events e ON e.id = a.event_ids[1] JOIN terms t ON t.id = e.term_id
WHERE a.user_id = @user_id AND NOT a.undone AND a.at > now() - interval '1 day' AND d.study_id IN (SELECT visible_studies(@user_id))
ORDER BY a.id DESC LIMIT 1;

-- name: MarkActUndone :execrows
UPDATE acts SET undone = true WHERE id = $1 AND NOT undone;

-- name: ActEvents :many
SELECT term_id::bigint, before, after FROM events WHERE id = ANY (@ids::bigint[]) ORDER BY id;

-- Each standing is a review.Standing.
-- name: SetStandings :exec
UPDATE terms t SET revision = revision + 1, act_id = coalesce((g.s->>'act')::bigint, 0), state = g.s->>'state',
    codes = ARRAY(SELECT jsonb_array_elements_text(g.s->'codes')), rejected = ARRAY(SELECT jsonb_array_elements_text(g.s->'rejected')),
    decided_by = coalesce(g.s->>'decided_by', ''), decided_at = (g.s->>'decided_at')::timestamptz,
    approved_by = coalesce(g.s->>'approved_by', ''), question = coalesce(g.s->>'question', ''),
    held = coalesce(g.s->>'held', ''), assignee_id = coalesce((g.s->>'assignee')::bigint, 0)
FROM (SELECT unnest(@ids::bigint[]) AS id, unnest(@standings::jsonb[]) AS s) g WHERE t.id = g.id;

-- The events of an undo belong to no act.
-- name: LogTerms :exec
WITH logged AS (
    INSERT INTO events (study_id, actor, user_id, kind, dataset_id, term_id, before, after, detail)
    SELECT @study_id, @actor, sqlc.narg(user_id), @kind, @dataset_id::bigint,
        unnest(@ids::bigint[]), unnest(@befores::jsonb[]), unnest(@afters::jsonb[]), unnest(@details::jsonb[])
    RETURNING id
)
UPDATE acts SET event_ids = ARRAY(SELECT id FROM logged ORDER BY id) WHERE acts.id = @act_id;

-- name: AddComments :exec
INSERT INTO comments (term_id, act_id, kind, author, text)
SELECT unnest(@term_ids::bigint[]), @act_id::bigint, @kind, @author, unnest(@texts::text[]);

-- name: DropActComments :exec
DELETE FROM comments WHERE term_id = ANY (@term_ids::bigint[]) AND act_id = @act_id::bigint;

-- name: Comments :many
SELECT * FROM comments WHERE term_id = $1 ORDER BY id;

-- name: TermOfRecord :one
SELECT coalesce(term_id, 0)::bigint FROM records WHERE delivery_id = $1 AND position = $2;

-- name: Override :one
SELECT * FROM overrides WHERE delivery_id = $1 AND position = $2;

-- name: SetOverride :exec
INSERT INTO overrides (delivery_id, position, codes, decided_by, decided_at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (delivery_id, position) DO UPDATE SET codes = excluded.codes, decided_by = excluded.decided_by, decided_at = excluded.decided_at;

-- name: DropOverride :exec
DELETE FROM overrides WHERE delivery_id = $1 AND position = $2;

-- name: IsReviewer :one
SELECT EXISTS (SELECT FROM users WHERE id = @user_id AND active AND role <> 'reader' AND @study_id::bigint IN (SELECT visible_studies(@user_id)));

-- name: AddSkips :exec
INSERT INTO skips (user_id, term_id) SELECT @user_id, unnest(@term_ids::bigint[])
ON CONFLICT (user_id, term_id) DO UPDATE SET at = excluded.at;

-- name: DropSkips :exec
DELETE FROM skips WHERE user_id = @user_id AND term_id = ANY (@term_ids::bigint[]);

-- name: SetReviewRules :exec
UPDATE datasets SET approval = $2, teaches = $3, ranker_id = $4 WHERE id = $1;
