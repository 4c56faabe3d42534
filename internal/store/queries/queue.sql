-- name: Term :one
SELECT * FROM terms WHERE id = $1;

-- name: TermsInState :many
SELECT * FROM terms WHERE dataset_id = $1 AND state = $2 AND records > 0 ORDER BY records DESC, id LIMIT $3 OFFSET $4;

-- What was passed to a lead comes first, then the user's own, then anyone's.
-- name: NextWaiting :many
SELECT t.id FROM (SELECT unnest(@dataset_ids::bigint[]) AS id) d,
    (SELECT unnest(ARRAY[true, false, false]) AS passed, unnest(ARRAY[0, @user_id::bigint, 0]) AS assignee) lane,
    LATERAL (
        SELECT w.id, w.records * (2 - w.confidence) AS worth FROM terms w
        WHERE w.dataset_id = d.id AND (w.held = 'passed') = lane.passed AND w.assignee_id = lane.assignee
          AND w.state = 'deferred' AND w.records > 0
          AND NOT EXISTS (SELECT FROM leases l WHERE l.term_id = w.id AND l.user_id <> @user_id::bigint AND l.ends_at > now())
          AND NOT EXISTS (SELECT FROM skips s WHERE s.term_id = w.id AND s.user_id = @user_id::bigint)
        ORDER BY w.records * (2 - w.confidence) DESC, w.id LIMIT 8
    ) t
WHERE @lead::boolean OR NOT lane.passed
ORDER BY lane.passed DESC, lane.assignee DESC, t.worth DESC, t.id LIMIT 8;

-- name: NextToApprove :many
SELECT w.id FROM terms w
WHERE w.dataset_id = ANY (@dataset_ids::bigint[]) AND w.state IN ('coded', 'uncodable') AND w.records > 0
  AND w.approved_by = '' AND w.decided_by <> @user_name
  AND NOT EXISTS (SELECT FROM leases l WHERE l.term_id = w.id AND l.user_id <> @user_id::bigint AND l.ends_at > now())
ORDER BY (SELECT s.at FROM skips s WHERE s.term_id = w.id AND s.user_id = @user_id::bigint) NULLS FIRST, w.records DESC, w.id LIMIT 8;

-- name: NextSkipped :many
SELECT w.id FROM skips s JOIN terms w ON w.id = s.term_id
WHERE s.user_id = @user_id AND w.dataset_id = ANY (@dataset_ids::bigint[]) AND w.state = 'deferred' AND w.records > 0
  AND w.assignee_id IN (0, @user_id) AND (@lead::boolean OR w.held <> 'passed')
  AND NOT EXISTS (SELECT FROM leases l WHERE l.term_id = w.id AND l.user_id <> @user_id AND l.ends_at > now())
ORDER BY s.at LIMIT 8;

-- The count of approvals stops at the limit, so that a long queue costs no more than a short one.
-- name: QueueLengths :one
SELECT
    (SELECT coalesce(sum(terms), 0) FROM tallies WHERE dataset_id = ANY (@dataset_ids::bigint[]) AND state = 'deferred')::bigint AS waiting,
    (SELECT count(*) FROM (
        SELECT 1 FROM terms w WHERE w.dataset_id = ANY (@approving::bigint[]) AND w.state IN ('coded', 'uncodable') AND w.records > 0
        AND w.approved_by = '' AND w.decided_by <> @user_name LIMIT @most::integer) t) AS to_approve;

-- A user holds one term at a time. No row comes back if someone else has this one.
-- name: TakeLease :execrows
WITH released AS (DELETE FROM leases old WHERE old.user_id = @user_id AND old.term_id <> @term_id AND old.term_id IN (
    SELECT free.term_id FROM leases free WHERE free.user_id = @user_id FOR UPDATE SKIP LOCKED))
INSERT INTO leases (term_id, user_id, ends_at) VALUES (@term_id, @user_id, now() + make_interval(secs => @seconds::double precision))
ON CONFLICT (term_id) DO UPDATE SET user_id = excluded.user_id, ends_at = excluded.ends_at
WHERE leases.user_id = excluded.user_id OR leases.ends_at <= now();

-- name: DropLeases :exec
DELETE FROM leases WHERE user_id = $1;

-- name: LeaseHolder :one
SELECT coalesce((SELECT u.name FROM leases l JOIN users u ON u.id = l.user_id WHERE l.term_id = $1), 'Someone')::text;

