package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"rubric/internal/store"
)

const upkeepEvery = 5 * time.Second

// upkeep requeues the jobs of processes that died, and drops what has expired.
// River's own rescue waits for a job's timeout, which here is hours.
func upkeep(ctx context.Context, db *store.DB, inHand *hand) {
	tick := time.NewTicker(upkeepEvery)
	defer tick.Stop()
	for {
		err := errors.Join(db.RescueJobs(ctx, inHand.ids()), db.DropExpiredFiles(ctx), db.DropExpiredCredentials(ctx))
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

// hand is River middleware that knows which jobs this process is working on.
type hand struct {
	river.MiddlewareDefaults
	jobs sync.Map
}

func (h *hand) Work(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	h.jobs.Store(job, nil) // not by id: a rescued job can be in hand twice
	defer h.jobs.Delete(job)
	return work(ctx)
}

func (h *hand) ids() (ids []int64) {
	for job := range h.jobs.Range {
		ids = append(ids, job.(*rivertype.JobRow).ID)
	}
	return ids
}
