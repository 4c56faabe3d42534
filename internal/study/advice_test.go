package study_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/llm/scripted"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Local coding accepts the first of these and defers the second.
const twoEvents = "USUBJID,AETERM,COMMENT\nSUBJ-0042,headache,lives at 9 Elm Road\nSUBJ-0043,Kopfweh,\n"

// callPrice is the scripted server's: 100 tokens in and 10 out.
const callPrice = 0.000021

var saysHeadache = scripted.Script{Names: []string{"headache"}, Weight: scripted.Prefer("<"), Fits: func(entry string) bool { return strings.Fields(entry)[1] == "headache" }}

func strangeEvents(n int) string {
	csv := "AETERM\n"
	for i := range n {
		csv += fmt.Sprintf("Kopfweh %d\n", i)
	}
	return csv
}

func predictionOf(t *testing.T, r *apptest.Rubric, term store.Term) (p align.Prediction) {
	t.Helper()
	apptest.Check(t, json.Unmarshal(apptest.Must(r.DB.Prediction(t.Context(), *term.PredictionID)).Body, &p))
	return p
}

func awaitPause(t *testing.T, r *apptest.Rubric, d study.Dataset, reason string) {
	t.Helper()
	err := r.Studies.AwaitRun(t.Context(), d, func(store.Run) {})
	if run := apptest.Must(r.DB.LatestRun(t.Context(), d.ID)); run.State != study.RunPaused || !strings.Contains(fmt.Sprint(err), reason) {
		t.Fatalf("the run is %s: %v", run.State, err)
	}
}

func TestEachMethodSendsOnlyWhatItSays(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	script := saysHeadache
	script.Fault = func(http.ResponseWriter, scripted.Call) bool { calls.Add(1); return false }
	server := scripted.Start(t, script)
	r := apptest.WithModel(t, server.Config())
	d := r.Code("S", "meddra", twoEvents)
	if calls.Load() != 0 || r.Term(d, "headache").State != study.Auto {
		t.Fatalf("local coding made %d calls", calls.Load())
	}
	sent := func() string { return string(apptest.Must(json.Marshal(server.Calls()))) }

	r.SetMethod(d, align.Cascade, apptest.NoCap)
	r.Await(d)
	advised := r.Term(d, "Kopfweh")
	if len(server.Calls()) != 4 || strings.Contains(sent(), `verbatim\":\"headache`) || r.Term(d, "headache").State != study.Auto {
		t.Errorf("cascade sent %s", sent())
	}
	if advised.State != study.Deferred || advised.Suggestion != r.Term(d, "headache").Suggestion || predictionOf(t, r, advised).Advice.Usage.Calls != 4 {
		t.Errorf("after cascade: %+v", advised)
	}

	r.SetMethod(d, align.Full, apptest.NoCap)
	r.Await(d)
	if len(server.Calls()) != 8 || strings.Contains(sent(), "SUBJ") || strings.Contains(sent(), "Elm") {
		t.Errorf("align sent %s", sent())
	}
	sure := r.Term(d, "headache")
	if sure.State != study.Deferred || !sure.Eligible || sure.Entropy > 0.01 {
		t.Errorf("an uncalibrated model's answer is only a suggestion: %+v", sure)
	}
	apptest.Must(r.DB.Pool.Exec(t.Context(), "UPDATE datasets SET threshold_model = $1", sure.LanguageModel))
	apptest.Must(r.DB.ApplyPolicy(t.Context(), store.Machine, []int64{sure.ID}))
	if state := r.Term(d, "headache").State; state != study.Auto {
		t.Errorf("under a threshold for that model it is %s", state)
	}

	runs := apptest.Must(r.Studies.Spending(t.Context(), d.Study))
	spent := apptest.Must(r.Studies.Method(t.Context(), d.Study)).Spent
	if len(runs) != 2 || runs[0].Calls != 4 || runs[0].TokensIn != 400 || math.Abs(spent-8*callPrice) > 1e-12 {
		t.Errorf("spent %v in %+v", spent, runs)
	}

	r.SetMethod(d, align.Local, apptest.NoCap)
	r.Await(d)
	if term := r.Term(d, "Kopfweh"); len(server.Calls()) != 8 || term.LanguageModel != "" || r.Count("SELECT count(*) FROM events WHERE kind = 'set-method'") != 3 {
		t.Errorf("back to local: %+v", term)
	}
}

func TestTheCapHoldsAcrossProcessesAndNothingIsPaidTwice(t *testing.T) {
	t.Parallel()
	const terms, limit = 30, 0.001
	script := saysHeadache
	script.Delay = 5 * time.Millisecond
	server := scripted.Start(t, script)
	r := apptest.WithModel(t, server.Config())
	apptest.Open(t, r.Config).StartWorkers()
	d := r.Code("S", "meddra", strangeEvents(terms))

	r.SetMethod(d, align.Cascade, limit)
	awaitPause(t, r, d, "spending cap")
	for r.Count("SELECT count(*) FROM river_job WHERE state IN ('available', 'running')") > 0 {
		time.Sleep(10 * time.Millisecond)
	}
	if paid := float64(len(server.Calls())) * callPrice; paid == 0 || paid > limit {
		t.Errorf("paid %v under a cap of %v", paid, limit)
	}
	paused := apptest.Must(r.DB.LatestRun(t.Context(), d.ID))

	r.SetMethod(d, align.Cascade, 1)
	r.Await(d)
	if run := apptest.Must(r.DB.LatestRun(t.Context(), d.ID)); run.ID != paused.ID || run.Done != terms || run.Total != terms {
		t.Errorf("after raising the cap: %+v", run)
	}
	again := r.Code("Again", "meddra", strangeEvents(terms))
	r.SetMethod(again, align.Cascade, 0)
	r.Await(again)
	if advised := r.Count("SELECT count(*) FROM terms WHERE language_model <> ''"); len(server.Calls()) != 4*terms || advised != 2*terms {
		t.Errorf("%d calls for %d advised terms", len(server.Calls()), advised)
	}
}

