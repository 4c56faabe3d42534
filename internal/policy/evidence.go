package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"rubric/internal/evaluate"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
	"rubric/internal/uncertainty"
)

// Evidence is what a set of labels says about an engine under a policy.
type Evidence struct {
	Set      store.LabelSet
	Snapshot store.Snapshot // zero until a worker has pinned it
	Untried  int            // labels that the engine has yet to code
	Learned  int            // labels left out, because the engine has learned those terms from coders

	All      study.Count
	Accepted study.Count
	Wrong    study.Count // of those accepted
	// Low and High bound the error rate among auto-accepted terms, with 95% confidence.
	Low, High float64
	Unlisted  int // labels whose right code was not among the candidates
	Single    int // labels whose conformal set is a single code

	Common, Uncommon Curve

	trials        []store.TrialsRow
	disagreements []disagreement
}

// Curve is the deferral curve of common or uncommon terms, with where the policy stands on it.
type Curve struct {
	Terms  int
	Points []evaluate.Deferral
	At     evaluate.Deferral
}

type disagreement struct {
	label      int64
	confidence float64
	accepted   bool
}

// evidence loads the trials of a label set: the one named, or the calibration's, or the first.
func (s *Service) evidence(ctx context.Context, scope Scope, sets []store.LabelSetsRow, id int64) (e *Evidence, err error) {
	find := func(id int64) int {
		return slices.IndexFunc(sets, func(row store.LabelSetsRow) bool { return row.LabelSet.ID == id })
	}
	at := find(id)
	if at < 0 && id != 0 {
		return nil, fault.NotFound("There is no such set of labels.")
	} else if len(sets) == 0 {
		return nil, nil
	} else if at < 0 && scope.Current.Guaranteed() {
		at = find(scope.Current.Calibration.LabelSetID)
	}
	row := sets[max(at, 0)]
	e = &Evidence{Set: row.LabelSet, Untried: int(row.Labels)}
	if e.Set.SnapshotID == nil {
		return e, nil
	}
	if e.Snapshot, err = s.DB.Snapshot(ctx, *e.Set.SnapshotID); err != nil {
		return nil, err
	}
	tried, err := s.DB.Trials(ctx, e.Set.ID, e.Snapshot.ID)
	e.trials = slices.DeleteFunc(tried, func(t store.TrialsRow) bool { return t.Learned })
	e.Untried, e.Learned = max(e.Untried-len(tried), 0), len(tried)-len(e.trials)
	return e, err
}

func (e *Evidence) floor(coverage float64) float64 {
	answers := make([]float64, len(e.trials))
	for i, t := range e.trials {
		answers[i] = t.Answer
	}
	return uncertainty.ConformalFloor(answers, coverage)
}

func single(t store.TrialsRow, floor float64) bool { return t.Confidence >= floor && t.Rival < floor }

// trial is a label as a policy's threshold sees it. It mirrors passes_policy in SQL.
func (e *Evidence) trial(t store.TrialsRow, p study.Policy) uncertainty.Trial {
	eligible := t.Eligible && (!p.SingleOnly || single(t, p.Calibration.SetFloor)) && (!t.ByModel || p.Model == e.Snapshot.LanguageModel)
	return uncertainty.Trial{Entropy: t.Entropy, Eligible: eligible, Right: t.Correct}
}

func (e *Evidence) under(p study.Policy) []uncertainty.Trial {
	trials := make([]uncertainty.Trial, len(e.trials))
	for i, t := range e.trials {
		trials[i] = e.trial(t, p)
	}
	return trials
}

// judge fills in the figures for a policy.
func (e *Evidence) judge(p study.Policy) {
	for _, t := range e.trials {
		count, accepted := study.Count{Terms: 1, Records: int64(t.Records)}, e.trial(t, p).Accepted(p.Threshold)
		if e.All = e.All.Plus(count); accepted {
			e.Accepted = e.Accepted.Plus(count)
		}
		if !t.Correct {
			e.disagreements = append(e.disagreements, disagreement{t.ID, t.Confidence, accepted})
			if accepted {
				e.Wrong = e.Wrong.Plus(count)
			}
		}
		if !t.Listed {
			e.Unlisted++
		}
		if p.Calibration != nil && single(t, p.Calibration.SetFloor) {
			e.Single++
		}
	}
	e.Low, e.High = uncertainty.Interval(int(e.Wrong.Terms), int(e.Accepted.Terms), Confidence)
	common, uncommon := evaluate.ByFrequency(e.trials, func(t store.TrialsRow) int { return int(t.Records) })
	e.Common, e.Uncommon = e.curve(common, p), e.curve(uncommon, p)
}

func (e *Evidence) curve(rows []store.TrialsRow, p study.Policy) Curve {
	points, trials := make([]evaluate.Point, len(rows)), make([]uncertainty.Trial, len(rows))
	for i, t := range rows {
		trials[i] = e.trial(t, p)
		points[i] = evaluate.Point{Trial: trials[i], Confidence: t.Confidence}
	}
	cut, n := uncertainty.Apply(trials, p.Threshold), float64(max(len(rows), 1))
	return Curve{len(rows), evaluate.DeferralCurve(points), evaluate.Deferral{Share: 1 - float64(cut.Accepted)/n, Accuracy: 1 - float64(cut.Wrong)/n}}
}

// Disagreeing is the number of labels that the engine's suggestion does not match.
func (e *Evidence) Disagreeing() int { return len(e.disagreements) }

// Disagreement is a label beside what the engine suggested instead.
type Disagreement struct {
	Term       terminology.Term
	Records    int32
	Codes      []string
	Suggestion string
	Confidence float64
	Accepted   bool // under the proposed policy
}

// Disagreements returns some of them, those that would be auto-accepted first and then the most confident.
func (s *Service) Disagreements(ctx context.Context, e *Evidence, skip, limit int) ([]Disagreement, error) {
	rank := func(d disagreement) float64 {
		if d.accepted {
			return 1 + d.confidence
		}
		return d.confidence
	}
	slices.SortStableFunc(e.disagreements, func(a, b disagreement) int { return cmp.Compare(rank(b), rank(a)) })
	page := e.disagreements[min(skip, len(e.disagreements)):min(skip+limit, len(e.disagreements))]
	ids, accepted := make([]int64, len(page)), map[int64]bool{}
	for i, d := range page {
		ids[i], accepted[d.label] = d.label, d.accepted
	}
	rows, err := s.DB.TriedLabels(ctx, ids, e.Snapshot.ID)
	if err != nil {
		return nil, err
	}
	found := make([]Disagreement, len(rows))
	for i, row := range rows {
		found[i] = Disagreement{Records: row.Records, Codes: row.Codes, Suggestion: row.Suggestion, Confidence: row.Confidence, Accepted: accepted[row.ID]}
		if err := json.Unmarshal(row.Term, &found[i].Term); err != nil {
			return nil, err
		}
	}
	return found, nil
}
