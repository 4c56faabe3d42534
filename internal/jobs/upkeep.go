package jobs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"rubric/internal/store"
)

const upkeepEvery = 5 * time.Second

// upkeep requeues the jobs of processes that died, and drops what has expired.
// River's own rescue waits for a job's timeout, which here is hours.
func upkeep(ctx context.Context, db *store.DB) {
	tick := time.NewTicker(upkeepEvery)
	defer tick.Stop()
	for {
		err := errors.Join(db.RescueJobs(ctx), db.DropExpiredFiles(ctx), db.DropExpiredSessions(ctx))
		if err != nil && ctx.Err() == nil {
			slog.Warn("upkeep failed", "error", err)
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
	}
}