func TestExhaustedCreditPausesAndARefusalDefers(t *testing.T) {
	t.Parallel()
	server := scripted.Start(t, scripted.Script{Fault: func(w http.ResponseWriter, call scripted.Call) bool {
		return call.Stage == "verify" && scripted.Refuse(w, http.StatusTooManyRequests, "insufficient_quota", "")
	}})
	r := apptest.WithModel(t, server.Config())
	d := r.Code("S", "meddra", "AETERM\nheadache\n")
	r.SetMethod(d, align.Full, apptest.NoCap)
	awaitPause(t, r, d, "run out of credit")
	if spent := apptest.Must(r.Studies.Method(t.Context(), d.Study)).Spent; math.Abs(spent-callPrice) > 1e-12 {
		t.Errorf("one answered call cost %v", spent)
	}
	if r.Count("SELECT count(*) FROM runs r, events e, snapshots s WHERE r::text || e::text || s::text LIKE $1", "%"+scripted.Key+"%") > 0 {
		t.Error("the key was stored")
	}

	server.Rewrite(scripted.Script{Fault: func(w http.ResponseWriter, call scripted.Call) bool {
		return scripted.Refuse(w, http.StatusBadRequest, "", "content_filter")
	}})
	apptest.Check(t, r.Studies.StartRun(t.Context(), r.System, d.ID))
	r.Await(d)
	term := r.Term(d, "headache")
	if reasons := strings.Join(predictionOf(t, r, term).Reasons(d.Threshold), " "); term.State != study.Deferred || term.Suggestion == "" || !strings.Contains(reasons, "content filter") {
		t.Errorf("%s: %+v", reasons, term)
	}
}

func TestOnlyALeadSwitchesAModelOnAndOnlyThatOneIsCalled(t *testing.T) {
	t.Parallel()
	agreed, other := scripted.Start(t, saysHeadache), scripted.Start(t, saysHeadache)
	r, ctx := apptest.WithModel(t, other.Config()), t.Context()
	d := r.Code("S", "meddra", twoEvents)
	config := r.Config
	config.LanguageModel = agreed.Config()
	before := apptest.Open(t, config)

	if _, err := before.Studies.Choose(ctx, r.User("cody", account.Coder, d), align.Full, nil); !fault.Is(err, fault.KindForbidden) {
		t.Errorf("a coder got %v", err)
	}
	outsider := r.User("lena", account.Lead)
	if err := before.Studies.SetMethod(ctx, outsider, d.StudyID, apptest.Must(before.Studies.Choose(ctx, outsider, align.Full, nil))); !fault.Is(err, fault.KindNotFound) {
		t.Errorf("another study's lead got %v", err)
	}
	before.SetMethod(d, align.Full, apptest.NoCap)
	awaitPause(t, before, d, "must choose the study's method again")
	if len(other.Calls()) > 0 {
		t.Error("text went to a server that no lead agreed to")
	}
}

func TestUnderALocalCalibrationTheModelOnlyAdvisesOnWhatIsDeferred(t *testing.T) {
	t.Parallel()
	server := scripted.Start(t, saysHeadache)
	r := apptest.WithModel(t, server.Config())
	d := r.Code("S", "meddra", twoEvents)
	pinned := *r.Term(d, "headache").SnapshotID
	apptest.Must(r.DB.Pool.Exec(t.Context(), "UPDATE datasets SET snapshot_id = $1", pinned))
	r.SetMethod(d, align.Full, apptest.NoCap)
	r.Await(d)
	if sure, advised := r.Term(d, "headache"), r.Term(d, "Kopfweh"); sure.State != study.Auto || *sure.SnapshotID != pinned || advised.LanguageModel == "" || advised.State != study.Deferred {
		t.Errorf("%+v\n%+v", sure, advised)
	}
}

func TestAServersEmbeddingsAddCandidatesAndArePaidOnce(t *testing.T) {
	t.Parallel()
	server := scripted.Start(t, scripted.Script{})
	config := server.Config()
	config.EmbeddingModel, config.Dimensions = "text-embedding-3-large", 1536
	r := apptest.WithModel(t, config)
	for _, name := range []string{"First", "Second"} {
		d := r.Code(name, "meddra", "AETERM\nmigraine\nnausea\n")
		r.SetMethod(d, align.Full, apptest.NoCap)
		r.Await(d)
		if p := predictionOf(t, r, r.Term(d, "migraine")); !strings.Contains(fmt.Sprint(p.Advice.Checks), string(align.SourceModelDense)) {
			t.Errorf("checked %+v", p.Advice.Checks)
		}
	}
	embedded := 0
	for _, call := range server.Calls() {
		embedded += len(call.Input)
	}
	// Besides the dictionary: the connection test, and two terms.
	if names := r.Count("SELECT count(*) FROM embeddings"); names == 0 || embedded != names+3 {
		t.Errorf("%d texts were sent for %d names", embedded, names)
	}
}