-- name: SameTermElsewhere :one
SELECT count(DISTINCT d.study_id) AS studies, coalesce(sum(t.records), 0)::bigint AS records
FROM datasets d JOIN dictionaries v ON v.id = d.dictionary_id JOIN terms t ON t.dataset_id = d.id AND t.key = @key
WHERE d.study_id <> @study_id AND d.study_id IN (SELECT visible_studies(@viewer)) AND t.records > 0
  AND v.kind = @kind AND v.sample = @sample;

-- name: TermRecords :many
SELECT position, cells FROM records r WHERE of_term(r, @term_id::bigint, @delivery_id::bigint) LIMIT @most::integer;

-- Not a join, which would read each of a common term's records.
-- name: TermOverrides :many
SELECT o.* FROM overrides o
WHERE o.delivery_id = @delivery_id
  AND (SELECT r.term_id FROM records r WHERE (r.delivery_id, r.position) = (o.delivery_id, o.position)) = @term_id::bigint
ORDER BY o.position;

-- A term that someone has yet to code blind is no precedent.
-- name: PrecedentTerms :many
SELECT t.id, t.decided_by, s.name AS study FROM terms t JOIN datasets d ON d.id = t.dataset_id JOIN studies s ON s.id = d.study_id
WHERE t.id = ANY (@ids::bigint[]) AND s.id IN (SELECT visible_studies(@viewer))
  AND NOT EXISTS (SELECT FROM tasks WHERE term_id IN (t.id, @shown::bigint) AND kind = 'second' AND done_at IS NULL);

-- name: FilteredTerms :many
WITH found AS (
    SELECT t.id, coalesce(t.codes[1], t.suggestion) AS code, t.verbatim, t.records, t.confidence FROM terms t
    WHERE t.dataset_id = @dataset_id AND t.records > 0
      AND (@state::text = '' OR t.state = @state)
      AND (@text::text = '' OR strpos(lower(t.verbatim || ' ' || t.route || ' ' || t.indication), lower(@text)) > 0)
      AND (@code::text = '' OR starts_with(coalesce(t.codes[1], t.suggestion), @code) AND NOT @exact::boolean OR coalesce(t.codes[1], t.suggestion) = @code)
      AND (@assignee::bigint < 0 OR t.assignee_id = @assignee)
      AND (@confidence::double precision = 0 OR t.confidence >= @confidence AND t.decided_by = '')
), page AS (
    SELECT id, code::text,
        CASE @sort::text WHEN 'records' THEN -records WHEN 'sure' THEN -confidence WHEN 'unsure' THEN confidence ELSE 0 END AS first,
        CASE @sort::text WHEN 'code' THEN nullif(code, '') END AS second, lower(verbatim) AS third
    FROM found ORDER BY first, second, third, id LIMIT @most::integer OFFSET @skip::integer
), sizes AS (
    SELECT code, count(*) AS terms FROM found WHERE code IN (SELECT code FROM page) GROUP BY 1
)
SELECT sqlc.embed(terms), page.code::text AS code, (SELECT count(*) FROM found)::bigint AS total, sizes.terms::bigint AS in_group
FROM page JOIN sizes ON sizes.code = page.code JOIN terms ON terms.id = page.id ORDER BY page.first, page.second, page.third, page.id;

-- name: OpenQueries :many
SELECT sqlc.embed(t), c.author, c.at
FROM terms t, LATERAL (SELECT author, at FROM comments WHERE term_id = t.id AND kind = 'query' ORDER BY id DESC LIMIT 1) c
WHERE t.dataset_id = @dataset_id AND t.state = 'queried' AND t.records > 0 ORDER BY lower(t.verbatim), t.id;

-- name: FeedbackEvents :many
SELECT e.id, e.at, e.actor, e.kind, e.before, e.after, e.detail, t.id AS term_id, t.verbatim, t.route, t.indication, t.form, t.dose,
    coalesce(a.undone AND e.kind <> 'undo', false)::boolean AS undone
FROM events e JOIN terms t ON t.id = e.term_id JOIN acts a ON a.id = (e.detail->>'act')::bigint
WHERE e.study_id = @study_id AND e.dataset_id = @dataset_id::bigint AND e.id > @after::bigint AND e.detail ? 'act'
ORDER BY e.id LIMIT 2000;
