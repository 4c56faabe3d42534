package web

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"rubric/internal/casenote"
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/notes/notefile"
	"rubric/internal/store"
	"rubric/templates"
)

// divertToNotes sends a request for a page about terms to the page for notes,
// if its dataset or term is of notes. A mention means nothing outside its note.
func (c *request) divertToNotes(route route) (diverted bool, err error) {
	if strings.HasPrefix(route.pattern, "/terms/{term}") && route.pattern != "/terms/{term}/history" {
		note, err := c.DB.NoteOfTerm(c.ctx, c.id("term"))
		if store.Missing(err) {
			return false, nil
		} else if err == nil {
			_, err = c.Notes.Open(c.ctx, c.user, note)
		}
		if err != nil {
			return true, err
		}
		return true, c.redirect(templates.NoteURL(note), "")
	}
	id, under := c.id("dataset"), strings.TrimPrefix(route.pattern, "/datasets/{dataset}")
	if route.pattern == "/review" {
		id, under = c.number("dataset"), "/review"
	}
	if id == 0 || under == "/run" || under == "/cancel" || strings.HasPrefix(under, "/notes") {
		return false, nil
	}
	// The route's own handler explains a dataset that cannot be seen.
	if d, err := c.Studies.Dataset(c.ctx, c.user, id); err == nil && d.Notes() {
		to := cmp.Or(map[string]string{"/review": "/notes/next", "/export": "/notes/export"}[under], "/notes")
		return true, c.redirect(templates.DatasetURL(*d.NotesID, to), "")
	}
	return false, nil
}

func showNotesForm(c *request) error {
	view := templates.NotesForm{Study: c.text("study"), Chosen: c.r.Form["dictionary"]}
	usual, err := c.Notes.Dictionaries(c.ctx, nil)
	if err != nil {
		return err
	}
	imported, err := c.Catalog.Versions(c.ctx)
	if err != nil {
		return err
	}
	view.Versions = slices.DeleteFunc(imported, func(v catalog.Version) bool { return v.System.InNotes == "" || v.Sample && !usual[0].Sample })
	for _, v := range usual {
		if c.r.Form["dictionary"] == nil {
			view.Chosen = append(view.Chosen, v.Ref())
		}
	}
	return c.page(templates.Frame{Title: "Import notes", Section: "/", Sample: usual[0].Sample}, templates.ImportNotes(view))
}

func submitNotes(c *request) error {
	collection, err := c.deliverNotes()
	if c.refuse(err) {
		return showNotesForm(c)
	} else if err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(collection.ID, "/notes"), "")
}

func (c *request) deliverNotes() (collection casenote.Collection, err error) {
	files, err := c.receiveFiles()
	if err != nil {
		return collection, err
	}
	defer func() { err = cmp.Or(err, c.DB.DropFiles(c.ctx, files)) }()
	if len(files) != 1 {
		return collection, fault.Invalid("Choose one file. Several text files go in a zip.")
	}
	dir, err := os.MkdirTemp("", "rubric-notes-")
	if err != nil {
		return collection, err
	}
	defer os.RemoveAll(dir)
	file, err := c.DB.FetchFile(c.ctx, files[0], dir)
	if err != nil {
		return collection, err
	}
	in := casenote.Delivery{FileName: file.Name, Study: c.text("study")}
	if in.Notes, err = notefile.Notes(c.ctx, file); err != nil {
		return collection, err
	}
	if in.Dictionaries, err = c.Notes.Dictionaries(c.ctx, c.r.Form["dictionary"]); err != nil {
		return collection, err
	}
	collection, _, err = c.Notes.Deliver(c.ctx, c.user, in)
	return collection, err
}

func loadSampleNotes(c *request) error {
	collection, err := c.Notes.LoadSample(c.ctx, c.user)
	if err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(collection.ID, "/notes"), "")
}

func showNotes(c *request) error {
	overview, err := c.Notes.Overview(c.ctx, c.user, c.id("dataset"), c.text("state"), int32(min(c.number("page"), math.MaxInt16)))
	if err != nil {
		return err
	}
	return c.page(datasetFrame(overview.Dataset, ""), templates.Notes(overview))
}

func submitNotesConfidence(c *request) error {
	percent, _ := strconv.ParseFloat(c.text("confidence"), 64) // 0 is refused with the reason
	if err := c.Notes.SetConfidence(c.ctx, c.user, c.id("dataset"), percent/100); err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(c.id("dataset"), "/notes"), "The threshold is set.")
}

func takeNote(c *request) error { return c.goToNextNote(c.id("dataset"), c.number("after"), "") }

func (c *request) goToNextNote(collection, after int64, notice string) error {
	note, err := c.Notes.Take(c.ctx, c.user, collection, after)
	if err != nil {
		return err
	} else if note == 0 {
		return c.redirect(templates.DatasetURL(collection, "/notes"), strings.TrimSpace(notice+" No other note is waiting for you."))
	}
	return c.redirect(templates.NoteURL(note), notice)
}

func downloadNotes(c *request) error {
	collection, err := c.Notes.Collection(c.ctx, c.user, c.id("dataset"))
	if err != nil {
		return err
	}
	format := cmp.Or(c.text("format"), dataset.CSV)
	if !slices.Contains(templates.NoteFormats, format) {
		return fault.Invalid("Notes are exported as %s.", strings.Join(templates.NoteFormats, ", "))
	}
	c.download(fmt.Sprintf("%s notes.%s", collection.Study.Name, format), "application/octet-stream")
	return c.Notes.Export(c.ctx, c.user, collection.ID, format, c.text("text") != "", c.w)
}
