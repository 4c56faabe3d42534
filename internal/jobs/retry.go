package jobs

import (
	"context"
	"encoding/json"
	"errors"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/casenote"
	"rubric/internal/catalog"
	"rubric/internal/export"
	"rubric/internal/fault"
	"rubric/internal/intake"
	"rubric/internal/policy"
	"rubric/internal/store"
	"rubric/internal/study"
)

const failuresShown = 50

type retry func(ctx context.Context, a *app.App, by account.User, args []byte) error

// retries says how each kind of job begins again. Giving a job up ended the
// work that it belonged to, so putting it back in the queue would do nothing.
var retries = map[string]retry{
	study.PlanJob{}.Kind():   with(retryRun),
	study.BatchJob{}.Kind():  with(retryRun),
	study.AdviceJob{}.Kind(): with(retryRun),
	export.Job{}.Kind(): with(func(ctx context.Context, a *app.App, by account.User, job export.Job) error {
		failed, err := a.Exports.Get(ctx, by, job.Export)
		if err == nil {
			_, err = a.Exports.Queue(ctx, by, failed.Request)
		}
		return err
	}),
	intake.Job{}.Kind(): with(func(ctx context.Context, a *app.App, _ account.User, job intake.Job) error {
		row, err := a.DB.Intake(ctx, job.Item)
		if err != nil {
			return store.Found(err, "upload any more")
		}
		return a.Intake.Start(ctx, intake.Ready, intake.Item{Intake: row})
	}),
	casenote.ReadJob{}.Kind(): with(retryRun),
	policy.TryJob{}.Kind(): with(func(ctx context.Context, a *app.App, _ account.User, job policy.TryJob) error {
		return a.DB.InTx(ctx, func(tx *store.Tx) error { return errors.Join(tx.FailLabelSet(ctx, job.Set, ""), tx.Enqueue(ctx, job)) })
	}),
	catalog.ImportJob{}.Kind(): with(func(ctx context.Context, a *app.App, by account.User, job catalog.ImportJob) error {
		return a.Catalog.RetryImport(ctx, by, job)
	}),
}

func with[T any](do func(context.Context, *app.App, account.User, T) error) retry {
	return func(ctx context.Context, a *app.App, by account.User, args []byte) error {
		var job T
		if err := json.Unmarshal(args, &job); err != nil {
			return err
		}
		return do(ctx, a, by, job)
	}
}

func retryRun(ctx context.Context, a *app.App, by account.User, round study.Round) error {
	failed, err := a.DB.Run(ctx, round.Run)
	if err != nil {
		return err
	}
	// Once a lead has started another run, that one has the job's terms.
	if latest, err := a.DB.LatestRun(ctx, failed.DatasetID); err != nil || latest.State != study.RunFailed {
		return err
	}
	return a.Studies.StartRun(ctx, by, failed.DatasetID)
}

// Failed lists the latest jobs that were given up, for an admin.
func Failed(ctx context.Context, a *app.App, by account.User) ([]store.FailedJob, error) {
	if err := by.Require(account.Admin); err != nil {
		return nil, err
	}
	return a.DB.FailedJobs(ctx, 0, failuresShown)
}

// Retry begins a failed job's work again, and takes the job off the list.
func Retry(ctx context.Context, a *app.App, by account.User, id int64) error {
	if err := by.Require(account.Admin); err != nil {
		return err
	}
	found, err := a.DB.FailedJobs(ctx, id, 1)
	if err != nil {
		return err
	}
	if len(found) == 0 || found[0].ID != id {
		return fault.NotFound("There is no such failed job.")
	}
	job := found[0]
	again, special := retries[job.Kind]
	if special {
		if err := again(ctx, a, by, job.Args); err != nil {
			return err
		}
	}
	return a.DB.InTx(ctx, func(tx *store.Tx) error {
		settle := tx.RequeueJob
		if special {
			settle = tx.MarkRetried
		}
		if err := settle(ctx, id); err != nil {
			return err
		}
		_, err := tx.Log(ctx, by.Actor, store.Change{Kind: "retry-job", Detail: map[string]any{"job": id, "kind": job.Kind}})
		return err
	})
}
