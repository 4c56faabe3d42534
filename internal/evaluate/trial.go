package evaluate

import (
	"rubric/internal/align"
	"rubric/internal/uncertainty"
)

// Trials returns the outcomes as a threshold sees them, marked at a level.
func Trials(outcomes []Outcome, level int) []uncertainty.Trial {
	trials := make([]uncertainty.Trial, len(outcomes))
	for i, o := range outcomes {
		trials[i] = uncertainty.Trial{Entropy: o.Prediction.Entropy, Eligible: o.Prediction.Eligible(), Right: o.Right[level]}
	}
	return trials
}

// Probability is what a prediction gave to its best right answer at a level.
// Where no candidate is right, that answer is "some other code".
func (g Gold) Probability(p align.Prediction, level int) float64 {
	answers := p.Answers(g.dictionary, level)
	best := -1.0
	for _, a := range answers {
		if g.Accepts(a.Concept, level) {
			best = max(best, a.Probability)
		}
	}
	if best < 0 {
		return answers[len(answers)-1].Probability
	}
	return best
}
