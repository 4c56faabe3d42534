// Package jobs runs the River workers. Each is a thin call into a service.
package jobs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"rubric/internal/app"
	"rubric/internal/casenote"
	"rubric/internal/cores"
	"rubric/internal/monitor"
	"rubric/internal/review"
	"rubric/internal/study"
)

const (
	// keepFailed is how long a job that was given up stays on the System page.
	keepFailed = 31 * 24 * time.Hour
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
	add(workers, a.Exports.Work, a.Exports.Abandon)
	add(workers, a.Intake.Work, a.Intake.Abandon)
	add(workers, a.Policies.WorkTry, a.Policies.AbandonTry)
	add(workers, a.Catalog.WorkImport, a.Catalog.AbandonImport)
	add(workers, a.Notes.Read, func(ctx context.Context, job casenote.ReadJob, cause error) error {
		return a.Studies.FailRun(ctx, job.Round, nil, cause)
	})
	add(workers, a.Notes.Plan, func(ctx context.Context, job study.PlanJob, cause error) error {
		return a.Studies.FailRun(ctx, job.Round, nil, cause)
	})
	add(workers, a.Studies.CodeBatch, func(ctx context.Context, job study.BatchJob, cause error) error {
		return a.Studies.FailRun(ctx, job.Round, job.Terms, cause)
	})
	add(workers, a.Studies.AdviseTerm, func(ctx context.Context, job study.AdviceJob, cause error) error {
		return a.Studies.FailRun(ctx, job.Round, []int64{job.Term}, cause)
	})
	add(workers, gently(a.Review.Relearn), unnoticed)
	add(workers, a.Review.Rerank, unnoticed)
	add(workers, a.Review.Refit, unnoticed)

	inHand := &hand{}
	client, err := river.NewClient(riverpgxv5.New(a.DB.Pool), &river.Config{
		ID:      a.DB.Process,
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			river.QueueDefault:   {MaxWorkers: 4},
			review.LearningQueue: {MaxWorkers: 1},
			review.RerankQueue:   {MaxWorkers: 1},
			// One more than the cores, since a batch also waits for Postgres.
			study.CodingQueue: {MaxWorkers: cores.Count + 1},
		},
		FetchCooldown:   10 * time.Millisecond,
		JobTimeout:      jobTimeout,
		SoftStopTimeout: softStop,
		Logger:          monitor.Warnings(),
		Middleware:      []rivertype.Middleware{inHand},

		CancelledJobRetentionPeriod: keepFailed,
		DiscardedJobRetentionPeriod: keepFailed,
	})
	if err != nil {
		return nil, fmt.Errorf("set up workers: %w", err)
	}
	if models := a.Studies.Models; models.Check() == nil {
		// Half as many again as the calls in flight, so that none waits while a term is with Postgres.
		if err := client.Queues().Add(study.AdviceQueue, river.QueueConfig{MaxWorkers: models.InFlight*3/2 + 1}); err != nil {
			return nil, fmt.Errorf("set up workers: %w", err)
		}
	}
	w := &Workers{client: client}
	ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := client.Start(ctx); err != nil {
		w.stop()
		return nil, fmt.Errorf("start workers: %w", err)
	}
	w.upkeep.Go(func() { upkeep(ctx, a.DB, inHand) })
	w.upkeep.Go(func() { tend(ctx, a.Review) })
	return w, nil
}

// Stop returns once each job in hand has finished or gone back in the queue.
func (w *Workers) Stop() error {
	err := w.client.Stop(context.Background())
	w.stop()
	w.upkeep.Wait()
	return err
}

// gently rests after a job for three times as long as it took, up to five seconds.
// Each decision makes every dataset due for relearning, which would otherwise
// take the processor from the coders who cause it.
func gently[T any](work func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, job T) error {
		start := time.Now()
		err := work(ctx, job)
		select {
		case <-time.After(min(3*time.Since(start), 5*time.Second)):
		case <-ctx.Done():
		}
		return err
	}
}
