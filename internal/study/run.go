package study

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/store"
)

// The states of a run.
const (
	RunRunning   = "running"
	RunPaused    = "paused"
	RunCancelled = "cancelled"
	RunFailed    = "failed"
	RunDone      = "done"
)

// Round identifies one start of a run. Jobs of an earlier round do nothing.
type Round struct {
	Run    int64 `json:"run"`
	Number int32 `json:"round"`
}

// PlanJob pins a run's engine and splits its terms into batches.
type PlanJob struct{ Round }

// Kind names the job in the queue.
func (PlanJob) Kind() string { return "plan_run" }

// StartRun codes the terms that the current engine has not yet seen, or
// resumes a run that stopped, with the engine that it began with.
func (s *Service) StartRun(ctx context.Context, by account.User, id int64) error {
	return s.Edit(ctx, by, account.Lead, id, func(tx *store.Tx, d Dataset) error { return startRun(ctx, tx, by, d) })
}

func startRun(ctx context.Context, tx *store.Tx, by account.User, d Dataset) error {
	run, err := tx.LatestRun(ctx, d.ID)
	kind := "resume-run"
	// What made a run fail may be its engine, so a failed run is not resumed but replaced.
	if store.Missing(err) || err == nil && (run.State == RunDone || run.State == RunFailed) {
		kind = "start-run"
		run, err = tx.AddRun(ctx, d.ID)
	} else if err == nil {
		run, err = tx.ResumeRun(ctx, run.ID)
	}
	if err != nil {
		return err
	}
	return planRun(ctx, tx, by, d, kind, run)
}

// RunAfresh starts a new run for a dataset that the caller holds, and ends any other.
func RunAfresh(ctx context.Context, tx *store.Tx, by account.User, d Dataset) error {
	old, err := tx.LatestRun(ctx, d.ID)
	if err != nil {
		return err
	}
	return replaceRun(ctx, tx, by, d, old)
}

// replaceRun starts a new run in place of one whose engine is no longer wanted.
func replaceRun(ctx context.Context, tx *store.Tx, by account.User, d Dataset, old store.Run) error {
	if _, err := tx.EndRun(ctx, old.ID, RunCancelled, ""); err != nil {
		return err
	}
	run, err := tx.AddRun(ctx, d.ID)
	if err != nil {
		return err
	}
	return planRun(ctx, tx, by, d, "start-run", run)
}

func planRun(ctx context.Context, tx *store.Tx, by account.User, d Dataset, kind string, run store.Run) error {
	if err := tx.Enqueue(ctx, PlanJob{Round{run.ID, run.Round}}); err != nil {
		return err
	}
	return logRun(ctx, tx, by.Actor, d, kind, run.ID)
}

func logRun(ctx context.Context, tx *store.Tx, by store.Actor, d Dataset, kind string, run int64) error {
	change := d.Change(kind)
	change.Detail = map[string]any{"run": run}
	_, err := tx.Log(ctx, by, change)
	return err
}

// CancelRun stops a dataset's run. What it has coded stays.
func (s *Service) CancelRun(ctx context.Context, by account.User, id int64) error {
	return s.Edit(ctx, by, account.Lead, id, func(tx *store.Tx, d Dataset) error {
		run, err := tx.LatestRun(ctx, id)
		if err != nil {
			return err
		}
		if ended, err := tx.EndRun(ctx, run.ID, RunCancelled, ""); err != nil || ended == 0 {
			return err
		}
		return logRun(ctx, tx, by.Actor, d, "cancel-run", run.ID)
	})
}

