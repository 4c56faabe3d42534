package oversight

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// History is all that has happened to a term, or to one of its records.
type History struct {
	Dataset study.Dataset
	Content *terminology.Dictionary
	Term    store.Term // zero for a record with a blank verbatim
	Record  *Record    // nil for a term's own history
	Rows    []int32    // the term's first records in the current delivery
	Entries []Entry    // the oldest first
}

// Record is one row as it was delivered.
type Record struct {
	Position int32
	Delivery store.Delivery
	Columns  []string
	Cells    []string
	Override store.Override // zero if it has its term's coding
}

// Entry is an event, or a prediction.
type Entry struct {
	At            time.Time
	Actor, Kind   string
	Before, After Facts
	Detail        Facts
	Event         *store.Event

	Prediction *align.Prediction
	Snapshot   store.Snapshot
	Dictionary string // the snapshot's, as KIND@VERSION
}

// Facts is what a history puts into words, out of an event's JSON. The page shows the rest as it is stored.
type Facts struct {
	State       string               `json:"state"`
	Codes       []string             `json:"codes"`
	Record      *review.RecordCoding `json:"record"`
	Code        string               `json:"code"`
	Answer      []string             `json:"answer"`
	Threshold   *float64             `json:"threshold"`
	Calibration *store.Calibration   `json:"calibration"`
	Synonym     int64                `json:"synonym"`
	File        string               `json:"file"`
	Reason      string               `json:"reason"`
	Note        string               `json:"note"`
}

func entryOf(event store.Event) Entry {
	e := Entry{At: event.At, Actor: event.Actor, Kind: event.Kind, Event: &event}
	// Events differ in shape. Unmarshal fills in the fields that fit, whatever else it meets.
	_ = json.Unmarshal(event.Before, &e.Before)
	_ = json.Unmarshal(event.After, &e.After)
	_ = json.Unmarshal(event.Detail, &e.Detail)
	return e
}

// TermHistory returns the history of a term that the user may see.
func (s *Service) TermHistory(ctx context.Context, by account.User, id int64) (History, error) {
	item, err := s.Review.Item(ctx, by, id)
	if err != nil {
		return History{}, err
	}
	h := History{Dataset: item.Dataset, Content: item.Content, Term: item.Term}
	err = s.trace(ctx, &h)
	return h, err
}

// RecordHistory returns the history of a row of a dataset's current delivery, counted from 1.
func (s *Service) RecordHistory(ctx context.Context, by account.User, datasetID int64, position int32) (h History, err error) {
	if h.Dataset, err = s.Studies.Dataset(ctx, by, datasetID); err != nil {
		return h, err
	}
	delivery := *cmp.Or(h.Dataset.DeliveryID, new(int64))
	row, err := s.DB.HistoryRecord(ctx, delivery, position)
	if err != nil {
		return h, store.Found(err, "row")
	}
	h.Record = &Record{Position: position, Cells: row.Cells}
	if h.Record.Delivery, err = s.DB.Delivery(ctx, delivery); err != nil {
		return h, err
	}
	var meta dataset.Meta
	if err := json.Unmarshal(h.Record.Delivery.Meta, &meta); err != nil {
		return h, err
	}
	h.Record.Columns = meta.Names()
	if h.Record.Override, err = s.DB.Override(ctx, delivery, position); err != nil && !store.Missing(err) {
		return h, err
	}
	if h.Content, err = s.Catalog.Content(ctx, h.Dataset.DictionaryID); err != nil {
		return h, err
	}
	if row.TermID != nil {
		if h.Term, err = s.DB.Term(ctx, *row.TermID); err != nil {
			return h, err
		}
	}
	err = s.trace(ctx, &h)
	return h, err
}

func (s *Service) trace(ctx context.Context, h *History) (err error) {
	d := h.Dataset
	if h.Rows, err = s.DB.HistoryPositions(ctx, h.Term.ID, *d.DeliveryID); err != nil {
		return err
	}
	predictions, err := s.DB.HistoryPredictions(ctx, h.Term.ID)
	if err != nil {
		return err
	}
	for _, p := range predictions {
		e := Entry{At: p.CreatedAt, Actor: store.Machine, Kind: "predict", Snapshot: p.Snapshot, Dictionary: p.Kind + "@" + p.Version}
		if err := json.Unmarshal(p.Body, &e.Prediction); err != nil {
			return err
		}
		h.Entries = append(h.Entries, e)
	}
	events, err := s.DB.HistoryEvents(ctx, h.Term.ID, d.StudyID, d.ID)
	for _, event := range events {
		e := entryOf(event)
		if other := e.After.Record; h.Record == nil || other == nil || other.Delivery != *d.DeliveryID || other.Position == h.Record.Position {
			h.Entries = append(h.Entries, e)
		}
	}
	slices.SortStableFunc(h.Entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return err
}
