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
    RETURNING t.id, t.dataset_id, t.state, t.codes, t.prediction_id, t.synonym_id, t.lesson_id, j.old_state, j.old_codes, j.study_id, j.threshold
)
INSERT INTO events (study_id, actor, kind, dataset_id, term_id, before, after, detail)
SELECT study_id, @actor, CASE WHEN state = 'auto' THEN 'autocode' ELSE 'defer' END, dataset_id, id,
    jsonb_build_object('state', old_state, 'codes', old_codes), jsonb_build_object('state', state, 'codes', codes),
    jsonb_strip_nulls(jsonb_build_object('prediction', prediction_id, 'threshold', threshold, 'synonym', synonym_id, 'lesson', lesson_id))
FROM moved ORDER BY id;

-- name: TermsAgainstPolicy :many
SELECT t.id FROM terms t JOIN datasets d ON d.id = t.dataset_id
WHERE d.id = $1 AND t.state IN ('auto', 'deferred') AND t.state <> machine_state(t, d);

-- name: SetPolicy :exec
UPDATE datasets SET threshold = $2, snapshot_id = $3, set_floor = $4, threshold_model = $5, calibration_id = $6 WHERE id = $1;

-- name: SetSampling :exec
UPDATE datasets SET audit_share = $2, second_share = $3 WHERE id = $1;

-- An unfinished run takes the dataset's new pin when it resumes.
-- name: UnpinRun :exec
UPDATE runs SET snapshot_id = NULL
WHERE state <> 'done' AND id = (SELECT max(latest.id) FROM runs latest WHERE latest.dataset_id = $1);

-- name: HasTermsOfOtherSnapshots :one
SELECT EXISTS (SELECT FROM terms WHERE dataset_id = $1 AND records > 0 AND state IN ('auto', 'deferred') AND synonym_id IS NULL
    AND snapshot_id <> @snapshot_id::bigint);

-- The terms that no person has decided, by the first of some rising thresholds that would accept them,
-- counted from 0. That is -1 for those that a synonym accepts, and past the last for those that none does.
-- name: PreviewPolicy :many
SELECT (state = 'auto')::boolean AS was_auto,
    coalesce(synonym_id IS NULL AND snapshot_id <> sqlc.narg(snapshot_id)::bigint, false)::boolean AS other_snapshot,
    (CASE WHEN NOT passes_policy(terms, 'Infinity', NULL, sqlc.narg(set_floor)::double precision, @model::text) THEN 2147483647
          WHEN synonym_id IS NULL THEN width_bucket(entropy, @thresholds::double precision[]) ELSE -1 END)::integer AS accepted_from,
    count(*) AS terms, sum(records)::bigint AS records
FROM terms WHERE dataset_id = @dataset_id AND records > 0 AND state IN ('auto', 'deferred') GROUP BY 3, 1, 2;

-- A version's own default, or else the latest of its kind.
-- name: DefaultPolicy :one
SELECT p.* FROM default_policies p JOIN dictionaries d ON d.id = p.dictionary_id
WHERE d.kind = @kind AND d.sample = @sample ORDER BY d.id = @id DESC, p.changed_at DESC LIMIT 1;

-- name: SetDefaultPolicy :exec
INSERT INTO default_policies (dictionary_id, threshold, calibration_id, single_only, audit_share, second_share) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (dictionary_id) DO UPDATE SET threshold = $2, calibration_id = $3, single_only = $4, audit_share = $5, second_share = $6, changed_at = now();

-- name: KeepCalibration :one
INSERT INTO calibrations (label_set_id, snapshot_id, labels, max_error, confidence, coverage, set_floor, created_by)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
ON CONFLICT ON CONSTRAINT calibrations_distinct DO UPDATE SET set_floor = excluded.set_floor RETURNING *;

-- name: Calibration :one
SELECT * FROM calibrations WHERE id = $1;

-- name: WithdrawCalibration :execrows
UPDATE calibrations SET withdrawal = $2 WHERE id = $1 AND withdrawal = '';

-- name: WasWithdrawn :one
SELECT EXISTS (SELECT FROM calibrations WHERE label_set_id = $1 AND snapshot_id = $2 AND labels = $3 AND withdrawal <> '');

-- name: WithdrawnGuarantees :many
SELECT d.id, d.study_id, d.domain, s.name AS study, c.withdrawal
FROM calibrations c JOIN datasets d ON d.calibration_id = c.id JOIN studies s ON s.id = d.study_id
WHERE c.withdrawal <> '' AND s.locked_at IS NULL AND s.id IN (SELECT visible_studies(@viewer)) ORDER BY d.id;

-- name: PredictionOfSnapshot :one
SELECT body FROM predictions WHERE term_id = $1 AND snapshot_id = $2 ORDER BY id DESC LIMIT 1;

-- Each coder's recent pace. The time for an action is the time since their last, unless
-- that was a break, or so short that both were part of one bulk action.
-- name: Paces :many
WITH recent AS (
    SELECT e.actor, e.settles, e.at - lag(e.at) OVER (PARTITION BY e.actor ORDER BY e.id) AS took
    FROM (SELECT unnest(@dataset_ids::bigint[]) AS id) d,
    LATERAL (SELECT id, actor, at, before->>'state' = 'deferred' AND after->>'state' <> 'deferred' AS settles FROM events
             WHERE dataset_id = d.id AND user_id IS NOT NULL AND term_id IS NOT NULL ORDER BY id DESC LIMIT 1000) e
)
SELECT actor, count(*) FILTER (WHERE settles) AS terms, extract(epoch FROM sum(took))::double precision AS seconds
FROM recent WHERE took BETWEEN interval '0.2 seconds' AND interval '10 minutes' GROUP BY actor ORDER BY 2 DESC, actor;

-- A dataset and a few others that are coded to the same kind of dictionary, to take the team's pace from.
-- name: LatestDatasetsOfKind :many
SELECT d.id FROM datasets d JOIN dictionaries v ON v.id = d.dictionary_id WHERE v.kind = @kind ORDER BY d.id = @id DESC, d.id DESC LIMIT 5;
