package uncertainty

import (
	"math"
	"slices"
)

// ConformalFloor returns the probability from which an answer belongs to the
// prediction set, given the probability that each labelled term's right answer had.
//
// This is split conformal prediction with the score 1 − p and the finite-sample
// quantile ⌈(n+1)·coverage⌉/n, so a new term's set holds its right answer with
// at least that probability. With too few labels the floor is 0: every answer.
func ConformalFloor(rightAnswers []float64, coverage float64) float64 {
	// The margin keeps 10 × (1 − 0.9) from rounding down to 0.
	missable := int(float64(len(rightAnswers)+1)*(1-coverage) + 1e-9)
	if missable < 1 {
		return 0
	}
	return slices.Sorted(slices.Values(rightAnswers))[missable-1]
}

// ConformalLabels is the fewest labels that give a floor above 0.
func ConformalLabels(coverage float64) int { return int(math.Ceil(coverage/(1-coverage) - 1e-9)) }
