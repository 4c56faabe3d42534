package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/testbed"
)

// breakPredictions makes storing a prediction fail with an SQLSTATE, until the trigger is dropped.
const breakPredictions = `
CREATE FUNCTION break() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'broken for the test' USING ERRCODE = '%s'; END $$;
CREATE TRIGGER break BEFORE INSERT ON predictions EXECUTE FUNCTION break()`

// hurry has jobs that wait for another try run now, until done says that it is enough.
func (s *site) hurry(done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("the jobs never got there")
		}
		apptest.Must(s.DB.Pool.Exec(s.t.Context(), `UPDATE river_job SET state = 'available', scheduled_at = now()
			WHERE state IN ('retryable', 'scheduled') OR state = 'available' AND scheduled_at > now()`))
	}
}

func brokenSite(t *testing.T, sqlstate string) (*site, study.Dataset) {
	s := newSite(t)
	apptest.Must(s.DB.Pool.Exec(t.Context(), fmt.Sprintf(breakPredictions, sqlstate)))
	return s, apptest.Must(s.Studies.Deliver(t.Context(), s.System, s.Delivery("Trial", "atc", apptest.File(t, "cm.csv", "CMTRT\nparacetamol\n"))))
}

func TestAFailedJobIsShownAndCanBeRetried(t *testing.T) {
	t.Parallel()
	s, d := brokenSite(t, "XX000")
	var failed []store.FailedJob
	s.hurry(func() bool {
		failed = apptest.Must(s.DB.FailedJobs(t.Context(), 0, 1))
		return len(failed) > 0
	})
	s.User("admin", account.Admin)
	admin := s.visit("admin")
	if _, body := admin.get("/system"); !strings.Contains(body, "broken for the test") || !strings.Contains(body, "after 3 attempts") {
		t.Fatalf("the page shows:\n%s", body)
	}
	apptest.Must(s.DB.Pool.Exec(t.Context(), `DROP TRIGGER break ON predictions`))
	if status, body := admin.post(fmt.Sprintf("/jobs/%d/retry", failed[0].ID), nil); status != http.StatusOK || strings.Contains(body, "broken for the test") {
		t.Fatalf("the retry gave %d:\n%s", status, body)
	}
	if s.Await(d); s.Term(d, "paracetamol").State != study.Auto {
		t.Error("the retry did not code the term")
	}
}

func TestAFullDiskCostsAJobNoAttempt(t *testing.T) {
	t.Parallel()
	s, d := brokenSite(t, "53100")
	s.hurry(func() bool {
		return s.Count(`SELECT count(*) FROM river_job WHERE (metadata ->> 'snoozes')::int > 3`) > 0
	})
	apptest.Must(s.DB.Pool.Exec(t.Context(), `DROP TRIGGER break ON predictions`))
	s.hurry(func() bool { return s.Term(d, "paracetamol").State == study.Auto })
}

func TestOnlyReadinessNeedsTheDatabase(t *testing.T) {
	t.Parallel()
	s := serveSite(t, apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t)}), Config{})
	probe := func() string {
		alive, _ := s.visit("").get("/healthz")
		ready, _ := s.visit("").get("/readyz")
		return fmt.Sprint(alive, ready)
	}
	up := probe()
	s.DB.Close()
	if down := probe(); up != "200 200" || down != "200 503" {
		t.Errorf("the probes gave %s with the database and %s without", up, down)
	}
}
