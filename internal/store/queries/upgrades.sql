-- Terms that are gone from the present delivery count too, as they may come back.
-- name: TermsWithCodes :many
SELECT id, verbatim, records, state, codes, decided_by, sponsor_codes, doubt, (cardinality(agreeing) > 0)::boolean AS keepable
FROM terms WHERE dataset_id = $1 AND (cardinality(codes) > 0 OR cardinality(sponsor_codes) > 0) ORDER BY records DESC, id;

-- name: OverridesWithTerms :many
SELECT o.position, o.codes, o.decided_by, t.id AS term_id, t.verbatim
FROM overrides o JOIN records r USING (delivery_id, position) JOIN terms t ON t.id = r.term_id
WHERE o.delivery_id = $1 ORDER BY o.position;

-- name: SetDictionary :exec
UPDATE datasets SET dictionary_id = $2 WHERE id = $1;

-- A prediction belongs to its version. What no person has decided is coded again.
-- name: ForgetPredictions :exec
WITH was AS (
    SELECT id, state, codes FROM terms WHERE terms.dataset_id = @dataset_id
), forgotten AS (
    UPDATE terms t SET prediction_id = NULL, snapshot_id = NULL, suggestion = '', confidence = 0, entropy = 0, rival = 0,
        eligible = false, language_model = '', synonym_id = NULL, revision = revision + 1,
        state = CASE WHEN t.state IN ('auto', 'deferred') THEN 'pending' ELSE t.state END,
        codes = CASE WHEN t.state = 'auto' THEN '{}' ELSE t.codes END,
        decided_at = CASE WHEN t.state = 'auto' THEN NULL ELSE decided_at END
    FROM was WHERE t.id = was.id RETURNING t.id, t.dataset_id, t.state, was.state AS old_state, was.codes AS old_codes
)
INSERT INTO events (study_id, actor, kind, dataset_id, term_id, before, after)
SELECT @study_id, @actor, 'upgrade-recode', dataset_id, id, jsonb_build_object('state', old_state, 'codes', old_codes), '{"state": "pending", "codes": []}'
FROM forgotten WHERE state <> old_state ORDER BY id;

-- name: ReplaceTermCodes :exec
UPDATE terms SET codes = $2 WHERE id = $1;

-- name: SetSponsorCoding :exec
UPDATE terms SET sponsor_codes = $2, agreeing = $3, doubt = $4 WHERE id = $1;

-- name: ReopenWithDoubt :exec
UPDATE terms SET state = 'pending', codes = '{}', decided_by = '', decided_at = NULL, approved_by = '', agreeing = '{}', doubt = $2 WHERE id = $1;

-- name: ReplaceOverrideCodes :exec
UPDATE overrides SET codes = $3 WHERE delivery_id = $1 AND position = $2;

-- name: RetireOverride :exec
DELETE FROM overrides WHERE delivery_id = $1 AND position = $2;
