-- name: DatasetHealth :many
SELECT t.dataset_id,
    coalesce(sum(terms) FILTER (WHERE waiting AND created_at > now() - interval '1 day'), 0)::bigint AS under_a_day,
    coalesce(sum(terms) FILTER (WHERE waiting AND created_at <= now() - interval '1 day' AND created_at > now() - interval '7 days'), 0)::bigint AS under_a_week,
    coalesce(sum(terms) FILTER (WHERE waiting AND created_at <= now() - interval '7 days'), 0)::bigint AS older,
    coalesce(extract(epoch FROM now() - min(created_at) FILTER (WHERE waiting)), 0)::double precision AS oldest_seconds,
    coalesce(sum(terms) FILTER (WHERE d.approval AND state IN ('coded', 'uncodable') AND NOT approved), 0)::bigint AS unapproved,
    coalesce(sum(delivered_uncoded), 0)::bigint AS delivered_uncoded
FROM tallies t JOIN datasets d ON d.id = t.dataset_id, LATERAL (SELECT state IN ('deferred', 'queried', 'failed') AS waiting) w
WHERE t.dataset_id = ANY (@dataset_ids::bigint[]) AND terms > 0 GROUP BY 1;

-- By week: the terms that coders coded one at a time, and how many took the first suggestion with none rejected before it.
-- name: FirstSuggestions :many
SELECT date_trunc('week', e.at, 'UTC')::timestamptz AS week, count(*) AS accepted,
    count(*) FILTER (WHERE e.detail->>'rank' = '1' AND NOT e.before ? 'rejected' AND jsonb_array_length(e.after->'codes') = 1) AS first
FROM events e JOIN acts a ON a.id = (e.detail->>'act')::bigint
WHERE e.dataset_id = ANY (@dataset_ids::bigint[]) AND e.user_id IS NOT NULL AND e.term_id IS NOT NULL AND e.kind = 'accept'
  AND e.before->>'state' = 'deferred' AND NOT e.detail ? 'bulk' AND NOT a.undone AND e.at > now() - interval '26 weeks'
GROUP BY 1 ORDER BY 1;

-- Every coding of each verbatim and route that has more than one. record is 0 for a term's own coding.
-- name: Inconsistencies :many
WITH overridden AS (
    SELECT r.term_id, o.position, o.codes, o.decided_by
    FROM datasets d JOIN overrides o ON o.delivery_id = d.delivery_id JOIN records r ON (r.delivery_id, r.position) = (o.delivery_id, o.position)
    WHERE d.id = ANY (@dataset_ids::bigint[])
), suspects AS (
    SELECT wording FROM wording_codings GROUP BY 1 HAVING min(coding) <> max(coding)
    UNION
    SELECT wording FROM terms JOIN overridden ON term_id = terms.id
), codings AS (
    SELECT id AS term_id, 0 AS record, codes, decided_by FROM terms
    WHERE wording = ANY (ARRAY(SELECT wording FROM suspects))
      AND dataset_id = ANY (@dataset_ids::bigint[]) AND records > 0 AND state IN ('auto', 'coded', 'approved', 'uncodable')
    UNION ALL
    SELECT term_id, position, codes, decided_by FROM overridden
), named AS (
    SELECT c.term_id, c.record, c.codes, c.decided_by,
        concat_ws(E'\n', v.kind, v.sample, lower(t.verbatim), lower(t.route)) COLLATE "C" AS matter
    FROM codings c JOIN terms t ON t.id = c.term_id JOIN datasets d ON d.id = t.dataset_id JOIN dictionaries v ON v.id = d.dictionary_id
)
SELECT n.matter::text AS matter, n.record::integer AS record, n.codes, n.decided_by, coalesce(a.codings, '')::text AS accepted, sqlc.embed(t)
FROM named n JOIN terms t ON t.id = n.term_id LEFT JOIN accepted_differences a ON a.term_id = t.id
WHERE n.matter IN (SELECT matter FROM named GROUP BY 1 HAVING min(codes) <> max(codes))
ORDER BY n.matter, t.records DESC, t.id, n.record;

-- name: AcceptDifference :exec
INSERT INTO accepted_differences (term_id, codings) VALUES ($1, $2) ON CONFLICT (term_id) DO UPDATE SET codings = excluded.codings;

-- name: SetLocked :exec
UPDATE studies SET locked_at = CASE WHEN @locked::boolean THEN now() END WHERE id = @id;

-- name: Signatures :many
SELECT * FROM events WHERE study_id = $1 AND term_id IS NULL AND kind IN ('lock-study', 'unlock-study') ORDER BY position DESC;

-- name: HistoryRecord :one
SELECT * FROM records WHERE delivery_id = $1 AND position = $2;

-- name: EarlierDeliveries :many
SELECT id FROM deliveries WHERE dataset_id = $1 AND id < $2 ORDER BY id;

-- Two are enough to show that the values do not single a record out.
-- name: TermsOfRecordsWith :many
SELECT coalesce(term_id, 0)::bigint FROM records
WHERE delivery_id = @delivery_id AND btrim(cells[@first_column::integer]) = @first::text AND btrim(cells[@second_column::integer]) = @second::text LIMIT 2;

-- name: HistoryPositions :many
SELECT position FROM records r WHERE of_term(r, @term_id::bigint, @delivery_id::bigint) ORDER BY position LIMIT 50;

-- Some terms' events, and those of their dataset and study that bear on them.
-- name: HistoryEvents :many
SELECT * FROM events
WHERE term_id = ANY (@term_ids::bigint[]) OR study_id = @study_id AND term_id IS NULL
  AND (dataset_id = @dataset_id::bigint AND kind NOT IN ('export', 'add-labels') OR kind IN ('lock-study', 'unlock-study'))
ORDER BY id;

-- name: HistoryPredictions :many
SELECT p.term_id, p.body, p.created_at, sqlc.embed(s), v.kind, v.version
FROM predictions p JOIN snapshots s ON s.id = p.snapshot_id JOIN dictionaries v ON v.id = s.dictionary_id
WHERE p.term_id = ANY (@term_ids::bigint[]) ORDER BY p.id;
