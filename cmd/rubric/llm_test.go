package main

import (
	"encoding/json"
	"strings"
	"testing"

	"rubric/internal/align"
	"rubric/internal/apptest"
	"rubric/internal/evaluate"
	"rubric/internal/llm/scripted"
)

func TestTheCommandLineCallsAModelOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	c := newTerminal(t)
	file := apptest.File(t, "cm.csv", "CMTRT\nwarfarin\nxqzzy\n").Path
	if _, err := c.try("code", file, "--dict", "atc", "--out", file+".csv", "--method", "cascade"); err == nil || !strings.Contains(err.Error(), "RUBRIC_LLM_BASE_URL") {
		t.Errorf("with no model: %v", err)
	}
	server := scripted.Start(t, scripted.Script{Codes: []string{"N02BE01"}, Weight: scripted.Prefer("N02BE01")})
	c.config.LanguageModel = server.Config()
	if out := c.must("llm", "test"); !strings.Contains(out, "top 20") || strings.Contains(out, scripted.Key) {
		t.Error(out)
	}
	if c.code(file, "--dict", "atc"); len(server.Calls()) > 0 {
		t.Fatal("the default method called the model")
	}
	if _, err := c.try("code", file, "--dict", "atc", "--out", file+".csv", "--method", "cascade", "--cap", "0"); err == nil || !strings.Contains(err.Error(), "spending cap") {
		t.Errorf("with nothing to spend: %v", err)
	}
	rows := apptest.Rows(t, c.code(file, "--dict", "atc", "--method", "cascade", "--cap", "1"))
	if rows[0]["rubric_state"] != "auto" || rows[1]["rubric_state"] != "deferred" || rows[1]["rubric_suggestion"] != "N02BE01" || len(server.Calls()) != 4 {
		t.Errorf("%d calls gave %v", len(server.Calls()), rows)
	}
}

// The script always answers paracetamol, so the figures test the counting and not a model.
func TestEvalRunsTheModelsMethodsAndBaselines(t *testing.T) {
	t.Parallel()
	c := newTerminal(t)
	server := scripted.Start(t, scripted.Script{
		Codes: []string{"N02BE01"}, Weight: scripted.Prefer("N02BE01"), Fits: func(entry string) bool { return strings.HasPrefix(entry, "N02BE01") },
	})
	c.config.LanguageModel = server.Config()
	c.config.LanguageModel.EmbeddingModel = "scripted"
	file := apptest.File(t, "gold.csv", "verbatim,gold\nxqzzy,N02BE01\nwarfarin,B01AA03\n").Path
	eval := func(args ...string) (r evaluate.ModelReport) {
		apptest.Check(t, json.Unmarshal([]byte(c.must(append([]string{"eval", file, "--dict", "atc", "--json", "--method"}, args...)...)), &r))
		return r
	}
	for _, baseline := range align.Baselines {
		r := eval(baseline)
		call := server.Calls()[len(server.Calls())-1]
		if r.Accuracy != 0.5 || r.Usage.Calls != 2 || r.AutoAccepted != 0 ||
			strings.Contains(call.Material, " < ") != strings.HasPrefix(baseline, "rag") ||
			strings.Contains(call.Messages[0].Content, "step by step") != strings.HasSuffix(baseline, "cot") {
			t.Errorf("%s gave %+v after asking %+v", baseline, r, call.Messages)
		}
	}
	if r := eval("cascade"); r.Sent != 1 || r.Accuracy != 1 {
		t.Errorf("cascade gave %+v", r)
	}
	r := eval("align", "--repeats", "3")
	if model := r.Sources[0]; r.Sent != 2 || len(r.Spread) != 5 || model.Source != align.SourceModel || model.Found != 1 || model.Pruned != 0 || model.Overlap != 1 {
		t.Errorf("align gave %+v", r)
	}
	calls := server.Calls()
	if seed := calls[len(calls)-1].Seed; seed == nil || *seed != 3 {
		t.Error("the repeats were not sampled afresh")
	}
	out := c.must("eval", file, "--dict", "atc", "--method", "align", "--repeats", "3")
	if len(server.Calls()) != len(calls) || !strings.Contains(out, "Mean ± SD") || !strings.Contains(out, "Overlap with llm") {
		t.Errorf("%d more calls printed:\n%s", len(server.Calls())-len(calls), out)
	}
}
