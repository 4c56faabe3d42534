-- name: LessonsSince :many
SELECT * FROM lessons WHERE subject = @subject AND coalesce(withdrawn, taught) > @position::bigint;

-- name: AddLessons :exec
INSERT INTO lessons (subject, study_id, term_id, synonym_id, body, taught)
SELECT @subject, g.study, nullif(g.term, 0), nullif(g.synonym, 0), g.body, (SELECT lesson_position())
FROM (SELECT unnest(@studies::bigint[]) AS study, unnest(@terms::bigint[]) AS term,
             unnest(@synonyms::bigint[]) AS synonym, unnest(@bodies::jsonb[]) AS body) g;

-- Teaches again what the terms taught when they last stood as they do now.
-- name: RestoreLessons :exec
INSERT INTO lessons (subject, study_id, term_id, body, taught)
SELECT DISTINCT ON (l.term_id) subject, study_id, term_id, body, (SELECT lesson_position())
FROM lessons l JOIN terms t ON t.id = l.term_id
WHERE l.term_id = ANY (@terms::bigint[]) AND t.decided_by <> '' AND l.body->'codes' = to_jsonb(t.codes) AND l.taught < @before::bigint
ORDER BY l.term_id, l.id DESC;

-- name: LastLesson :one
SELECT coalesce(max(coalesce(withdrawn, taught)), 0)::bigint FROM lessons WHERE subject = $1;

-- name: UndecidedNames :many
SELECT id, name, verbatim FROM terms
WHERE dataset_id = $1 AND state IN ('auto', 'deferred') AND records > 0;

-- name: RevisableTerms :many
SELECT sqlc.embed(t), p.body FROM terms t JOIN predictions p ON p.id = t.prediction_id
WHERE t.id = ANY (@ids::bigint[]) AND t.state IN ('auto', 'deferred')
  AND (@even_open::boolean OR t.state = 'auto' OR NOT EXISTS (SELECT FROM leases l WHERE l.term_id = t.id AND l.ends_at > now()))
ORDER BY t.id;

-- name: MarkRelearned :exec
UPDATE datasets SET relearned = @position WHERE id = @id AND relearned = @since;

-- name: RewindRelearned :exec
UPDATE datasets SET relearned = $2 WHERE id = $1 AND relearned > $2;

-- name: RunningDatasets :many
SELECT dataset_id FROM runs WHERE state = 'running';

-- name: TermsOfOtherRankers :many
SELECT t.id FROM terms t JOIN snapshots s ON s.id = t.snapshot_id
WHERE t.dataset_id = $1 AND t.state = 'deferred' AND t.records > 0 AND t.language_model = '' AND s.ranker_id <> $2;

-- name: LiveRanker :one
SELECT ranker_id FROM ranker_versions WHERE subject = $1 AND shipped_id = $2 AND live;

-- name: RankerVersions :many
SELECT * FROM ranker_versions WHERE subject = $1 AND shipped_id = $2 ORDER BY id DESC;

-- name: AddRankerVersion :one
INSERT INTO ranker_versions (subject, ranker_id, shipped_id, learned_to, trial, live) VALUES ($1, $2, $3, $4, $5, false) RETURNING id;

-- name: RetireRankerVersion :exec
UPDATE ranker_versions SET live = false WHERE subject = $1 AND live;

-- name: AdoptRankerVersion :exec
UPDATE ranker_versions SET live = true WHERE id = $1;

-- name: DecisionsSinceRefit :one
SELECT count(*) FROM lessons l WHERE l.subject = @subject AND l.withdrawn IS NULL AND l.term_id IS NOT NULL
  AND coalesce(l.withdrawn, l.taught) > (SELECT coalesce(max(v.learned_to), 0) FROM ranker_versions v WHERE v.subject = @subject);

-- name: LatestDecisions :many
SELECT * FROM lessons WHERE subject = $1 AND withdrawn IS NULL AND term_id IS NOT NULL ORDER BY id DESC LIMIT $2;
