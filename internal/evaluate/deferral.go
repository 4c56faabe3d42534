package evaluate

import (
	"cmp"
	"maps"
	"slices"

	"rubric/internal/uncertainty"
)

// commonShare is the share of records that common terms make up, as in the ALIGN paper.
const commonShare = 0.8

// ByFrequency parts common terms from uncommon ones. Terms of one frequency
// stay together, on the side that comes nearer to 80% of records.
func ByFrequency[T any](terms []T, frequency func(T) int) (common, uncommon []T) {
	records, total := map[int]int{}, 0
	for _, t := range terms {
		records[frequency(t)] += frequency(t)
		total += frequency(t)
	}
	lowest, covered := 0, 0
	for _, f := range slices.Backward(slices.Sorted(maps.Keys(records))) {
		if float64(covered)+float64(records[f])/2 > commonShare*float64(total) {
			break
		}
		lowest, covered = f, covered+records[f]
	}
	for _, t := range terms {
		if frequency(t) >= lowest {
			common = append(common, t)
		} else {
			uncommon = append(uncommon, t)
		}
	}
	return common, uncommon
}

// Deferral is the final accuracy when coders put right a share of the terms.
type Deferral struct {
	Share    float64 `json:"share"`
	Accuracy float64 `json:"accuracy"` // deferring the least certain
	Random   float64 `json:"random"`   // expected when deferring at random
}

// deferralSteps gives the curve a point at every 5%.
const deferralSteps = 20

// Point is a labelled term on its way to a deferral curve.
type Point struct {
	uncertainty.Trial
	Confidence float64
}

// DeferralCurve defers in the order that a falling threshold would: first
// what no threshold accepts, then by entropy. It reorders points.
func DeferralCurve(points []Point) []Deferral {
	n := len(points)
	if n == 0 {
		return nil
	}
	// Confidences are at most 1, so the eligible come after all the rest.
	turn := func(p Point) float64 {
		if !p.Eligible {
			return p.Confidence
		}
		return 1 + 1/(1+p.Entropy)
	}
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(turn(a), turn(b)) })
	wrongFrom := make([]int, n+1)
	for i, p := range slices.Backward(points) {
		if wrongFrom[i] = wrongFrom[i+1]; !p.Right {
			wrongFrom[i]++
		}
	}
	curve := make([]Deferral, deferralSteps+1)
	for step := range curve {
		deferred := n * step / deferralSteps
		curve[step] = Deferral{
			Share:    ratio(step, deferralSteps),
			Accuracy: 1 - ratio(wrongFrom[deferred], n),
			Random:   1 - ratio(wrongFrom[0], n)*ratio(n-deferred, n),
		}
	}
	return curve
}
