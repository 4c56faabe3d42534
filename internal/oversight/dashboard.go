package oversight

import (
	"context"
	"slices"
	"time"

	"rubric/internal/account"
	"rubric/internal/policy"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/uncertainty"
)

// Dashboard is where one study stands, or all of them.
type Dashboard struct {
	Datasets []Standing
	Total    Standing // with no dataset, policy or agreement
	Weeks    []store.FirstSuggestionsRow
	Coders   []store.PacesRow
	Disputes int
	Spend    []Spend // of the studies that have used a language model
}

// Standing is where a dataset stands.
type Standing struct {
	study.Dataset
	Policy study.Policy
	Tally  study.Tally
	// Waiting counts the terms that wait for a person: for under a day, under a week, and longer.
	Waiting          [3]int64
	Oldest           time.Duration
	Unapproved       int64
	DeliveredUncoded int64 // records that came with no usable code
	Blind            int64 // terms that wait for a blind answer

	Audits Agreement // between blind coders and what was auto-accepted, after rulings
	Coders Agreement // between two people, before rulings
}

// Agreement compares two codings of the same terms.
type Agreement struct {
	Terms, Differ int
	Low, High     float64 // the share that differs, with 95% confidence
	Kappa         float64
}

// Spend is what a study has paid for a language model, in dollars.
type Spend struct {
	Study store.Study
	Spent float64
	Cap   *float64
}

// Dashboard sums up one study, or all that the user may see for 0.
func (s *Service) Dashboard(ctx context.Context, by account.User, studyID int64) (board Dashboard, err error) {
	all, err := s.visible(ctx, by, account.Lead, studyID)
	if err != nil {
		return board, err
	}
	if board.Datasets, err = s.standings(ctx, s.DB.Queries, all); err != nil {
		return board, err
	}
	board.Total.Tally = study.Tally{}
	for _, d := range board.Datasets {
		board.Total.add(d)
	}
	if err := s.compare(ctx, all, board.Datasets); err != nil {
		return board, err
	}
	if board.Weeks, err = s.DB.FirstSuggestions(ctx, all.ids()); err != nil {
		return board, err
	}
	if board.Coders, err = s.DB.Paces(ctx, all.ids()); err != nil {
		return board, err
	}
	disputes, err := s.DB.Disputes(ctx, all.ids())
	if err != nil {
		return board, err
	}
	board.Disputes = len(disputes)
	board.Spend, err = s.spend(ctx, all)
	return board, err
}

func (s *Standing) add(d Standing) {
	for state, count := range d.Tally {
		s.Tally[state] = s.Tally[state].Plus(count)
	}
	for age, terms := range d.Waiting {
		s.Waiting[age] += terms
	}
	s.Oldest, s.Unapproved, s.Blind = max(s.Oldest, d.Oldest), s.Unapproved+d.Unapproved, s.Blind+d.Blind
}

func (s *Service) standings(ctx context.Context, q *store.Queries, all datasets) ([]Standing, error) {
	standings, of := make([]Standing, len(all)), map[int64]*Standing{}
	for i, d := range all {
		p, err := study.PolicyOf(ctx, q, d)
		if err != nil {
			return nil, err
		}
		standings[i], of[d.ID] = Standing{Dataset: d, Policy: p, Tally: study.Tally{}}, &standings[i]
	}
	counts, err := q.StateCounts(ctx, all.ids())
	if err != nil {
		return nil, err
	}
	for _, row := range counts {
		of[row.DatasetID].Tally[row.State] = study.Count{Terms: row.Terms, Records: row.Records}
	}
	health, err := q.DatasetHealth(ctx, all.ids())
	if err != nil {
		return nil, err
	}
	for _, row := range health {
		d := of[row.DatasetID]
		d.Waiting, d.Oldest = [3]int64{row.UnderADay, row.UnderAWeek, row.Older}, time.Duration(row.OldestSeconds)*time.Second
		d.Unapproved, d.DeliveredUncoded = row.Unapproved, row.DeliveredUncoded
	}
	blind, err := q.BlindBacklog(ctx, all.where(sampled).ids())
	for _, row := range blind {
		of[row.DatasetID].Blind += row.Terms
	}
	return standings, err
}

// compare fills in each dataset's agreements.
func (s *Service) compare(ctx context.Context, all datasets, standings []Standing) error {
	rows, err := s.DB.BlindComparisons(ctx, all.ids())
	if err != nil {
		return err
	}
	of := map[int64][]store.BlindComparisonsRow{}
	for _, row := range rows {
		of[row.DatasetID] = append(of[row.DatasetID], row)
	}
	for i := range standings {
		d := &standings[i]
		if len(of[d.ID]) == 0 {
			continue
		}
		content, err := s.Catalog.Content(ctx, d.DictionaryID)
		if err != nil {
			return err
		}
		var first, second []string
		for _, row := range of[d.ID] {
			if row.FirstState == study.Auto {
				d.Audits.count(row.Agreed || row.FirstUpheld)
			} else if !row.SameCoder {
				d.Coders.count(row.Agreed)
				first, second = append(first, coding(d.Dataset, content, row.FirstCodes)), append(second, coding(d.Dataset, content, row.Codes))
			}
		}
		d.Coders.Kappa = uncertainty.Kappa(first, second)
		for _, a := range []*Agreement{&d.Audits, &d.Coders} {
			a.Low, a.High = uncertainty.Interval(a.Differ, a.Terms, policy.Confidence)
		}
	}
	return nil
}

func (a *Agreement) count(agreed bool) {
	if a.Terms++; !agreed {
		a.Differ++
	}
}

func (s *Service) spend(ctx context.Context, all datasets) (spend []Spend, err error) {
	// Datasets come in order of study.
	for _, d := range slices.CompactFunc(slices.Clone(all), func(a, b study.Dataset) bool { return a.StudyID == b.StudyID }) {
		method, err := s.Studies.Method(ctx, d.Study)
		if err != nil {
			return nil, err
		}
		if method.Spent > 0 {
			spend = append(spend, Spend{d.Study, method.Spent, method.Cap})
		}
	}
	return spend, nil
}
