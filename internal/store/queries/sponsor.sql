-- The terms that a person or the sponsor has had a say in.
-- name: SettledTerms :many
SELECT id, key, codes, decided_by FROM terms
WHERE dataset_id = $1 AND (decided_by <> '' OR doubt <> '' OR act_id <> 0);

-- name: SponsorTerms :many
SELECT id FROM terms WHERE dataset_id = $1 AND cardinality(agreeing) > 0 AND records > 0 AND decided_by = '';

-- Gives terms the codes that they were delivered with: all of them, or when recoding those that Rubric agrees with.
-- name: KeepSponsorCodes :exec
WITH chosen AS (
    SELECT t.id, t.state, t.codes, d.study_id FROM terms t JOIN datasets d ON d.id = t.dataset_id
    WHERE t.id = ANY (@ids::bigint[]) AND cardinality(t.sponsor_codes) > 0 AND cardinality(t.agreeing) > 0 AND cardinality(t.rejected) = 0
      AND t.state IN ('pending', 'failed', 'auto', 'deferred') AND (NOT d.recode OR t.suggestion = ANY (t.agreeing))
), kept AS (
    UPDATE terms t SET state = 'coded', codes = t.sponsor_codes, decided_by = @sponsor, decided_at = now(), revision = revision + 1
    FROM chosen c WHERE t.id = c.id RETURNING t.id, t.dataset_id, t.codes, c.state AS old_state, c.codes AS old_codes, c.study_id
)
INSERT INTO events (study_id, actor, kind, dataset_id, term_id, before, after)
SELECT study_id, @sponsor, 'sponsor-code', dataset_id, id,
    jsonb_build_object('state', old_state, 'codes', old_codes), jsonb_build_object('state', 'coded', 'codes', codes)
FROM kept ORDER BY id;

-- name: ReopenSponsorCodes :exec
WITH reopened AS (
    UPDATE terms SET state = 'pending', codes = '{}', decided_by = '', decided_at = NULL, revision = revision + 1
    WHERE terms.dataset_id = @dataset_id AND state = 'coded' AND decided_by = @sponsor RETURNING id, dataset_id, sponsor_codes
)
INSERT INTO events (study_id, actor, kind, dataset_id, term_id, before, after)
SELECT @study_id, @actor, 'sponsor-recode', dataset_id, id,
    jsonb_build_object('state', 'coded', 'codes', sponsor_codes), '{"state": "pending", "codes": []}'
FROM reopened ORDER BY id;

-- name: SetRecode :exec
UPDATE datasets SET recode = $2 WHERE id = $1;

-- name: SponsorCounts :many
SELECT CASE WHEN cardinality(sponsor_codes) = 0 THEN 'gap' WHEN codes = sponsor_codes THEN 'kept'
            WHEN state IN ('coded', 'approved', 'uncodable') THEN 'changed' ELSE 'disputed' END::text AS standing,
       count(*) AS terms, sum(records)::bigint AS records
FROM terms WHERE dataset_id = $1 AND records > 0 GROUP BY 1;

-- name: SponsorDisagreements :many
SELECT * FROM terms
WHERE dataset_id = $1 AND records > 0 AND cardinality(sponsor_codes) > 0 AND codes <> sponsor_codes AND state <> 'pending'
ORDER BY records DESC, id LIMIT 200;
