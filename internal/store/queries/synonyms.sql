-- name: AddSynonyms :many
WITH given AS (
    SELECT nextval('synonyms_id_seq') AS id, g.* FROM (
        SELECT unnest(@keys::bytea[]) AS key, unnest(@terms::jsonb[]) AS term, unnest(@codes::jsonb[]) AS codes, unnest(@statuses::text[]) AS status
    ) g
), added AS (
    INSERT INTO synonyms (id, dictionary_id, study_id, shared, key, verbatim, route, indication, form, dose, codes, status, act_id, proposed_by, ruled_by)
    OVERRIDING SYSTEM VALUE
    SELECT id, @dictionary_id, sqlc.narg(study_id), @shared, key, term->>'verbatim', coalesce(term->>'route', ''), coalesce(term->>'indication', ''),
        coalesce(term->>'form', ''), coalesce(term->>'dose', ''), ARRAY(SELECT jsonb_array_elements_text(codes)), status,
        sqlc.narg(act_id), @actor::text, CASE WHEN status = 'approved' THEN @actor::text ELSE '' END
    FROM given
)
SELECT id::bigint FROM given ORDER BY id;

-- name: Synonym :one
SELECT * FROM synonyms WHERE id = @id AND id IN (SELECT id FROM visible_synonyms(@viewer) v WHERE v.id = @id);

-- The proposed and approved synonyms with these keys, of a dictionary's kind.
-- name: StandingSynonyms :many
SELECT s.* FROM synonyms s JOIN dictionaries v ON v.id = s.dictionary_id
WHERE s.key = ANY (@keys::bytea[]) AND s.status IN ('proposed', 'approved')
  AND (v.kind, v.sample) = (SELECT kind, sample FROM dictionaries WHERE dictionaries.id = @dictionary_id)
  AND s.id IN (SELECT id FROM visible_synonyms(@viewer) seen WHERE seen.key = ANY (@keys::bytea[]))
ORDER BY s.id;

-- name: SetSynonymStatus :execrows
UPDATE synonyms SET status = @status, ruled_by = @actor, changed_at = now() WHERE id = @id AND status = @was;

-- name: ActSynonyms :many
SELECT * FROM synonyms WHERE act_id = @act_id::bigint AND status IN ('proposed', 'approved');

-- name: ListSynonyms :many
WITH seen AS (
    SELECT s.id, s.key, s.codes, s.shared, s.study_id, s.status, s.verbatim, v.kind, v.sample
    FROM visible_synonyms(@viewer) s JOIN dictionaries v ON v.id = s.dictionary_id
), page AS (
    SELECT s.id, count(*) OVER () AS total, lower(s.verbatim::text) AS place FROM seen s
    WHERE strpos(lower(s.verbatim::text || ' ' || array_to_string(s.codes, ' ')), lower(@text::text)) > 0
      AND CASE @list::text
        WHEN 'approved' THEN s.status = 'approved' AND s.codes <> '{}'
        WHEN 'never' THEN s.status = 'approved' AND s.codes = '{}'
        WHEN 'ended' THEN s.status IN ('declined', 'withdrawn')
        WHEN 'proposed' THEN s.status = 'proposed'
        ELSE s.id IN (
            SELECT a.id FROM seen a JOIN seen b ON (a.key, a.kind, a.sample) = (b.key, b.kind, b.sample)
            WHERE a.codes <> b.codes AND (a.shared OR b.shared OR a.study_id = b.study_id)
              AND a.status IN ('proposed', 'approved') AND b.status IN ('proposed', 'approved'))
      END
    ORDER BY place, s.id LIMIT @most::integer OFFSET @skip::integer
)
SELECT sqlc.embed(synonyms), page.total::bigint AS total,
    coalesce((SELECT name FROM studies WHERE studies.id = synonyms.study_id AND NOT synonyms.shared), '')::text AS study,
    (SELECT count(*) FROM terms t JOIN datasets d ON d.id = t.dataset_id
     WHERE t.synonym_id = synonyms.id AND t.state = 'auto' AND d.study_id IN (SELECT visible_studies(@viewer))) AS coded
FROM page JOIN synonyms ON synonyms.id = page.id ORDER BY page.place, page.id;

-- A study of 0 gives the shared list.
-- name: ApprovedSynonyms :many
SELECT s.* FROM synonyms s JOIN dictionaries v ON v.id = s.dictionary_id
WHERE s.status = 'approved' AND v.kind = @kind AND v.sample = @sample
  AND CASE WHEN @study_id::bigint = 0 THEN s.shared ELSE NOT s.shared AND s.study_id = @study_id END
ORDER BY lower(s.verbatim), s.id;
