package web

import (
	"strings"
	"time"

	"rubric/internal/casenote"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/notes/notefile"
	"rubric/templates"
)

// selection returns the evidence that the coder chose: by selecting it or, without scripts, by typing its words.
func (c *request) selection(chart *casenote.Chart) (notes.Spans, error) {
	spans, err := notefile.ParseSpans(c.text("spans"))
	if err != nil || !spans.Within(len(chart.Runes)) {
		return nil, fault.Invalid("The selection lies outside the note.")
	}
	typed := strings.TrimSpace(c.text("evidence"))
	if len(spans) > 0 || typed == "" {
		return spans, nil
	}
	span, found := notes.Locate(chart.Text, typed, 0)
	if !found {
		return nil, fault.Invalid("The note does not hold those words as they are typed.")
	}
	return notes.Spans{span}, nil
}

func showNote(c *request) error {
	chart, err := c.Notes.Open(c.ctx, c.user, c.id("note"))
	if err != nil {
		return err
	}
	view := templates.NoteView{Chart: chart, Offers: chart.Next(casenote.Shown), Query: c.text("q"), ShownAt: time.Now()}
	if view.Selected, err = c.selection(chart); !c.refuse(err) && (view.Query != "" || view.Selected != nil) {
		if view.Found, err = c.Notes.Find(c.ctx, chart, view.Query, view.Selected); err != nil {
			return err
		}
	}
	return c.page(datasetFrame(chart.Collection.Dataset, "Note "+chart.Name), templates.Note(view))
}

// submitNoteStep takes the step that the pressed button names: "accept diagnosis I10".
func submitNoteStep(c *request) error {
	chart, err := c.Notes.Open(c.ctx, c.user, c.id("note"))
	if err != nil {
		return err
	}
	action := casenote.Action{Note: chart.ID, Revision: int32(c.number("revision")), Despite: c.text("despite") != ""}
	var code string
	action.Kind, code, _ = strings.Cut(c.text("step"), " ")
	action.Code.Kind, action.Code.Value, _ = strings.Cut(code, " ")
	action.To = c.text("to " + code)
	if shown := c.number("shown"); shown != 0 {
		action.ShownAt = time.UnixMilli(shown)
	}
	if action.Kind == "find" {
		return showNote(c)
	}
	// A stray selection must not become the evidence of a proposal that is simply accepted.
	if action.Kind == "add" || action.Kind == casenote.Respan {
		action.Spans, err = c.selection(chart)
	}
	if action.Kind == "add" {
		action.Kind = casenote.Accept
	}
	if err == nil {
		err = c.Notes.Act(c.ctx, c.user, action)
	}
	if c.refuse(err) {
		return showNote(c)
	} else if err != nil {
		return err
	}
	if action.Kind == casenote.SignOff {
		return c.goToNextNote(chart.DatasetID, chart.ID, "Note "+chart.Name+" is signed off.")
	}
	return c.redirect(templates.NoteURL(chart.ID), "")
}
