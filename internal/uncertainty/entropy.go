// Package uncertainty holds the mathematics of confidence, as pure functions.
package uncertainty

import (
	"math"
	"slices"
)

// Softmax turns scores into probabilities: pᵢ = exp(sᵢ/T) / Σⱼ exp(sⱼ/T).
// At least one score must be finite.
func Softmax(scores []float64, temperature float64) []float64 {
	top, sum := slices.Max(scores), 0.0
	p := make([]float64, len(scores))
	for i, s := range scores {
		p[i] = math.Exp((s - top) / temperature)
		sum += p[i]
	}
	for i := range p {
		p[i] /= sum
	}
	return p
}

// Entropy is Shannon's H = −Σ pᵢ log₂ pᵢ, in bits.
func Entropy(p []float64) float64 {
	h := 0.0
	for _, x := range p {
		if x > 0 {
			h -= x * math.Log2(x)
		}
	}
	return max(h, 0)
}
