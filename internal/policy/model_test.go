package policy_test

import (
	"fmt"
	"testing"

	"rubric/internal/align"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/llm/scripted"
	"rubric/internal/study"
)

func TestAModelsAnswersAreAcceptedOnceLabelsBearThemOut(t *testing.T) {
	t.Parallel()
	const metformin = "A10BA02"
	r := apptest.WithModel(t, scripted.Start(t, scripted.Script{Weight: scripted.Prefer(metformin)}).Config())
	d := r.Code("Trial", "atc", "verbatim\nmetformin\n")
	r.SetMethod(d, align.Full, apptest.NoCap)
	r.Await(d)
	calibrate := func(gold string) error {
		labels := make([]apptest.Label, 70)
		for i := range labels {
			labels[i] = apptest.Label{Verbatim: fmt.Sprintf("metformin %d mg", 500+i), Code: gold}
		}
		choice := fivePercent
		choice.Labels = r.AddLabels(r.Scope(d), apptest.LabelledCSV(labels))
		_, err := r.Policies.Apply(t.Context(), r.System, r.Scope(d), choice, "measured")
		return err
	}

	refused(t, calibrate("N02BE01"), fault.KindConflict, "No threshold can promise")
	if term := r.Term(d, "metformin"); term.State != study.Deferred || term.LanguageModel == "" {
		t.Fatalf("before calibration: %+v", term)
	}
	check(t, calibrate(metformin))
	term, now := r.Term(d, "metformin"), r.Scope(d).Current
	if term.State != study.Auto || !now.Guaranteed() || now.Model != term.LanguageModel || r.Count("SELECT count(*) FROM trials WHERE NOT by_model") > 0 {
		t.Errorf("the term is %s under %+v", term.State, now)
	}
}
