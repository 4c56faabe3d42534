// Package jobs runs the River workers. Each is a thin call into a service.
package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"rubric/internal/app"
	"rubric/internal/fault"
	"rubric/internal/study"
)

const (
	// attempts is how often a job is tried. River waits 1 s and then 16 s between them.
	attempts = 3
	// jobTimeout only stops a job that hangs. A dead process's jobs are rescued in seconds, by upkeep.
	jobTimeout = 2 * time.Hour
	// softStop is how long jobs get to finish at shutdown, before they go back in the queue.
	softStop = 2 * time.Second
)

// Workers is the workers of one process.
type Workers struct {
	client *river.Client[pgx.Tx]
	stop   context.CancelFunc
	upkeep sync.WaitGroup
}

// Start begins taking jobs.
func Start(ctx context.Context, a *app.App) (*Workers, error) {
	workers := river.NewWorkers()
	add(workers, a.Catalog.WorkImport, a.Catalog.AbandonImport)
	add(workers, a.Studies.Plan, func(ctx context.Context, job study.PlanJob, cause error) error {
		return a.Studies.FailRun(ctx, job.Round, nil, cause)
	})
	add(workers, a.Studies.CodeBatch, func(ctx context.Context, job study.BatchJob, cause error) error {
		return a.Studies.FailRun(ctx, job.Round, job.Terms, cause)
	})

	client, err := river.NewClient(riverpgxv5.New(a.DB.Pool), &river.Config{
		ID:      a.DB.Process,
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: 4},
			// One more than the cores, since a batch also waits for Postgres.
			study.CodingQueue: {MaxWorkers: runtime.GOMAXPROCS(0) + 1},
		},
		FetchCooldown:   10 * time.Millisecond,
		JobTimeout:      jobTimeout,
		SoftStopTimeout: softStop,
		Logger:          slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return nil, fmt.Errorf("set up workers: %w", err)
	}
	w := &Workers{client: client}
	ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := client.Start(ctx); err != nil {
		w.stop()
		return nil, fmt.Errorf("start workers: %w", err)
	}
	w.upkeep.Go(func() { upkeep(ctx, a.DB) })
	return w, nil
}

// Stop returns once each job in hand has finished or gone back in the queue.
func (w *Workers) Stop() error {
	err := w.client.Stop(context.Background())
	w.stop()
	w.upkeep.Wait()
	return err
}

// add registers a kind of job. abandon tells the user when it will not be tried again.
func add[T river.JobArgs](workers *river.Workers, work func(context.Context, T) error, abandon func(context.Context, T, error) error) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[T]) error {
		err := guard(func() error { return work(ctx, job.Args) })
		switch {
		case err == nil || ctx.Err() != nil:
			return err
		case fault.From(err) != nil:
			// It would only happen again, and its text must stay out of the log.
			return abandon(ctx, job.Args, err)
		}
		slog.Error("job failed", "kind", job.Kind, "job", job.ID, "attempt", job.Attempt, "error", err)
		if len(job.Errors)+1 < attempts {
			return err
		}
		if err := abandon(ctx, job.Args, err); err != nil {
			return err
		}
		return river.JobCancel(err)
	}))
}

// guard turns a panic into an error, so that its job is abandoned like any other that keeps failing.
func guard(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return work()
}
