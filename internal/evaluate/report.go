package evaluate

import (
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

// Summarise computes the report for an entropy threshold.
func Summarise(system *terminology.System, outcomes []Outcome, threshold float64) Report {
	level := system.ScoringLevel
	r := Report{ScoringLevel: system.Levels[level].Name, Terms: len(outcomes), Threshold: threshold}
	for _, l := range system.Levels[:system.CodingLevel+1] {
		r.Levels = append(r.Levels, l.Name)
	}
	common, uncommon := ByFrequency(outcomes, func(o Outcome) int { return o.Frequency })
	r.All, r.Common, r.Uncommon = summariseGroup(system, outcomes), summariseGroup(system, common), summariseGroup(system, uncommon)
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

func summariseGroup(system *terminology.System, outcomes []Outcome) Group {
	g, points := Group{Terms: len(outcomes)}, make([]Point, len(outcomes))
	for level := range system.CodingLevel + 1 {
		g.Accuracy = append(g.Accuracy, accuracy(outcomes, level))
	}
	for i, trial := range Trials(outcomes, system.ScoringLevel) {
		points[i] = Point{trial, outcomes[i].Prediction.Confidence}
	}
	g.Deferral = DeferralCurve(points)
	return g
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
