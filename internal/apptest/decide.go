package apptest

import (
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/review"
	"rubric/internal/study"
)

// Settle makes a decision, as the command line's user, on a dataset's term with a verbatim.
func (r *Rubric) Settle(d study.Dataset, verbatim string, decision review.Decision) {
	r.t.Helper()
	term := r.Term(d, verbatim)
	decision.Term, decision.Revision = term.ID, term.Revision
	_, err := r.Review.Decide(r.t.Context(), r.System, decision)
	Check(r.t, err)
}

// ImportTables loads a dictionary version from CSV text.
func (r *Rubric) ImportTables(kind, version string, tables ...string) catalog.Version {
	r.t.Helper()
	var files []dataset.File
	for _, table := range tables {
		files = append(files, File(r.t, kind+".csv", table))
	}
	v, err := r.Catalog.Import(r.t.Context(), r.System, kind, version, files, nil)
	Check(r.t, err)
	return v
}
