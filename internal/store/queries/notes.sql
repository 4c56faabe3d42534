-- A threshold of 0 accepts nothing, so every note goes to a person.
-- name: MarkNotesDataset :exec
UPDATE datasets SET notes_id = @notes_id::bigint, teaches = false, threshold = 0 WHERE id = @id AND notes_id IS NULL;

-- name: AddNotes :execrows
INSERT INTO notes (dataset_id, delivery_id, name, text)
SELECT @dataset_id, @delivery_id, unnest(@names::text[]), unnest(@texts::text[]);

-- name: NotesNamed :many
SELECT id, name, sha256(convert_to(text, 'UTF8'))::bytea AS checksum FROM notes WHERE dataset_id = @dataset_id AND name = ANY (@names::text[]);

-- name: Note :one
SELECT sqlc.embed(notes), note_state(notes)::text AS state FROM notes WHERE id = $1;

-- name: NotesByID :many
SELECT sqlc.embed(notes), note_state(notes)::text AS state FROM notes WHERE id = ANY (@ids::bigint[]) ORDER BY id;

-- name: NoteSizes :many
SELECT id, octet_length(text)::integer AS bytes, (revision = 0 AND snapshot_id IS DISTINCT FROM @snapshot_id::bigint)::boolean AS unread
FROM notes WHERE dataset_id = @dataset_id ORDER BY id;

-- A note that a coder has begun, or has on the screen, keeps the reading that they saw.
-- name: KeepReading :execrows
UPDATE notes SET reading = @reading, snapshot_id = @snapshot_id::bigint
WHERE id = @id AND (snapshot_id IS NULL OR revision = 0 AND opened_at < now() - interval '10 minutes');

-- name: RetireMentions :exec
UPDATE terms SET records = 0 WHERE id IN (SELECT term_id FROM mentions WHERE note_id = ANY (@note_ids::bigint[]));

-- name: KeepMentions :many
WITH given AS (
    SELECT unnest(@dataset_ids::bigint[]) AS dataset_id, unnest(@note_ids::bigint[]) AS note_id, unnest(@keys::bytea[]) AS key,
           unnest(@kinds::text[]) AS kind, unnest(@codes::text[]) AS code, unnest(@verbatims::text[]) AS verbatim, unnest(@places::text[]) AS place
), kept AS (
    INSERT INTO terms (dataset_id, key, verbatim, route, indication, form, dose, records)
    SELECT dataset_id, key, verbatim, '', '', '', '', 1 FROM given
    ON CONFLICT (dataset_id, key) DO UPDATE SET verbatim = excluded.verbatim, records = 1 RETURNING id, key
), placed AS (
    INSERT INTO mentions (term_id, note_id, kind, code, place)
    SELECT id, note_id, kind, code, place::jsonb FROM given JOIN kept USING (key)
    ON CONFLICT (term_id) DO UPDATE SET place = excluded.place
)
SELECT id, key FROM kept;

-- name: Mentions :many
SELECT sqlc.embed(mentions), t.dataset_id, t.state, t.confidence, t.decided_by, t.prediction_id
FROM mentions JOIN terms t ON t.id = term_id
WHERE note_id = ANY (@note_ids::bigint[]) AND t.records > 0
ORDER BY note_id, kind, position = 0, position, t.confidence DESC, term_id;

-- name: NoteOfTerm :one
SELECT note_id FROM mentions WHERE term_id = $1;

-- name: DecideMention :exec
UPDATE terms SET state = @state, codes = @codes, decided_by = @decided_by, records = @records, revision = revision + 1,
    decided_at = CASE WHEN @decided_by::text <> '' THEN now() END,
    held = 'reopened'
WHERE id = @id;

-- name: PlaceMention :exec
UPDATE mentions SET position = $2, principal = $3 WHERE term_id = $1;

-- name: ChangeNote :exec
UPDATE notes SET revision = revision + 1, seconds = seconds + @seconds, signed_by = @signed_by,
    signed_at = CASE WHEN @signed_by::text <> '' THEN now() END
WHERE id = @id;

-- name: OpenNote :exec
UPDATE notes SET opened_by = @user_id, opened_at = now() WHERE id = @id;

-- Takes the first note that waits and that no other coder has on the screen.
-- name: TakeNote :one
UPDATE notes SET opened_by = @user_id, opened_at = now() WHERE id = (
    SELECT n.id FROM notes n
    WHERE n.dataset_id = @dataset_id AND n.signed_at IS NULL AND n.id > @after AND note_state(n) = 'deferred'
      AND (n.opened_by = @user_id OR n.opened_at < now() - interval '10 minutes')
    ORDER BY n.id LIMIT 1 FOR UPDATE SKIP LOCKED
) RETURNING id;

-- name: NoteCounts :many
SELECT note_state(notes)::text AS state, count(*) AS notes, coalesce(percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds), 0)::double precision AS median_seconds
FROM notes WHERE dataset_id = $1 GROUP BY 1;

-- name: NotesInState :many
SELECT n.id, n.name, left(n.text, 120)::text AS opening, n.signed_by, n.seconds,
    array(SELECT code FROM mentions JOIN terms t ON t.id = term_id
          WHERE note_id = n.id AND records > 0 AND state IN ('auto', 'coded') ORDER BY kind, position, term_id)::text[] AS codes
FROM notes n WHERE n.dataset_id = @dataset_id AND note_state(n) = @state::text ORDER BY n.id LIMIT @most OFFSET @skipped;

-- name: KeepNoteLessons :exec
INSERT INTO note_lessons (study_id, key, text, labels)
SELECT @study_id, unnest(@keys::bytea[]), unnest(@texts::text[]), unnest(@labels::text[])::jsonb
ON CONFLICT (study_id, key) DO UPDATE SET labels = excluded.labels;

-- name: DropNoteLesson :exec
DELETE FROM note_lessons WHERE study_id = $1 AND key = $2;

-- name: NoteLessons :many
SELECT text, labels FROM note_lessons WHERE study_id IN (0, @study_id::bigint) ORDER BY id;

-- name: NoteLessonsDigest :one
SELECT count(*) AS lessons, count(*) FILTER (WHERE study_id <> 0) AS own,
    coalesce(md5(string_agg(encode(key, 'hex') || md5(labels::text), '' ORDER BY id)), '')::text AS digest
FROM note_lessons WHERE study_id IN (0, @study_id::bigint);

-- name: NoteModel :one
SELECT data FROM note_models WHERE key = $1;

-- name: KeepNoteModel :exec
WITH dropped AS (
    DELETE FROM note_models WHERE key IN (SELECT m.key FROM note_models m WHERE m.study_id = @study_id ORDER BY m.made_at DESC OFFSET 3)
)
INSERT INTO note_models (key, study_id, data) VALUES (@key, @study_id, @data) ON CONFLICT DO NOTHING;
