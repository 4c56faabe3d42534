// Package review is the coder's side: the queue of deferred terms, and the
// decisions that take terms out of it.
package review

import (
	"context"
	"encoding/json"
	"slices"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// shownCandidates is how many candidates a coder sees at once.
const shownCandidates = 5

// PageSize is the number of terms on a page of a listing.
const PageSize = 50

// Service is the review use cases.
type Service struct {
	DB      *store.DB
	Catalog *catalog.Catalog
	Studies *study.Service
}

// Item is a term as a coder sees it.
type Item struct {
	store.Term
	Dataset    study.Dataset
	Content    *terminology.Dictionary
	Prediction align.Prediction
	// Shown is the best candidates that nobody has rejected.
	Shown []align.Candidate
}

// Reasons says why the term waits for a coder.
func (i Item) Reasons() []string {
	if len(i.Rejected) > 0 {
		return []string{"A coder rejected a suggestion."}
	}
	return i.Prediction.Reasons(i.Dataset.Threshold)
}

// Queue is what waits for a coder.
type Queue struct {
	Next    int64 // the term that covers most records, or 0
	Waiting study.Count
	Pending study.Count // still being coded
}

// Queue returns the state of one dataset's queue, or for 0 that of all that the user may see.
func (s *Service) Queue(ctx context.Context, by account.User, dataset int64) (Queue, error) {
	datasets, err := s.Studies.Datasets(ctx, by, 0)
	if err != nil {
		return Queue{}, err
	}
	datasets = slices.DeleteFunc(datasets, func(d study.Dataset) bool { return dataset != 0 && d.ID != dataset })
	tallies, err := s.Studies.Tallies(ctx, datasets...)
	if err != nil {
		return Queue{}, err
	}
	var q Queue
	var ids []int64
	for id, tally := range tallies {
		ids = append(ids, id)
		q.Waiting, q.Pending = q.Waiting.Plus(tally[study.Deferred]), q.Pending.Plus(tally[study.Pending])
	}
	if q.Next, err = s.DB.NextDeferred(ctx, ids); store.Missing(err) {
		err = nil
	}
	return q, err
}

// Item returns a term that the user may see.
func (s *Service) Item(ctx context.Context, by account.User, id int64) (Item, error) {
	term, err := s.DB.Term(ctx, id)
	if err != nil {
		return Item{}, store.Found(err, "term")
	}
	item := Item{Term: term}
	if item.Dataset, err = s.Studies.Dataset(ctx, by, term.DatasetID); fault.Is(err, fault.KindNotFound) {
		return Item{}, fault.NotFound("There is no such term.")
	} else if err != nil {
		return Item{}, err
	}
	if item.Content, err = s.Catalog.Content(ctx, item.Dataset.DictionaryID); err != nil || term.PredictionID == nil {
		return item, err
	}
	stored, err := s.DB.Prediction(ctx, *term.PredictionID)
	if err != nil {
		return Item{}, err
	}
	if err := json.Unmarshal(stored.Body, &item.Prediction); err != nil {
		return Item{}, err
	}
	for _, c := range item.Prediction.Candidates {
		if len(item.Shown) < shownCandidates && !slices.Contains(term.Rejected, c.Code) {
			item.Shown = append(item.Shown, c)
		}
	}
	return item, nil
}

// Terms returns a page of a dataset's terms in a state, those with most records first.
func (s *Service) Terms(ctx context.Context, d study.Dataset, state string, page int32) ([]store.Term, error) {
	return s.DB.TermsInState(ctx, store.TermsInStateParams{DatasetID: d.ID, State: state, Limit: PageSize, Offset: page * PageSize})
}
