package casenote

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/words"
)

// domains names a collection's datasets, in the order of its dictionaries.
var domains = []string{"NOTES", "NOTES-PROCEDURES"}

// Delivery is notes on their way into a study.
type Delivery struct {
	FileName     string
	Notes        []notes.Note
	Study        string // created if new; if empty, named after the file
	Dictionaries []catalog.Version
	Method       *study.Choice // nil leaves the study's method as it is
}

// Deliver adds notes to a study and starts reading them: all of that, or
// nothing. A note that is already there is left as it is. It also returns
// the notes' ids, in the delivery's order.
func (s *Service) Deliver(ctx context.Context, by account.User, in Delivery) (Collection, []int64, error) {
	const maxStudyName = 200
	if err := by.Require(account.Lead); err != nil {
		return Collection{}, nil, err
	}
	if _, err := s.library(ctx, in.Dictionaries); err != nil {
		return Collection{}, nil, err
	}
	hash := sha256.New()
	for _, n := range in.Notes {
		fmt.Fprintf(hash, "%q%q", n.ID, n.Text)
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	if in.Study = words.Squeeze(in.Study); in.Study == "" {
		request := sha256.Sum256([]byte(sum + versionsKey(in.Dictionaries)))
		in.Study = fmt.Sprintf("%.100s %x", filepath.Base(in.FileName), request[:4])
	} else if utf8.RuneCountInString(in.Study) > maxStudyName {
		return Collection{}, nil, fault.Invalid("A study's name has at most %d characters.", maxStudyName)
	}
	var parts []study.Dataset
	var ids []int64
	err := s.DB.InTx(ctx, func(tx *store.Tx) (err error) {
		if parts, err = destinations(ctx, tx, by, in); err != nil {
			return err
		}
		if ids, err = receive(ctx, tx, by, parts, in, sum); err != nil {
			return err
		}
		for _, d := range parts {
			if err := study.StartRunIn(ctx, tx, by, d); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Collection{}, nil, err
	}
	c, err := s.Collection(ctx, by, parts[0].ID)
	return c, ids, err
}

func destinations(ctx context.Context, tx *store.Tx, by account.User, in Delivery) (parts []study.Dataset, err error) {
	for i, v := range in.Dictionaries {
		d, err := study.Destination(ctx, tx, by, study.Delivery{Study: in.Study, Domain: domains[i], Dictionary: v, Method: in.Method})
		if err != nil {
			return nil, err
		}
		if !d.Notes() && d.DeliveryID != nil {
			return nil, fault.Conflict("%s holds terms, not notes. Choose another study name.", d.Title())
		}
		parts = append(parts, d)
		if err := tx.MarkNotesDataset(ctx, parts[0].ID, d.ID); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// receive stores the notes that are new.
func receive(ctx context.Context, tx *store.Tx, by account.User, parts []study.Dataset, in Delivery, sum string) ([]int64, error) {
	const step = 200
	var names []string
	for _, n := range in.Notes {
		names = append(names, n.ID)
	}
	stored, err := byName(ctx, tx, parts[0].ID, names)
	if err != nil {
		return nil, err
	}
	var fresh []notes.Note
	for _, n := range in.Notes {
		if row, ok := stored[n.ID]; !ok {
			fresh = append(fresh, n)
		} else if !bytes.Equal(row.Checksum, checksum(n.Text)) {
			return nil, fault.Conflict("%s already has a note %q with another text, and its codes point into that text. Give the amended note a new id.", parts[0].Study.Name, n.ID)
		}
	}
	var delivery int64
	for _, d := range slices.Backward(parts) {
		if len(fresh) > 0 || d.DeliveryID == nil {
			if delivery, err = recordDelivery(ctx, tx, by, d, in.FileName, sum, len(fresh)); err != nil {
				return nil, err
			}
		}
	}
	for some := range slices.Chunk(fresh, step) {
		add := store.AddNotesParams{DatasetID: parts[0].ID, DeliveryID: delivery}
		for _, n := range some {
			add.Names, add.Texts = append(add.Names, n.ID), append(add.Texts, n.Text)
		}
		if _, err := tx.AddNotes(ctx, add); err != nil {
			return nil, err
		}
	}
	stored, err = byName(ctx, tx, parts[0].ID, names)
	ids := make([]int64, len(names))
	for i, name := range names {
		ids[i] = stored[name].ID
	}
	return ids, err
}

func checksum(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}

func byName(ctx context.Context, tx *store.Tx, dataset int64, names []string) (map[string]store.NotesNamedRow, error) {
	rows, err := tx.NotesNamed(ctx, dataset, names)
	found := make(map[string]store.NotesNamedRow, len(rows))
	for _, row := range rows {
		found[row.Name] = row
	}
	return found, err
}

func recordDelivery(ctx context.Context, tx *store.Tx, by account.User, d study.Dataset, file, sum string, count int) (int64, error) {
	id, err := tx.AddDelivery(ctx, store.AddDeliveryParams{DatasetID: d.ID, FileName: file, Checksum: sum, Mapping: []byte("{}"), DeliveredBy: by.Name})
	if err != nil {
		return 0, err
	}
	if err := tx.AdoptDelivery(ctx, int32(count), []byte("{}"), id); err != nil {
		return 0, err
	}
	change := d.Change("deliver")
	change.After = map[string]any{"delivery": id, "file": file, "checksum": sum, "notes": count, "dictionary": d.Dictionary.Ref()}
	_, err = tx.Log(ctx, by.Actor, change)
	return id, err
}

//go:embed sample.txt
var sampleNotes string

// SampleNotes returns the model-written notes that ship with Rubric.
func SampleNotes() []notes.Note {
	var sample []notes.Note
	for _, part := range strings.Split(sampleNotes, "\n=== ")[1:] {
		id, text, _ := strings.Cut(part, "\n")
		sample = append(sample, notes.Note{ID: id, Text: strings.TrimSpace(text)})
	}
	return sample
}

// LoadSample delivers the sample notes, on the sample dictionaries.
func (s *Service) LoadSample(ctx context.Context, by account.User) (c Collection, err error) {
	if err := by.Require(account.Lead); err != nil {
		return c, err
	}
	in := Delivery{FileName: "sample notes", Notes: SampleNotes(), Study: "Sample clinical notes"}
	if in.Dictionaries, err = s.Dictionaries(ctx, []string{usualKinds[0] + "@sample", usualKinds[1] + "@sample"}); err != nil {
		return c, err
	}
	if c, _, err = s.Deliver(ctx, by, in); fault.Is(err, fault.KindForbidden) {
		in.Study += " (" + by.Name + ")" // another lead's copy stays with its members
		c, _, err = s.Deliver(ctx, by, in)
	}
	return c, err
}
