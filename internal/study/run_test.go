package study_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/align"
	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/study"
	"rubric/internal/testbed"
)

// manyEvents is a file of distinct terms that take three batches.
func manyEvents() string {
	csv := "AETERM\n"
	for i := range 600 {
		csv += fmt.Sprintf("%s day %d\n", []string{"headache", "nausea and rash", "dizzy"}[i%3], i)
	}
	return csv
}

// idle delivers manyEvents where no worker runs, and plans the run.
func idle(t *testing.T) (*apptest.Rubric, study.Dataset, study.BatchJob) {
	r, ctx := apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t)}), t.Context()
	d := apptest.Must(r.Studies.Deliver(ctx, r.System, r.Delivery("S", "meddra", apptest.File(t, "ae.csv", manyEvents()))))
	run := apptest.Must(r.DB.LatestRun(ctx, d.ID))
	apptest.Check(t, r.Studies.Plan(ctx, study.PlanJob{Round: study.Round{Run: run.ID, Number: run.Round}}))
	var first study.BatchJob
	apptest.Check(t, r.DB.Pool.QueryRow(ctx, "SELECT args FROM river_job WHERE kind = 'code_batch' ORDER BY id LIMIT 1").Scan(&first))
	return r, d, first
}

func TestACancelledRunResumesToTheSameResult(t *testing.T) {
	t.Parallel()
	r, d, first := idle(t)
	ctx := t.Context()
	for range 2 { // a job may run twice
		apptest.Check(t, r.Studies.CodeBatch(ctx, first))
	}
	apptest.Check(t, r.Studies.CancelRun(ctx, r.System, d.ID))
	p := apptest.Must(r.Studies.Progress(ctx, r.System, d.ID))
	if p.Run.State != study.RunCancelled || int(p.Run.Done) != len(first.Terms) || int(p.Tally[study.Pending].Terms) != 600-len(first.Terms) {
		t.Fatalf("after cancelling: %+v, %+v", p.Run, p.Tally)
	}

	apptest.Check(t, r.Studies.StartRun(ctx, r.System, d.ID))
	r.StartWorkers()
	r.Await(d)
	if run := apptest.Must(r.DB.LatestRun(ctx, d.ID)); run.ID != p.Run.ID || run.Done != 600 || run.Total != 600 {
		t.Errorf("after resuming: %+v", run)
	}
	if n := r.Count("SELECT count(*) FROM predictions"); n != 600 {
		t.Errorf("600 terms have %d predictions", n)
	}
	if diff := cmp.Diff(r.Export(r.Code("Unbroken", "meddra", manyEvents())), r.Export(d)); diff != "" {
		t.Error(diff)
	}
}

func TestTheJobsOfADeadProcessAreTakenUp(t *testing.T) {
	t.Parallel()
	r, d, _ := idle(t)
	apptest.Must(r.DB.Pool.Exec(t.Context(), "UPDATE river_job SET state = 'running', attempted_at = now(), attempted_by = '{rubric-gone}'"))
	r.StartWorkers()
	r.Await(d)
	if n := r.Count("SELECT count(*) FROM terms WHERE state = 'pending'"); n != 0 {
		t.Errorf("%d terms were not coded", n)
	}
}

func TestATermIsCodedTheSameAloneAndAmongOthers(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	alone := r.Export(r.Code("Alone", "meddra", "AETERM\nhedache at night\n"))
	among := r.Export(r.Code("Among", "meddra", manyEvents()+"hedache at night\n"))
	if diff := cmp.Diff(alone[0], among[600]); diff != "" {
		t.Error(diff)
	}
}

func TestAnEndlessVerbatimIsKeptAndDeferred(t *testing.T) {
	t.Parallel()
	r, verbatim := apptest.New(t), strings.Repeat("headache ", 20000)+"x"
	row := r.Export(r.Code("S", "meddra", "AETERM\n"+verbatim+"\n"))[0]
	if row["AETERM"] != verbatim || row["rubric_state"] != study.Deferred {
		t.Errorf("%d bytes came back, %s", len(row["AETERM"]), row["rubric_state"])
	}
}

func TestAJobOfSeveralBatchesStoresOnlyThoseThatAreOpen(t *testing.T) {
	t.Parallel()
	const terms = 4000
	r, ctx := apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t)}), t.Context()
	d := deliverEvents(t, r, "S", terms, align.Local)
	run := apptest.Must(r.DB.LatestRun(ctx, d.ID))
	apptest.Check(t, r.Studies.Plan(ctx, study.PlanJob{Round: study.Round{Run: run.ID, Number: run.Round}}))
	var longest study.BatchJob
	const query = "SELECT args FROM river_job WHERE kind = 'code_batch' ORDER BY jsonb_array_length(args->'terms') DESC LIMIT 1"
	if apptest.Check(t, r.DB.Pool.QueryRow(ctx, query).Scan(&longest)); len(longest.Terms) <= 250 {
		t.Fatalf("the longest job has %d terms", len(longest.Terms))
	}
	longest.Terms = longest.Terms[:250] // as if it had died after its first batch
	apptest.Check(t, r.Studies.CodeBatch(ctx, longest))
	r.StartWorkers()
	r.Await(d)
	if all, once := r.Count("SELECT count(*) FROM predictions"), r.Count("SELECT count(DISTINCT term_id) FROM predictions"); all != terms || once != terms {
		t.Errorf("%d predictions for %d terms", all, once)
	}
}
