package store

import "context"

// rescueJobs is not in queries/ because sqlc knows neither River's tables nor
// Postgres's statistics views. A live worker always has a connection, on which
// River listens; should it lose that too, its job merely runs twice.
const rescueJobs = `
UPDATE river_job SET state = 'available', scheduled_at = now()
WHERE state = 'running' AND NOT EXISTS (
    SELECT FROM pg_stat_activity WHERE application_name = attempted_by[cardinality(attempted_by)])`

// RescueJobs requeues the running jobs whose process has no connection left.
func (db *DB) RescueJobs(ctx context.Context) error {
	_, err := db.Pool.Exec(ctx, rescueJobs)
	return err
}
