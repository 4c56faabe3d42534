-- In order of id, so that a term which changes between pages is neither missed nor repeated.
-- name: TermsAfter :many
SELECT * FROM terms
WHERE dataset_id = @dataset_id AND records > 0 AND id > @after AND @state::text IN ('', state) ORDER BY id LIMIT @most;
