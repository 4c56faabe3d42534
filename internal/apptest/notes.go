package apptest

import (
	"rubric/internal/casenote"
	"rubric/internal/notes"
)

// ReadNotes delivers notes to a study on the usual dictionaries, waits until they are read, and returns their ids.
func (r *Rubric) ReadNotes(study string, given ...notes.Note) (casenote.Collection, []int64) {
	r.t.Helper()
	ctx := r.t.Context()
	in := casenote.Delivery{FileName: "notes.csv", Notes: given, Study: study, Dictionaries: Must(r.Notes.Dictionaries(ctx, nil))}
	c, ids, err := r.Notes.Deliver(ctx, r.System, in)
	Check(r.t, err)
	for _, d := range c.Parts {
		r.Await(d)
	}
	return c, ids
}
