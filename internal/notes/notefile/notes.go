// Package notefile reads notes and their labels from the files that people have.
package notefile

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/notes"
)

// The limits on one import, which is held in memory.
const (
	MaxNotes      = 200_000
	MaxTotalBytes = 512 << 20
	maxIDBytes    = 500
)

// The names of the columns, or JSON members, best first.
var (
	idNames   = []string{"id", "note_id", "document_id", "doc_id", "name", "filename", "encounter_id"}
	textNames = []string{"text", "note", "note_text", "content", "body", "document"}
)

type collection struct {
	notes []notes.Note
	where map[string]string // the place that gave each id
	bytes int
}

// Notes reads a table or JSON Lines with an id and a text for each note, or a
// zip or folder of text files, each of which is a note under its file's name.
// A text is kept as it came, markup and line ends included.
func Notes(ctx context.Context, f dataset.File) ([]notes.Note, error) {
	tmp, err := os.MkdirTemp("", "rubric-notes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tmp)
	files, err := dataset.Unpack([]dataset.File{f}, tmp)
	if err != nil {
		return nil, err
	}
	packed := len(files) != 1 || files[0] != f
	isText := func(f dataset.File) bool { return strings.EqualFold(path.Ext(f.Name), ".txt") }
	// Beside text files lie their annotations and read-me pages.
	if packed && slices.ContainsFunc(files, isText) {
		files = slices.DeleteFunc(files, func(f dataset.File) bool { return !isText(f) })
	}
	c := collection{where: map[string]string{}}
	for _, file := range files {
		if err := c.read(ctx, file, isText(file), packed); err != nil {
			return nil, err
		}
	}
	if len(c.notes) == 0 {
		return nil, fault.Invalid("%s holds no notes.", f.Name)
	}
	return c.notes, nil
}

func (c *collection) read(ctx context.Context, f dataset.File, text, packed bool) error {
	if text && packed {
		return c.readText(f)
	}
	if isJSON, err := c.readJSON(f); isJSON || err != nil {
		return err
	}
	table, err := dataset.Open(ctx, f, dataset.Options{Expect: textNames})
	if err == nil {
		defer table.Close()
	}
	switch {
	case text && (err != nil || table.Index(textNames...) < 0 || table.Index(idNames...) < 0):
		return c.readText(f)
	case err != nil:
		return err
	}
	id, body := table.Index(idNames...), table.Index(textNames...)
	if id < 0 || body < 0 {
		return fault.Invalid("%s needs a column named id and one named text.", f.Name)
	}
	return table.Each(func(row []string) error { return c.add(f.Name+", "+table.Place(), row[id], row[body]) })
}

func (c *collection) readText(f dataset.File) error {
	text, _, err := dataset.Text(f)
	if err != nil {
		return err
	}
	defer text.Close()
	content, err := io.ReadAll(io.LimitReader(text, notes.MaxBytes+1))
	if err != nil {
		return err
	}
	name := path.Base(f.Name)
	return c.add(f.Name, strings.TrimSuffix(name, path.Ext(name)), string(content))
}

// readJSON reads JSON Lines, if the file is that.
func (c *collection) readJSON(f dataset.File) (isJSON bool, err error) {
	text, _, err := dataset.Text(f)
	if err != nil {
		return false, nil // a workbook is not text, and any other fault comes again from the table's reader
	}
	defer text.Close()
	in := bufio.NewReader(text)
	start, _ := in.Peek(in.Size()) // an error comes again when the file is read
	if !bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) || bytes.Contains(start, []byte(`"datasetJSON`)) {
		return false, nil
	}
	lines, line := bufio.NewScanner(in), 0
	lines.Buffer(nil, dataset.MaxRowBytes)
	for lines.Scan() {
		if line++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var members map[string]json.RawMessage
		if json.Unmarshal(lines.Bytes(), &members) != nil {
			return true, fault.Invalid("%s, line %d is not a whole JSON object. JSON Lines has one on each line.", f.Name, line)
		}
		id, hasID := member(members, idNames)
		body, hasText := member(members, textNames)
		if !hasID || !hasText {
			return true, fault.Invalid(`%s, line %d needs an "id" and a "text".`, f.Name, line)
		}
		if err := c.add(f.Name+", line "+strconv.Itoa(line), id, body); err != nil {
			return true, err
		}
	}
	if err := lines.Err(); err != nil {
		return true, fault.Invalid("%s, line %d cannot be read (%v).", f.Name, line+1, err)
	}
	return true, nil
}

// member returns a string, or a number with the digits that it was written with.
func member(members map[string]json.RawMessage, names []string) (string, bool) {
	for _, name := range names {
		for given, raw := range members {
			if dataset.NameKey(given) != dataset.NameKey(name) || given != name && members[name] != nil {
				continue
			}
			var text string
			if json.Unmarshal(raw, &text) == nil {
				return text, true
			}
			return string(raw), json.Unmarshal(raw, new(json.Number)) == nil
		}
	}
	return "", false
}

func (c *collection) add(place, id, text string) error {
	id = strings.TrimSpace(id)
	switch c.bytes += len(text); {
	case id == "":
		return fault.Invalid("%s: the note has no id.", place)
	case len(id) > maxIDBytes:
		return fault.Invalid("%s: an id has at most %d characters.", place, maxIDBytes)
	case c.where[id] != "":
		return fault.Invalid("%s: the id %q was already used (%s). Each note needs its own.", place, id, c.where[id])
	case len(text) > notes.MaxBytes:
		return fault.TooLarge("%s: the note is larger than the limit of %d MB.", place, notes.MaxBytes>>20)
	case len(c.notes) == MaxNotes || c.bytes > MaxTotalBytes:
		return fault.TooLarge("One import takes at most %d notes and %d MB. Split the file.", MaxNotes, MaxTotalBytes>>20)
	}
	// Postgres stores no NUL. One character stands for one, so offsets hold.
	storable := strings.NewReplacer("\x00", "\uFFFD")
	c.where[id] = place
	c.notes = append(c.notes, notes.Note{ID: storable.Replace(id), Text: storable.Replace(strings.ToValidUTF8(text, "\uFFFD"))})
	return nil
}
