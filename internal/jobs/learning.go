package jobs

import (
	"context"
	"log/slog"
	"time"

	"rubric/internal/review"
)

// tendEvery is how long waiting terms may lag behind a decision. A shorter
// time scans their names more often; a term that a coder opens never lags.
const tendEvery = 3 * time.Second

func tend(ctx context.Context, r *review.Service) {
	tick := time.NewTicker(tendEvery)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		if err := r.Tend(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("queueing of learning failed", "error", err)
		}
	}
}

// unnoticed abandons a job that nobody waits for, and whose work is found again later.
func unnoticed[T any](context.Context, T, error) error { return nil }
