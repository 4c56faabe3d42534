-- name: StudyMethod :one
SELECT * FROM study_methods WHERE study_id = $1;

-- name: SetStudyMethod :exec
INSERT INTO study_methods (study_id, method, model, cap) VALUES ($1, $2, $3, $4)
ON CONFLICT (study_id) DO UPDATE SET method = excluded.method, model = excluded.model, cap = excluded.cap;

-- name: ModelSupport :one
SELECT support FROM model_servers WHERE key = $1 AND support IS NOT NULL;

-- name: KeepModelSupport :exec
INSERT INTO model_servers (key, support) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET support = excluded.support;

-- Books a call and returns the seconds until its turn. Calls are a gap apart,
-- except that a second's worth of turns that nobody took may be used at once.
-- name: TakeModelTurn :one
INSERT INTO model_servers AS s (key, next_call_at) VALUES (sqlc.arg(key), now() + make_interval(secs => sqlc.arg(hold_off)::float8 + sqlc.arg(gap)::float8))
ON CONFLICT (key) DO UPDATE SET next_call_at = make_interval(secs => sqlc.arg(gap)::float8) +
    greatest(s.next_call_at, now() + make_interval(secs => coalesce(nullif(sqlc.arg(hold_off)::float8, 0), -1)))
RETURNING (extract(epoch FROM next_call_at - now()) - sqlc.arg(gap)::float8)::float8;

-- name: ModelReply :one
SELECT reply FROM model_replies WHERE key = $1;

-- name: KeepModelReply :exec
INSERT INTO model_replies (key, reply) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- Sets money aside for a call, unless that would pass the cap or the run has stopped.
-- name: ReserveSpending :execrows
UPDATE study_methods m SET spent = spent + sqlc.arg(cost)::float8
WHERE m.study_id = sqlc.arg(study_id) AND method <> 'local' AND (cap IS NULL OR spent + sqlc.arg(cost)::float8 <= cap)
  AND (sqlc.arg(run_id)::bigint = 0 OR EXISTS (SELECT FROM runs WHERE id = sqlc.arg(run_id)::bigint AND state = 'running'));

-- name: SettleSpending :exec
WITH settled AS (
    UPDATE study_methods SET spent = greatest(spent - sqlc.arg(reserved)::float8 + sqlc.arg(cost)::float8, 0) WHERE study_id = sqlc.arg(study_id)
)
INSERT INTO run_usage AS u (run_id, calls, tokens_in, tokens_out, cost)
SELECT id, sqlc.arg(calls)::bigint, sqlc.arg(tokens_in)::bigint, sqlc.arg(tokens_out)::bigint, sqlc.arg(cost)::float8 FROM runs WHERE id = sqlc.arg(run_id)::bigint AND sqlc.arg(calls)::bigint > 0
ON CONFLICT (run_id) DO UPDATE SET calls = u.calls + excluded.calls, tokens_in = u.tokens_in + excluded.tokens_in,
    tokens_out = u.tokens_out + excluded.tokens_out, cost = u.cost + excluded.cost;

-- name: RunUsages :many
SELECT u.*, d.domain, r.created_at FROM run_usage u JOIN runs r ON r.id = u.run_id JOIN datasets d ON d.id = r.dataset_id
WHERE d.study_id = $1 ORDER BY u.run_id DESC LIMIT 50;

-- name: AddModelAsks :exec
INSERT INTO model_asks (run_id, term_id) SELECT sqlc.arg(run_id), unnest(sqlc.arg(term_ids)::bigint[]);

-- name: DropModelAsk :execrows
DELETE FROM model_asks WHERE run_id = $1 AND term_id = $2;

-- name: DropModelAsks :exec
DELETE FROM model_asks WHERE run_id = $1;

-- name: SnapshotWithModel :one
INSERT INTO snapshots (dictionary_id, supplement_id, embedding_model, ranker_id, release, level, learned_to, study_id, language_model)
SELECT dictionary_id, supplement_id, embedding_model, ranker_id, release, level, learned_to, study_id, sqlc.arg(language_model) FROM snapshots s WHERE s.id = sqlc.arg(id)
ON CONFLICT ON CONSTRAINT snapshots_distinct DO UPDATE SET release = excluded.release RETURNING id;
