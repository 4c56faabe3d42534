package live

import (
	"encoding/json"
	"os"
	"strconv"
	"testing"

	"rubric/internal/align"
	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/evaluate"
	"rubric/internal/evaluate/gate"
	"rubric/internal/llm"
	"rubric/internal/llm/ledger"
	"rubric/internal/study"
	"rubric/internal/testbed"
)

func realModel(t *testing.T) llm.Config {
	model := os.Getenv("RUBRIC_TEST_LLM")
	if model == "" {
		t.Skip("run `make test-llm` to test with a real language model")
	}
	return serve(t, model)
}

func TestEveryStageRunsOnARealModel(t *testing.T) {
	r := apptest.WithModel(t, realModel(t))
	support := apptest.Must(r.Studies.Models.Test(t.Context()))
	if support.TopLogProbs == 0 || support.Bias == "" || !support.Schemas {
		t.Fatalf("llama.cpp has all of these: %+v", support)
	}
	d := r.Code("Live", "atc", "CMTRT,CMINDC\naspirin,headache\nTylenol 500mg,fever\nhydrocortisone,eczema\nwater pill,oedema\n")
	r.SetMethod(d, align.Full, apptest.NoCap)
	r.Await(d)

	scored := 0
	for _, verbatim := range []string{"aspirin", "Tylenol 500mg", "hydrocortisone", "water pill"} {
		term := r.Term(d, verbatim)
		var p align.Prediction
		must(t, json.Unmarshal(apptest.Must(r.DB.Prediction(t.Context(), *term.PredictionID)).Body, &p))
		t.Logf("%s: %s, %.2f bits\n%+v", verbatim, p.Suggestion(), p.Entropy, p.Advice)
		if term.State != study.Deferred || p.Advice == nil || p.Advice.Usage.In == 0 {
			t.Fatalf("%s is %s", verbatim, term.State)
		}
		if a := p.Advice; a.Scored && a.Usage.Calls == 4 && len(a.Checks) > 0 && a.LetterMass > 0 && p.Entropy > 0 {
			scored++
		}
	}
	if scored == 0 {
		t.Error("no term came through all the stages")
	}
}

// TestAccuracy prints the model's figures on evenly spaced rows of a labelled
// set, beside local coding's. With RUBRIC_DATA_DIR set, it resumes from the replies kept there.
func TestAccuracy(t *testing.T) {
	n, _ := strconv.Atoi(os.Getenv("RUBRIC_TEST_LLM_TERMS"))
	if n <= 0 {
		t.Skip("run `make test-llm TERMS=200` to measure accuracy")
	}
	ctx := t.Context()
	all := apptest.Must(evaluate.Read(ctx, dataset.File{Name: "atc-pbs.csv", Path: testbed.Shared(t, "data/labelled/atc-pbs.csv")}))
	var rows []evaluate.Row
	for i := range min(n, len(all)) {
		rows = append(rows, all[i*len(all)/min(n, len(all))])
	}
	engine := apptest.Must((&gate.Folder{Path: testbed.Shared(t, "data")}).Load(ctx, "atc")).Engine
	threshold := engine.System.Threshold
	t.Logf("local:\n%s", evaluate.Summarise(engine.System, apptest.Must(evaluate.Run(ctx, engine, rows)), threshold))

	config := app.Config{LanguageModel: realModel(t)}
	if os.Getenv("RUBRIC_DATA_DIR") == "" {
		config.DatabaseURL = testbed.Database(t)
	}
	account := apptest.Must(apptest.Open(t, config).Studies.Models.Open(ctx, ledger.Payer{}))
	for _, method := range []string{align.Cascade, align.Full} { // the second reuses the first's replies
		adviser := align.Adviser{Chat: account, Model: account.Model, Temperature: account.Temperature}
		report, _, err := evaluate.Consultation{Method: method, Adviser: adviser, Threshold: threshold, AtOnce: slots}.Measure(ctx, engine, rows)
		must(t, err)
		t.Logf("%s:\n%s", method, report)
	}
}