// AwaitRun reports a dataset's run until it ends. Any end but done is a fault.
func (s *Service) AwaitRun(ctx context.Context, d Dataset, report func(store.Run)) error {
	if err := s.CheckRun(ctx, d); err != nil {
		return err
	}
	tick := time.NewTicker(25 * time.Millisecond)
	defer tick.Stop()
	for {
		run, err := s.DB.LatestRun(ctx, d.ID)
		if err != nil {
			return err
		}
		report(run)
		if run.State == RunDone {
			return nil
		} else if run.State != RunRunning {
			return fault.Conflict("Coding stopped (%s) after %d of %d terms. %s", run.State, run.Done, run.Total, run.Message)
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// current returns a round's run, and whether that round is still going.
func current(ctx context.Context, q *store.Queries, round Round) (store.Run, bool, error) {
	run, err := q.Run(ctx, round.Run)
	return run, err == nil && run.State == RunRunning && run.Round == round.Number, err
}

// inRound calls do with the run's study held, unless the round has ended meanwhile.
func (s *Service) inRound(ctx context.Context, round Round, do func(*store.Tx, Dataset, store.Run) error) error {
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		run, going, err := current(ctx, tx.Queries, round)
		if !going {
			return err
		}
		d, err := hold(ctx, tx, anyone, run.DatasetID)
		if err != nil {
			return err
		}
		if run, going, err = current(ctx, tx.Queries, round); !going {
			return err
		}
		return do(tx, d, run)
	})
}

// Plan does a PlanJob.
func (s *Service) Plan(ctx context.Context, job PlanJob) error {
	run, going, err := current(ctx, s.DB.Queries, job.Round)
	if !going {
		return err
	}
	snapshot, err := s.pin(ctx, run)
	if err != nil {
		return err
	}
	return s.inRound(ctx, job.Round, func(tx *store.Tx, d Dataset, run store.Run) error {
		if len(run.Batches) > 0 {
			return nil // the job has run before
		}
		if err := tx.DropModelAsks(ctx, run.ID); err != nil {
			return err
		}
		ids, err := tx.UncodedTerms(ctx, d.ID, snapshot)
		if err != nil {
			return err
		}
		plan := store.PlanRunParams{ID: run.ID, SnapshotID: snapshot, Terms: int32(len(ids)), Batches: []int32{}}
		var jobs []river.JobArgs
		for _, j := range batchJobs(job.Round, ids) {
			plan.Batches, jobs = append(plan.Batches, j.batches()...), append(jobs, j)
		}
		if err := tx.PlanRun(ctx, plan); err != nil {
			return err
		}
		return tx.Enqueue(ctx, jobs...)
	})
}

// pin returns the run's snapshot, taking the calibrated or else the present one if it has none yet.
func (s *Service) pin(ctx context.Context, run store.Run) (int64, error) {
	if run.SnapshotID != nil {
		return *run.SnapshotID, nil
	}
	d, err := oneDataset(ctx, s.DB.Queries, anyone, run.DatasetID)
	if err != nil {
		return 0, err
	}
	if d.SnapshotID != nil {
		pinned, err := s.DB.Snapshot(ctx, *d.SnapshotID)
		if err != nil {
			return 0, err
		}
		return pinned.ID, CheckRelease(pinned)
	}
	return s.NewestSnapshot(ctx, d)
}

// NewestSnapshot pins the engine that would code a dataset now, were it not calibrated.
func (s *Service) NewestSnapshot(ctx context.Context, d Dataset) (int64, error) {
	snapshot, err := s.Catalog.SnapshotFor(ctx, d.Dictionary, d.Dataset)
	if err != nil {
		return 0, err
	}
	m, err := s.Method(ctx, d.Study)
	if err != nil || m.languageModel() == "" {
		return snapshot.ID, err
	}
	return s.DB.SnapshotWithModel(ctx, m.languageModel(), snapshot.ID)
}

// FailRun ends a run whose job will not be tried again, and marks that job's terms.
func (s *Service) FailRun(ctx context.Context, round Round, terms []int64, cause error) error {
	message := fault.Message(cause, "Rubric failed, and its log says why.")
	return s.inRound(ctx, round, func(tx *store.Tx, d Dataset, run store.Run) error {
		if _, err := tx.EndRun(ctx, run.ID, RunFailed, message); err != nil {
			return err
		}
		return tx.FailTerms(ctx, d.StudyID, store.Machine, terms)
	})
}
