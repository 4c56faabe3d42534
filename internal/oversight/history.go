package oversight

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"rubric/internal/account"
	"rubric/internal/align"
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
	// Earlier holds the other terms that the record belonged to in earlier deliveries, by id.
	Earlier map[int64]store.Term
	Entries []Entry // the oldest first
}

// Record is one row as it was delivered.
type Record struct {
	Position int32
	Delivery study.Stored
	Cells    []string
	Override store.Override // zero if it has its term's coding
}

// Entry is an event, or a prediction.
type Entry struct {
	At            time.Time
	Term          int64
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
	if event.TermID != nil {
		e.Term = *event.TermID
	}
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
	delivery, err := study.Present(ctx, s.DB.Queries, h.Dataset)
	if err != nil {
		return h, err
	}
	row, err := s.DB.HistoryRecord(ctx, delivery.ID, position)
	if err != nil {
		return h, store.Found(err, "row")
	}
	h.Record = &Record{Position: position, Delivery: delivery, Cells: row.Cells}
	if h.Record.Override, err = s.DB.Override(ctx, delivery.ID, position); err != nil && !store.Missing(err) {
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
	if h.Earlier, err = s.earlierTerms(ctx, h.Dataset, *h.Record); err != nil {
		return h, err
	}
	delete(h.Earlier, h.Term.ID)
	err = s.trace(ctx, &h)
	return h, err
}

// earlierTerms follows a record back by its subject and id, so that an edited verbatim keeps its past.
func (s *Service) earlierTerms(ctx context.Context, d study.Dataset, r Record) (map[int64]store.Term, error) {
	id, subject := r.Delivery.Identity()
	deliveries, err := s.DB.EarlierDeliveries(ctx, d.ID, r.Delivery.ID)
	if err != nil || id == 0 {
		return nil, err
	}
	terms := map[int64]store.Term{}
	for _, delivery := range deliveries {
		d.DeliveryID = &delivery
		then, err := study.Present(ctx, s.DB.Queries, d)
		if err != nil {
			return nil, err
		}
		idThen, subjectThen := then.Identity()
		found, err := s.DB.TermsOfRecordsWith(ctx, store.TermsOfRecordsWithParams{
			DeliveryID: delivery, FirstColumn: int32(idThen), First: strings.Trim(r.Cells[id-1], " "),
			SecondColumn: int32(subjectThen), Second: strings.Trim(r.Cells[subject-1], " "),
		})
		if err == nil && len(found) == 1 && found[0] != 0 {
			terms[found[0]], err = s.DB.Term(ctx, found[0])
		}
		if err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func (s *Service) trace(ctx context.Context, h *History) (err error) {
	d, terms := h.Dataset, append(slices.Collect(maps.Keys(h.Earlier)), h.Term.ID)
	if h.Rows, err = s.DB.HistoryPositions(ctx, h.Term.ID, *d.DeliveryID); err != nil {
		return err
	}
	predictions, err := s.DB.HistoryPredictions(ctx, terms)
	if err != nil {
		return err
	}
	for _, p := range predictions {
		e := Entry{At: p.CreatedAt, Term: p.TermID, Actor: store.Machine, Kind: "predict", Snapshot: p.Snapshot, Dictionary: p.Kind + "@" + p.Version}
		if err := json.Unmarshal(p.Body, &e.Prediction); err != nil {
			return err
		}
		h.Entries = append(h.Entries, e)
	}
	events, err := s.DB.HistoryEvents(ctx, terms, d.StudyID, d.ID)
	for _, event := range events {
		e := entryOf(event)
		if other := e.After.Record; h.Record == nil || other == nil || other.Delivery != *d.DeliveryID || other.Position == h.Record.Position {
			h.Entries = append(h.Entries, e)
		}
	}
	slices.SortStableFunc(h.Entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return err
}
