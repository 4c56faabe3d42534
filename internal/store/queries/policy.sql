-- Brings the terms that no person has decided into line with their predictions
-- and the dataset's threshold, and logs each change.
-- name: ApplyPolicy :execrows
WITH judged AS (
    SELECT t.id, t.state AS old_state, t.codes AS old_codes, d.study_id, d.threshold, machine_state(t, d) AS state
    FROM terms t JOIN datasets d ON d.id = t.dataset_id
    WHERE t.id = ANY (@ids::bigint[]) AND t.prediction_id IS NOT NULL AND t.state IN ('pending', 'failed', 'auto', 'deferred')
), moved AS (
    UPDATE terms t SET state = j.state, revision = revision + 1,
        codes = CASE WHEN j.state = 'auto' THEN machine_codes(t) ELSE '{}' END,
        decided_at = CASE WHEN j.state = 'auto' THEN now() END
    FROM judged j
    WHERE t.id = j.id AND (j.state <> j.old_state OR j.state = 'auto' AND j.old_codes <> machine_codes(t))
    RETURNING t.id, t.dataset_id, t.state, t.codes, t.prediction_id, t.synonym_id, j.old_state, j.old_codes, j.study_id, j.threshold
)
INSERT INTO events (study_id, actor, kind, dataset_id, term_id, before, after, detail)
SELECT study_id, @actor, CASE WHEN state = 'auto' THEN 'autocode' ELSE 'defer' END, dataset_id, id,
    jsonb_build_object('state', old_state, 'codes', old_codes), jsonb_build_object('state', state, 'codes', codes),
    jsonb_strip_nulls(jsonb_build_object('prediction', prediction_id, 'threshold', threshold, 'synonym', synonym_id))
FROM moved ORDER BY id;

-- name: TermsAgainstPolicy :many
SELECT t.id FROM terms t JOIN datasets d ON d.id = t.dataset_id
WHERE d.id = $1 AND t.state IN ('auto', 'deferred') AND t.state <> machine_state(t, d);

-- name: SetThreshold :exec
UPDATE datasets SET threshold = $2 WHERE id = $1;

-- name: PreviewThreshold :many
SELECT state, CASE WHEN passes_policy(terms, @threshold::double precision, NULL, NULL, '') THEN 'auto' ELSE 'deferred' END::text AS next_state, count(*) AS terms, sum(records)::bigint AS records
FROM terms WHERE dataset_id = @dataset_id AND records > 0 AND state IN ('auto', 'deferred') GROUP BY 1, 2;
