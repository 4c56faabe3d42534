package uncertainty

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// binomialTail is P(X ≤ wrong) for X ~ Binomial(n, rate), which is I₁₋ᵣ(n−k, k+1).
func binomialTail(wrong, n int, rate float64) float64 {
	if wrong >= n {
		return 1
	}
	return mathext.RegIncBeta(float64(n-wrong), float64(wrong+1), 1-rate)
}

// Interval is the exact two-sided interval for a rate (Clopper and Pearson 1934).
func Interval(count, n int, confidence float64) (low, high float64) {
	tail, k := (1-confidence)/2, float64(count)
	low, high = 0, 1
	if count > 0 {
		low = mathext.InvRegIncBeta(k, float64(n)-k+1, tail)
	}
	if count < n {
		high = mathext.InvRegIncBeta(k+1, float64(n)-k, 1-tail)
	}
	return low, high
}

// Contradicts reports whether wrong of n audited terms are too many for the
// promise to be true.
//
// Audits are looked at after each one, and a fixed-sample test would sooner or
// later withdraw a true promise. This is a test martingale instead: the
// likelihood ratio against the promised rate, averaged over some worse rates.
// By Ville's inequality a true promise ever reaches 1/δ with probability at most δ.
func (p Promise) Contradicts(wrong, n int) bool {
	oddsRatios := []float64{1.5, 2.5, 5, 20}
	evidence := 0.0
	for _, ratio := range oddsRatios {
		evidence += math.Exp(float64(wrong)*math.Log(ratio) - float64(n)*math.Log1p(p.MaxError*(ratio-1)))
	}
	return evidence/float64(len(oddsRatios)) >= 1/(1-p.Confidence)
}

// Kappa is Cohen's κ = (observed − chance) / (1 − chance) for two coders'
// answers to the same terms. It is 1 if both only ever gave one answer.
func Kappa(first, second []string) float64 {
	n, counts := float64(len(first)), map[string]float64{}
	for _, answer := range first {
		counts[answer]++
	}
	var agreed, byChance float64
	for i, answer := range second {
		byChance += counts[answer]
		if answer == first[i] {
			agreed++
		}
	}
	if byChance == n*n {
		return 1
	}
	return (agreed*n - byChance) / (n*n - byChance)
}
