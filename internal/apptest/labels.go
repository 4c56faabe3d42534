package apptest

import (
	"fmt"
	"strings"

	"rubric/internal/policy"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Label is a verbatim with its right code.
type Label struct{ Verbatim, Code string }

// Labels returns n names from the sample ATC dictionary that Rubric is sure of.
func (r *Rubric) Labels(n int) []Label {
	r.t.Helper()
	ctx := r.t.Context()
	engine := Must(r.Catalog.LexicalEngine(ctx, Must(r.Catalog.Resolve(ctx, "atc"))))
	var labels []Label
	for _, c := range engine.Dictionary.Concepts {
		if !c.Codable {
			continue
		}
		if p := Must(engine.Predict(ctx, []terminology.Term{{Verbatim: c.Name}}))[0]; p.Suggestion() == c.Code && p.Accepted(engine.System.Threshold) {
			labels = append(labels, Label{c.Name, c.Code})
		}
		if len(labels) == n {
			return labels
		}
	}
	r.t.Fatalf("the sample dictionary gives only %d labels", len(labels))
	return nil
}

// LabelledCSV writes labels as a file of `verbatim` and `gold`.
func LabelledCSV(labels []Label) string {
	var csv strings.Builder
	csv.WriteString("verbatim,gold\n")
	for _, l := range labels {
		fmt.Fprintf(&csv, "%q,%s\n", l.Verbatim, l.Code)
	}
	return csv.String()
}

// Scope returns a dataset's policy as it stands.
func (r *Rubric) Scope(d study.Dataset) policy.Scope {
	return Must(r.Policies.OfDataset(r.t.Context(), r.System, d.ID))
}

// AddLabels gives a scope the labels in some CSV text, tries its engine on them, and returns the set's id.
func (r *Rubric) AddLabels(scope policy.Scope, csv string) int64 {
	r.t.Helper()
	ctx := r.t.Context()
	rows := Must(r.Policies.ReadLabels(ctx, scope.Dictionary, File(r.t, "coded.csv", csv), policy.Columns{}))
	id := Must(r.Policies.AddLabels(ctx, r.System, scope, "coded.csv", rows))
	Check(r.t, r.Policies.WorkTry(ctx, policy.TryJob{Set: id}))
	return id
}
