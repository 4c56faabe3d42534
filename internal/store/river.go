package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// The statements in this file are not in queries/ because sqlc knows neither
// River's tables nor Postgres's statistics views.

// A live worker always has a connection, on which River listens; should it
// lose that too, its job merely runs twice.
const rescueJobs = `
UPDATE river_job SET state = 'available', scheduled_at = now()
WHERE state = 'running' AND (
    NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = attempted_by[cardinality(attempted_by)])
    OR attempted_by[cardinality(attempted_by)] = $1 AND id <> ALL ($2) AND attempted_at < now() - interval '10 seconds')`

// RescueJobs requeues the running jobs that nobody is working on: those whose
// process has no connection left, and this process's own that are not in hand,
// because an outage swallowed the reply that began or ended them.
func (db *DB) RescueJobs(ctx context.Context, inHand []int64) error {
	_, err := db.Pool.Exec(ctx, rescueJobs, db.Process, append([]int64{0}, inHand...))
	return err
}

// A failed job is one that was given up, and that no admin has retried since.
const jobFailed = `state IN ('cancelled', 'discarded') AND NOT metadata ? 'retried'`

// JobLoad counts the jobs of all processes.
type JobLoad struct {
	Waiting, Running, Failed int64
	LongestWait              time.Duration
}

// JobLoad counts the jobs of all processes.
func (db *DB) JobLoad(ctx context.Context) (load JobLoad, err error) {
	const query = `
SELECT count(*) FILTER (WHERE state IN ('available', 'retryable', 'scheduled')), count(*) FILTER (WHERE state = 'running'),
    count(*) FILTER (WHERE ` + jobFailed + `), coalesce(now() - min(scheduled_at) FILTER (WHERE state = 'available'), '0')
FROM river_job WHERE state <> 'completed'`
	return load, db.Pool.QueryRow(ctx, query).Scan(&load.Waiting, &load.Running, &load.Failed, &load.LongestWait)
}

// FailedJob is a job that was given up.
type FailedJob struct {
	ID    int64
	Kind  string
	Args  []byte
	At    time.Time
	Tries int
	Error string
}

// FailedJobs returns the latest failed jobs: all, or the one with an id that is not 0.
func (db *DB) FailedJobs(ctx context.Context, id int64, limit int) ([]FailedJob, error) {
	const query = `
SELECT id, kind, args, finalized_at, coalesce(cardinality(errors), 0), coalesce(errors[cardinality(errors)] ->> 'error', '')
FROM river_job WHERE ` + jobFailed + ` AND $1::bigint IN (0, id) ORDER BY id DESC LIMIT $2`
	rows, _ := db.Pool.Query(ctx, query, id, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[FailedJob])
}

// MarkRetried takes a job off the list of failed ones.
func (tx *Tx) MarkRetried(ctx context.Context, id int64) error {
	_, err := tx.tx.Exec(ctx, `UPDATE river_job SET metadata = metadata || '{"retried": true}' WHERE id = $1`, id)
	return err
}

// RequeueJob has a failed job run again.
func (tx *Tx) RequeueJob(ctx context.Context, id int64) error {
	_, err := tx.jobs.JobRetryTx(ctx, tx.tx, id)
	return err
}

// ServerFacts is what Rubric relies on in its Postgres.
type ServerFacts struct {
	Version, Vector string
	Durable         bool // a commit has reached the disk when it is acknowledged
	Bytes           int64
	Unguarded       int // triggers that protect history, and are switched off
}

// ServerFacts asks the server about itself.
func (db *DB) ServerFacts(ctx context.Context) (f ServerFacts, err error) {
	const query = `
SELECT current_setting('server_version'), (SELECT extversion FROM pg_extension WHERE extname = 'vector'),
    current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off', pg_database_size(current_database()),
    (SELECT count(*) FROM pg_trigger WHERE tgname IN ('fixed', 'chain', 'heads') AND tgenabled NOT IN ('O', 'A'))`
	return f, db.Pool.QueryRow(ctx, query).Scan(&f.Version, &f.Vector, &f.Durable, &f.Bytes, &f.Unguarded)
}
