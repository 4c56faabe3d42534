-- In order of id, so that a term which changes between pages is neither missed nor repeated.
-- name: TermsAfter :many
SELECT * FROM terms WHERE id = ANY (ARRAY(
    SELECT t.id FROM terms t WHERE t.dataset_id = @dataset_id AND t.records > 0 AND t.id > @after AND @state::text IN ('', t.state)
    ORDER BY t.id + 0 LIMIT @most)) -- the sum stops a walk through every dataset's terms by id
ORDER BY id;

-- The policy's one rule, for a prediction that has no term.
-- name: WouldAccept :one
SELECT passes_policy(jsonb_populate_record(NULL::terms, jsonb_build_object(
    'eligible', @eligible::boolean, 'entropy', @entropy::double precision, 'confidence', @confidence::double precision,
    'rival', @rival::double precision, 'synonym_id', sqlc.narg(synonym)::bigint, 'rejected', '{}', 'held', '', 'language_model', '')),
    @threshold::double precision, NULL, sqlc.narg(set_floor)::double precision, '')::boolean;
