package study_test

import (
	"testing"
	"time"

	"rubric/internal/align"
	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/llm/scripted"
	"rubric/internal/review"
	"rubric/internal/study"
	"rubric/internal/testbed"
)

// Each apptest.Open stands for a process: it shares nothing with the others but Postgres.

func deliverEvents(t *testing.T, r *apptest.Rubric, name string, terms int, method string) study.Dataset {
	t.Helper()
	in := r.Delivery(name, "meddra", apptest.File(t, "ae.csv", strangeEvents(terms)))
	in.Method = apptest.Must(r.Studies.Choose(t.Context(), r.System, method, nil))
	return apptest.Must(r.Studies.Deliver(t.Context(), r.System, in))
}

func TestSeveralProcessesCodeEachTermOnce(t *testing.T) {
	t.Parallel()
	const terms = 60
	script := saysHeadache
	script.Delay = 50 * time.Millisecond
	server := scripted.Start(t, script)
	config := app.Config{DatabaseURL: testbed.Database(t), LanguageModel: server.Config()}
	config.LanguageModel.InFlight = 4
	front := apptest.Open(t, config) // takes deliveries, and no jobs
	for range 3 {
		apptest.Open(t, config).StartWorkers()
	}
	local, advised := deliverEvents(t, front, "Local", 1500, align.Local), deliverEvents(t, front, "Advised", terms, align.Full)
	front.Await(local)
	front.Await(advised)

	if n := front.Count(`SELECT count(*) FROM terms t WHERE state = 'deferred'
		AND (SELECT count(*) FROM predictions p WHERE p.term_id = t.id) = 1
		AND (SELECT count(*) FROM events e WHERE e.term_id = t.id) = 1`); n != 1500+terms || len(server.Calls()) != 4*terms {
		t.Errorf("%d terms were coded exactly once, with %d calls", n, len(server.Calls()))
	}
	if n := front.Count("SELECT count(DISTINCT attempted_by[1]) FROM river_job WHERE kind = 'advise_term'"); n < 2 {
		t.Errorf("only %d process took part", n)
	}
}

func TestASynonymApprovedInOneProcessIsUsedByAnother(t *testing.T) {
	t.Parallel()
	worker := apptest.New(t)
	front, ctx := apptest.Open(t, worker.Config), t.Context()
	before := front.Code("Before", "meddra", twoEvents) // the worker now has an engine in memory
	code := front.Term(before, "headache").Codes[0]
	if state := front.Term(before, "Kopfweh").State; state != study.Deferred {
		t.Fatalf("without the synonym it is %s", state)
	}
	list := apptest.File(t, "synonyms.csv", "verbatim,code\nKopfweh,"+code+"\n")
	apptest.Must(front.Review.ImportSynonyms(ctx, front.System, review.SynonymList{Dictionary: before.Dictionary}, list))
	if term := front.Term(front.Code("After", "meddra", twoEvents), "Kopfweh"); term.State != study.Auto || term.Codes[0] != code {
		t.Errorf("with it: %+v", term)
	}
}

func TestALargeRunDoesNotStarveASmallOne(t *testing.T) {
	t.Parallel()
	for method, c := range map[string]struct{ terms, ahead int }{align.Local: {5000, 2500}, align.Full: {250, 60}} {
		t.Run(method, func(t *testing.T) {
			config := scripted.Start(t, saysHeadache).Config()
			config.InFlight = 2
			r, ctx := apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t), LanguageModel: config}), t.Context()
			// All the large run's work is queued before any of the small one's.
			var datasets []study.Dataset
			for name, terms := range []int{c.terms, 3} {
				d := deliverEvents(t, r, string(rune('A'+name)), terms, method)
				run := apptest.Must(r.DB.LatestRun(ctx, d.ID))
				apptest.Check(t, r.Studies.Plan(ctx, study.PlanJob{Round: study.Round{Run: run.ID, Number: run.Round}}))
				if method == align.Full {
					var batch study.BatchJob
					apptest.Check(t, r.DB.Pool.QueryRow(ctx, "SELECT args FROM river_job WHERE kind = 'code_batch' ORDER BY id DESC LIMIT 1").Scan(&batch))
					apptest.Check(t, r.Studies.CodeBatch(ctx, batch))
				}
				datasets = append(datasets, d)
			}
			apptest.Must(r.DB.Pool.Exec(ctx, "DELETE FROM river_job WHERE kind = 'plan_run'"))
			r.StartWorkers()
			r.Await(datasets[1])
			// By the order of starting, which the number of cores does not change.
			ahead := r.Count(`SELECT coalesce(sum(CASE kind WHEN 'advise_term' THEN 1 ELSE jsonb_array_length(args->'terms') END), 0)
				FROM river_job WHERE kind = $1 AND (args->>'run')::bigint = 1 AND attempted_at < (
					SELECT max(attempted_at) FROM river_job WHERE kind = $1 AND (args->>'run')::bigint = 2)`,
				map[string]string{align.Local: "code_batch", align.Full: "advise_term"}[method])
			if ahead > c.ahead {
				t.Errorf("%d of the large run's %d terms went first", ahead, c.terms)
			}
			apptest.Check(t, r.Studies.CancelRun(ctx, r.System, datasets[0].ID))
		})
	}
}
