package policy

import (
	"context"
	"math"
	"sort"

	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/uncertainty"
)

// Workload is what a policy does to the terms that no person has decided.
type Workload struct {
	Auto, Deferred study.Count
	ToAuto         study.Count // of those, the ones that would leave the queue
	ToDeferred     study.Count // and the ones that would join it
	// Recoded are counted by another engine's predictions: the calibrated one has yet to code them.
	Recoded study.Count
	Pace    Pace
}

// Pace is how long coders have lately taken over some terms.
type Pace struct {
	Terms   int64
	Seconds float64
}

// minPaceTerms is how many timed decisions make a pace worth showing.
const minPaceTerms = 10

// Measured reports whether there are enough decisions to tell.
func (p Pace) Measured() bool { return p.Terms >= minPaceTerms }

// PerHour is the number of terms that one coder clears in an hour.
func (p Pace) PerHour() float64 { return float64(p.Terms) / p.Seconds * 3600 }

// TeamPace adds coders' paces up.
func TeamPace(coders []store.PacesRow) (team Pace) {
	for _, coder := range coders {
		team.Terms, team.Seconds = team.Terms+coder.Terms, team.Seconds+coder.Seconds
	}
	return team
}

func (s *Service) pace(ctx context.Context, d study.Dataset) (Pace, error) {
	alike, err := s.DB.LatestDatasetsOfKind(ctx, d.Dictionary.Kind, d.ID)
	if err != nil {
		return Pace{}, err
	}
	coders, err := s.DB.Paces(ctx, alike)
	return TeamPace(coders), err
}

// roundThresholds are those that a share can stand for: three significant digits, to four decimals.
var roundThresholds = func() (thresholds []float64) {
	for units, step := 0, 1; units <= MaxThreshold*10_000; units += step {
		if thresholds = append(thresholds, float64(units)/10_000); units == 1000*step {
			step *= 10
		}
	}
	return thresholds
}()

// spread counts terms by the first of some thresholds that accepts them, so
// that one pass over a dataset answers for all of those thresholds.
type spread []store.PreviewPolicyRow

func (s *Service) spread(ctx context.Context, d study.Dataset, p study.Policy, thresholds []float64) (spread, error) {
	return s.DB.PreviewPolicy(ctx, store.PreviewPolicyParams{
		DatasetID: d.ID, Thresholds: thresholds, SnapshotID: p.Snapshot(), SetFloor: p.SetFloor(), Model: p.Model,
	})
}

func spreadOf(trials []uncertainty.Trial, thresholds []float64) spread {
	terms := make(spread, len(trials))
	for i, t := range trials {
		from := sort.Search(len(thresholds), func(step int) bool { return t.Accepted(thresholds[step]) })
		terms[i] = store.PreviewPolicyRow{AcceptedFrom: int32(from), Terms: 1}
	}
	return terms
}

func (s spread) accepted(step int) (terms int64) {
	for _, row := range s {
		if int(row.AcceptedFrom) <= step {
			terms += row.Terms
		}
	}
	return terms
}

// deferring returns the lowest step that accepts as much as can be while a share is deferred.
func (s spread) deferring(share float64, steps int) int {
	// The margin keeps 70% of 10 terms from rounding down to 6.
	allowed := int64((1-share)*float64(s.accepted(math.MaxInt32)) + 1e-9)
	highest := max(sort.Search(steps, func(step int) bool { return s.accepted(step) > allowed })-1, 0)
	most := s.accepted(highest)
	return sort.Search(highest, func(step int) bool { return s.accepted(step) == most })
}

func (s spread) workload(step int) *Workload {
	w := &Workload{}
	for _, row := range s {
		count, auto := study.Count{Terms: row.Terms, Records: row.Records}, int(row.AcceptedFrom) <= step
		total, moved := &w.Deferred, &w.ToDeferred
		if row.OtherSnapshot {
			w.Recoded = w.Recoded.Plus(count)
		}
		if auto {
			total, moved = &w.Auto, &w.ToAuto
		}
		if *total = total.Plus(count); auto != row.WasAuto {
			*moved = moved.Plus(count)
		}
	}
	return w
}
