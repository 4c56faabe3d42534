// Package apptest gives a test a whole Rubric, on a database of its own.
package apptest

import (
	"os"
	"path/filepath"
	"testing"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/dataset"
	"rubric/internal/jobs"
	"rubric/internal/policy"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/testbed"
)

// Password is every test user's.
const Password = "correct horse battery"

// Rubric is an open app. Its methods fail the test instead of returning errors.
type Rubric struct {
	*app.App
	System account.User // the command line's user, who may do anything
	t      testing.TB
}

// New opens a Rubric that codes lexically, with its workers running.
func New(t testing.TB) *Rubric {
	r := Open(t, app.Config{DatabaseURL: testbed.Database(t)})
	r.StartWorkers()
	return r
}

// Open opens a Rubric with no workers. Opening another's Config gives a second process's view.
func Open(t testing.TB, config app.Config) *Rubric {
	t.Helper()
	a, err := app.Open(t.Context(), config)
	Check(t, err)
	t.Cleanup(func() { Check(t, a.Close()) })
	return &Rubric{a, account.SystemUser(), t}
}

// StartWorkers takes jobs until the test ends.
func (r *Rubric) StartWorkers() {
	r.t.Helper()
	workers, err := jobs.Start(r.t.Context(), r.App)
	Check(r.t, err)
	r.t.Cleanup(func() { Check(r.t, workers.Stop()) })
}

// Check stops the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns a call's value, and panics on its error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// File writes a file for the test to deliver.
func File(t testing.TB, name, content string) dataset.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return dataset.File{Name: name, Path: path}
}

// User creates an account that belongs to the given datasets' studies.
func (r *Rubric) User(name string, role account.Role, of ...study.Dataset) account.User {
	r.t.Helper()
	ctx := r.t.Context()
	user := Must(r.Accounts.Join(ctx, Must(r.Accounts.Invite(ctx, r.System, role)), name, Password))
	for _, d := range of {
		Check(r.t, r.Studies.SetMember(ctx, r.System, d.StudyID, user.ID, true))
	}
	return user
}

// Delivery describes a file as the command line would. ref is KIND[@VERSION].
func (r *Rubric) Delivery(name, ref string, file dataset.File) study.Delivery {
	r.t.Helper()
	ctx := r.t.Context()
	return study.Delivery{
		File: file, Study: name, Dictionary: Must(r.Catalog.Resolve(ctx, ref)), Mapping: Must(study.Look(ctx, file, "")).Mapping,
	}
}

// Code delivers CSV text to a study and waits until it is coded.
func (r *Rubric) Code(name, ref, csv string) study.Dataset {
	r.t.Helper()
	d, err := r.Studies.Deliver(r.t.Context(), r.System, r.Delivery(name, ref, File(r.t, "study.csv", csv)))
	Check(r.t, err)
	r.Await(d)
	return d
}

// Await waits until a dataset's run is done.
func (r *Rubric) Await(d study.Dataset) {
	r.t.Helper()
	Check(r.t, r.Studies.AwaitRun(r.t.Context(), d, func(store.Run) {}))
}

// Term returns a dataset's first term with a verbatim.
func (r *Rubric) Term(d study.Dataset, verbatim string) store.Term {
	r.t.Helper()
	var id int64
	const find = `SELECT id FROM terms WHERE dataset_id = $1 AND verbatim = $2 ORDER BY id LIMIT 1`
	if err := r.DB.Pool.QueryRow(r.t.Context(), find, d.ID, verbatim).Scan(&id); err != nil {
		r.t.Fatalf("term %q: %v", verbatim, err)
	}
	return Must(r.DB.Term(r.t.Context(), id))
}

// Count returns the number that a query selects.
func (r *Rubric) Count(query string, args ...any) (n int) {
	r.t.Helper()
	Check(r.t, r.DB.Pool.QueryRow(r.t.Context(), query, args...).Scan(&n))
	return n
}

// SetThreshold changes a dataset's entropy threshold.
func (r *Rubric) SetThreshold(d study.Dataset, bits float64) {
	r.t.Helper()
	Must(r.Policies.Apply(r.t.Context(), r.System, r.Scope(d), policy.Choice{By: policy.ByEntropy, Entropy: bits}, "a test"))
}
