package casenote

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/notes"
	"rubric/internal/notes/notefile"
	"rubric/internal/store"
	"rubric/internal/study"
)

// exportColumns follow those of a file of labels, so an export can be learned from or scored against.
var exportColumns = []dataset.Column{
	{Name: "confidence", Type: dataset.Double, Short: "CONF"}, {Name: "term"}, {Name: "suggestion", Short: "SUGGEST"}, {Name: "state"},
	{Name: "position", Type: dataset.Integer}, {Name: "principal", Short: "PRINCIP"}, {Name: "billable"}, {Name: "context"},
	{Name: "decided_by", Short: "DECIDER"}, {Name: "dictionary", Short: "DICT"},
	{Name: "note_state", Short: "NSTATE"}, {Name: "note_seconds", Type: dataset.Double, Short: "NSECONDS"}, {Name: "text"},
}

func labelColumns() (columns []dataset.Column) {
	for _, name := range notefile.Columns {
		columns = append(columns, dataset.Column{Name: name, Type: dataset.String})
	}
	return columns
}

func labelCells(note string, code notes.Code, place notes.Mention, text []rune) []string {
	lead := ""
	if place.Lead.End > 0 {
		lead = notes.Spans{place.Lead}.String()
	}
	return []string{note, code.Kind, code.Value, place.Spans.String(), place.Spans.Text(text), lead}
}

// Export writes a row for each code that stands or waits for an answer, and
// one for a note that has none, as they stood at one moment. Without text it
// holds no word of any note: only ids, codes and offsets.
func (s *Service) Export(ctx context.Context, by account.User, id int64, format string, withText bool, w io.Writer) error {
	c, err := s.Collection(ctx, by, id)
	if err != nil {
		return err
	}
	library, err := s.library(ctx, c.Versions())
	if err != nil {
		return err
	}
	columns := append(labelColumns(), exportColumns...)
	var kept []int
	meta := dataset.Meta{Name: domains[0], Created: time.Now()}
	for i, column := range columns {
		if withText || column.Name != "evidence" && column.Name != "text" {
			kept, meta.Columns = append(kept, i), append(meta.Columns, column)
		}
	}
	return s.write(ctx, by, c, format, meta, w, func(tx *store.Tx, out dataset.Writer) error {
		sizes, err := tx.NoteSizes(ctx, 0, c.ID)
		if err != nil {
			return err
		}
		for _, ids := range batches(sizes, PageSize) {
			rows, err := exportRows(ctx, tx, c, library, ids)
			if err != nil {
				return err
			}
			for _, row := range rows {
				for i, column := range kept {
					row[i] = row[column]
				}
				if err := out.Write(row[:len(kept)]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func exportRows(ctx context.Context, tx *store.Tx, c Collection, library *notes.Library, ids []int64) (rows [][]string, err error) {
	found, err := tx.NotesByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	lines, err := linesOf(ctx, tx.Queries, library, ids)
	for _, n := range found {
		text, first, positions := []rune(n.Note.Text), len(rows), map[string]int{}
		ending := []string{n.State, fmt.Sprintf("%.1f", n.Note.Seconds), ""}
		for _, l := range slices.DeleteFunc(lines[n.Note.ID], Line.Rejected) {
			code, title, position, confidence := notes.Code{Kind: l.Kind}, "", "", ""
			if l.Accepted() {
				positions[l.Kind]++
				code, title, position = l.Code, l.Title, strconv.Itoa(positions[l.Kind])
			}
			if l.prediction != nil {
				confidence = fmt.Sprintf("%.4f", l.Confidence)
			}
			rows = append(rows, slices.Concat(labelCells(n.Note.Name, code, l.Place, text), []string{
				confidence, title, l.Value, l.State, position, yesOrNo(l.Principal), yesOrNo(l.Billable),
				l.Place.Context.String(), l.DecidedBy, c.part(l.Kind).Dictionary.Ref(),
			}, ending))
		}
		if len(rows) == first {
			rows = append(rows, slices.Concat([]string{n.Note.Name}, make([]string, len(notefile.Columns)+len(exportColumns)-len(ending)-1), ending))
		}
		// Repeating a long text for each of its codes would make a file far larger than the notes.
		rows[first][len(rows[first])-1] = n.Note.Text
	}
	return rows, err
}

func yesOrNo(yes bool) string {
	if yes {
		return "Y"
	}
	return "N"
}

// write runs an export on one view of the database, and logs it.
func (s *Service) write(ctx context.Context, by account.User, c Collection, format string, meta dataset.Meta, w io.Writer, fill func(*store.Tx, dataset.Writer) error) error {
	hash := sha256.New()
	out, err := dataset.NewWriter(format, io.MultiWriter(w, hash), meta)
	if err != nil {
		return err
	}
	if err := s.DB.InView(ctx, func(tx *store.Tx) error { return fill(tx, out) }); err != nil {
		return err
	}
	if err := out.Close(); err != nil {
		return err
	}
	change := c.Change("export")
	change.Detail = map[string]any{"format": format, "columns": meta.Names(), "checksum": hex.EncodeToString(hash.Sum(nil))}
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		_, err := tx.Log(ctx, by.Actor, change)
		return err
	})
}

// WriteProposals writes a row for each mention of some notes' likely codes,
// best first within a note. With all, every other code follows in rank order.
func (s *Service) WriteProposals(ctx context.Context, by account.User, collection int64, ids []int64, format string, all bool, w io.Writer) error {
	c, err := s.Collection(ctx, by, collection)
	if err != nil {
		return err
	}
	meta := dataset.Meta{Name: domains[0], Created: time.Now(), Columns: append(labelColumns(), exportColumns[0])}
	return s.write(ctx, by, c, format, meta, w, func(tx *store.Tx, out dataset.Writer) error {
		for _, id := range ids {
			n, err := tx.Note(ctx, id)
			if err != nil {
				return err
			}
			proposals, err := s.proposals(ctx, c, n, all)
			if err != nil {
				return err
			}
			text := []rune(n.Note.Text)
			for _, p := range proposals {
				if p.Mentions == nil {
					p.Mentions = []notes.Mention{{}}
				}
				for _, m := range p.Mentions {
					if err := out.Write(append(labelCells(n.Note.Name, p.Code, m, text), strconv.FormatFloat(p.Probability, 'f', 6, 64))); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}

func (s *Service) proposals(ctx context.Context, c Collection, n store.NoteRow, all bool) ([]notes.Proposal, error) {
	var reading notes.Reading
	if n.State == study.Pending {
		return nil, nil
	} else if err := json.Unmarshal(n.Note.Reading, &reading); err != nil {
		return nil, fmt.Errorf("read note %d: %w", n.Note.ID, err)
	} else if !all {
		return reading.Likely(), nil
	}
	// The far end of a ranking is not stored, but the same model gives it again.
	coder, _, err := s.pinned(ctx, c, *n.Note.SnapshotID)
	if store.Missing(err) {
		return reading.Proposals, nil
	} else if err != nil {
		return nil, err
	}
	whole, err := coder.Read(ctx, n.Note.Text, true)
	stored := map[notes.Code]bool{}
	for _, p := range reading.Proposals {
		stored[p.Code] = true
	}
	return append(reading.Proposals, slices.DeleteFunc(whole.Proposals, func(p notes.Proposal) bool { return stored[p.Code] })...), err
}
