package study

import (
	"context"

	"rubric/internal/account"
	"rubric/internal/store"
)

// Count is a number of distinct terms, and of the records that they cover.
type Count struct{ Terms, Records int64 }

// Plus adds two counts.
func (c Count) Plus(other Count) Count {
	return Count{c.Terms + other.Terms, c.Records + other.Records}
}

// Tally counts a dataset's terms by state.
type Tally map[string]Count

// Of adds up some states.
func (t Tally) Of(states ...string) Count {
	var sum Count
	for _, state := range states {
		sum = sum.Plus(t[state])
	}
	return sum
}

// All counts every term.
func (t Tally) All() Count { return t.Of(States...) }

// OpenStates are those that still need a machine, a coder or the site.
var OpenStates = []string{Pending, Deferred, Queried, Failed}

// Open counts the terms in those states.
func (t Tally) Open() Count { return t.Of(OpenStates...) }

// Tallies counts the terms of datasets, by dataset id.
func (s *Service) Tallies(ctx context.Context, of ...Dataset) (map[int64]Tally, error) {
	ids, tallies := make([]int64, len(of)), map[int64]Tally{}
	for i, d := range of {
		ids[i], tallies[d.ID] = d.ID, Tally{}
	}
	rows, err := s.DB.StateCounts(ctx, ids)
	for _, row := range rows {
		tallies[row.DatasetID][row.State] = Count{row.Terms, row.Records}
	}
	return tallies, err
}

// Progress is where a dataset stands.
type Progress struct {
	Dataset
	Delivery store.Delivery
	Run      store.Run // the latest
	Tally    Tally
}

// Progress returns where a dataset stands.
func (s *Service) Progress(ctx context.Context, by account.User, id int64) (p Progress, err error) {
	if p.Dataset, err = s.Dataset(ctx, by, id); err != nil {
		return p, err
	}
	if p.Delivery, err = s.DB.Delivery(ctx, *p.DeliveryID); err != nil {
		return p, err
	}
	// The run is read first, so that a finished run never comes with unfinished counts.
	if p.Run, err = s.DB.LatestRun(ctx, id); err != nil {
		return p, err
	}
	tallies, err := s.Tallies(ctx, p.Dataset)
	p.Tally = tallies[id]
	return p, err
}
