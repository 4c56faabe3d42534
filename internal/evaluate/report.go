package evaluate

import (
	"cmp"
	"slices"

	"rubric/internal/terminology"
	"rubric/internal/uncertainty"
)

// Report holds a labelled set's figures. Shares run from 0 to 1, count
// distinct terms, and refer to the scoring level unless they say otherwise.
type Report struct {
	Name         string   `json:"name,omitempty"`
	Levels       []string `json:"levels"`
	ScoringLevel string   `json:"scoring_level"`
	Terms        int      `json:"terms"`
	Unknown      int      `json:"gold_not_in_dictionary"` // these count as wrong

	Accuracy float64 `json:"accuracy"` // of the suggestion, accepted or not
	Top3     float64 `json:"top3"`
	Recall   float64 `json:"candidate_recall"` // a right code is among the candidates kept
	Pruned   float64 `json:"right_code_pruned"`

	Threshold    float64 `json:"threshold"`
	AutoAccepted float64 `json:"auto_accepted"`
	AutoRecords  float64 `json:"auto_accepted_records"`
	Precision    float64 `json:"precision"` // of what is auto-accepted; 0 if nothing is
	// CodingPrecision is the precision at the coding level, which may be finer.
	CodingPrecision  float64 `json:"precision_at_coding_level"`
	CalibrationError float64 `json:"calibration_error"`

	All      Group `json:"all"`
	Common   Group `json:"common"`
	Uncommon Group `json:"uncommon"`

	Ablation []Report `json:"ablation,omitempty"`
}

// Group holds the figures of all, common or uncommon terms.
type Group struct {
	Terms    int        `json:"terms"`
	Accuracy []float64  `json:"accuracy"` // at each of the report's levels
	Deferral []Deferral `json:"deferral"`
}

// Deferral is the final accuracy when coders put right a share of the terms.
type Deferral struct {
	Share    float64 `json:"share"`
	Accuracy float64 `json:"accuracy"` // deferring the least certain
	Random   float64 `json:"random"`   // expected when deferring at random
}

// deferralSteps gives the curve a point at every 5%.
const deferralSteps = 20

// Summarise computes the report for an entropy threshold.
func Summarise(system *terminology.System, outcomes []Outcome, threshold float64) Report {
	level := system.ScoringLevel
	r := Report{ScoringLevel: system.Levels[level].Name, Terms: len(outcomes), Threshold: threshold}
	for _, l := range system.Levels[:system.CodingLevel+1] {
		r.Levels = append(r.Levels, l.Name)
	}
	r.All, r.Common, r.Uncommon = Groups(outcomes, len(r.Levels), level)
	r.Accuracy = r.All.Accuracy[level]
	r.Top3 = share(outcomes, func(o Outcome) bool { return o.Rank > 0 && o.Rank <= 3 })
	r.Recall = share(outcomes, func(o Outcome) bool { return o.Rank > 0 })
	r.Pruned = share(outcomes, func(o Outcome) bool { return o.Rank == 0 && o.Pruned })

	var accepted []Outcome
	var records, acceptedRecords int
	confidence, right := make([]float64, len(outcomes)), make([]bool, len(outcomes))
	for i, o := range outcomes {
		confidence[i], right[i] = o.confidence(level), o.Right[level]
		records += o.Frequency
		if !o.Known {
			r.Unknown++
		}
		if o.Prediction.Accepted(threshold) {
			accepted, acceptedRecords = append(accepted, o), acceptedRecords+o.Frequency
		}
	}
	r.AutoAccepted, r.AutoRecords = ratio(len(accepted), len(outcomes)), ratio(acceptedRecords, records)
	r.Precision, r.CodingPrecision = accuracy(accepted, level), accuracy(accepted, system.CodingLevel)
	r.CalibrationError = uncertainty.CalibrationError(confidence, right)
	return r
}

func (o Outcome) confidence(level int) float64 {
	if level < len(o.Prediction.Levels) {
		return o.Prediction.Levels[level]
	}
	return o.Prediction.Confidence
}

// Groups gives the accuracy at the first so many levels, and the deferral curve at one.
func Groups(outcomes []Outcome, levels, curveLevel int) (all, common, uncommon Group) {
	frequencies := make([]int, len(outcomes))
	for i, o := range outcomes {
		frequencies[i] = o.Frequency
	}
	from := CommonFrom(frequencies)
	group := func(keep func(Outcome) bool) Group {
		var kept []Outcome
		for _, o := range outcomes {
			if keep(o) {
				kept = append(kept, o)
			}
		}
		g := Group{Terms: len(kept), Deferral: deferralCurve(kept, curveLevel)}
		for level := range levels {
			g.Accuracy = append(g.Accuracy, accuracy(kept, level))
		}
		return g
	}
	return group(func(Outcome) bool { return true }),
		group(func(o Outcome) bool { return o.Frequency >= from }),
		group(func(o Outcome) bool { return o.Frequency < from })
}

// deferralCurve defers in the order that a falling threshold would: first
// what no threshold accepts, then by entropy. It reorders outcomes.
func deferralCurve(outcomes []Outcome, level int) []Deferral {
	if len(outcomes) == 0 {
		return nil
	}
	urgency := func(o Outcome) (int, float64) {
		if !o.Prediction.Eligible() {
			return 0, o.Prediction.Confidence
		}
		return 1, -o.Prediction.Entropy
	}
	slices.SortStableFunc(outcomes, func(a, b Outcome) int {
		classA, keyA := urgency(a)
		classB, keyB := urgency(b)
		return cmp.Or(cmp.Compare(classA, classB), cmp.Compare(keyA, keyB))
	})
	n, base := len(outcomes), accuracy(outcomes, level)
	var curve []Deferral
	for step := range deferralSteps + 1 {
		deferred := n * step / deferralSteps
		handled := ratio(deferred, n)
		curve = append(curve, Deferral{
			Share:    ratio(step, deferralSteps),
			Accuracy: handled + (1-handled)*accuracy(outcomes[deferred:], level),
			Random:   handled + (1-handled)*base,
		})
	}
	return curve
}

func accuracy(outcomes []Outcome, level int) float64 {
	return share(outcomes, func(o Outcome) bool { return o.Right[level] })
}

func share(outcomes []Outcome, holds func(Outcome) bool) float64 {
	n := 0
	for _, o := range outcomes {
		if holds(o) {
			n++
		}
	}
	return ratio(n, len(outcomes))
}

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
