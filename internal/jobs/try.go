package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"rubric/internal/fault"
	"rubric/internal/monitor"
	"rubric/internal/store"
)

const (
	// attempts is how often a job is tried. River waits 1 s and then 16 s between them.
	attempts = 3
	// An outage costs a job no attempt. It is tried every outageWait, for some hours.
	outageWait  = 5 * time.Second
	outageTries = 2000
)

// add registers a kind of job. abandon tells the user when it will not be tried again.
func add[T river.JobArgs](workers *river.Workers, work func(context.Context, T) error, abandon func(context.Context, T, error) error) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[T]) error {
		began := time.Now()
		outcome, err := judge(ctx, job, fault.Recovering(func() error { return work(ctx, job.Args) }), abandon)
		monitor.Job(job.Kind, outcome, time.Since(began))
		return err
	}))
}

// judge names the outcome of a try, and returns what River should be told.
func judge[T river.JobArgs](ctx context.Context, job *river.Job[T], err error, abandon func(context.Context, T, error) error) (string, error) {
	switch {
	case err == nil:
		return "done", nil
	case errors.Is(ctx.Err(), context.Canceled) || errors.Is(err, &river.JobSnoozeError{}):
		return "postponed", err
	case store.Passing(err) && snoozes(job.Metadata) < outageTries:
		slog.Warn("job postponed", "kind", job.Kind, "job", job.ID, "error", err)
		return "postponed", river.JobSnooze(outageWait)
	}
	ctx = context.WithoutCancel(ctx) // the job may have run out of time
	if fault.From(err) != nil {
		// It would only happen again, and its text must stay out of the log.
		return "refused", abandon(ctx, job.Args, err)
	}
	slog.Error("job failed", "kind", job.Kind, "job", job.ID, "attempt", job.Attempt, "error", err)
	if len(job.Errors)+1 < attempts {
		return "failed", err
	}
	if err := abandon(ctx, job.Args, err); err != nil {
		return "failed", err
	}
	return "failed", river.JobCancel(err)
}

func snoozes(metadata []byte) int {
	var counts struct{ Snoozes int }
	_ = json.Unmarshal(metadata, &counts) // River wrote it
	return counts.Snoozes
}
