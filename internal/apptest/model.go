package apptest

import (
	"math"
	"testing"

	"rubric/internal/app"
	"rubric/internal/llm"
	"rubric/internal/study"
	"rubric/internal/testbed"
)

// WithModel is New for a Rubric that is set up for a language model.
func WithModel(t testing.TB, model llm.Config) *Rubric {
	r := Open(t, app.Config{DatabaseURL: testbed.Database(t), LanguageModel: model})
	r.StartWorkers()
	return r
}

// NoCap is a spending cap that is never reached.
var NoCap = math.Inf(1)

// SetMethod changes the method of a dataset's study, and does not wait for the coding that follows.
func (r *Rubric) SetMethod(d study.Dataset, method string, limit float64) {
	r.t.Helper()
	ctx := r.t.Context()
	Check(r.t, r.Studies.SetMethod(ctx, r.System, d.StudyID, Must(r.Studies.Choose(ctx, r.System, method, &limit))))
}
