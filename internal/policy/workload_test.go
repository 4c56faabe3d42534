package policy

import (
	"testing"

	"rubric/internal/uncertainty"
)

func TestAShareGivesTheLowestRoundThresholdThatDefersNoMoreThanItMust(t *testing.T) {
	var trials []uncertainty.Trial
	for i, entropy := range []float64{0, 0.00015, 0.02, 0.02, 0.02, 0.5, 0.7777, 1.234, 0, 0} {
		trials = append(trials, uncertainty.Trial{Entropy: entropy, Eligible: i < 8})
	}
	terms := spreadOf(trials, roundThresholds)
	for share, want := range map[float64]float64{0: 1.24, 0.3: 0.778, 0.5: 0.0201, 0.6: 0.0002, 1: 0} {
		if got := roundThresholds[terms.deferring(share, len(roundThresholds))]; got != want {
			t.Errorf("deferring %v takes %v bits, want %v", share, got, want)
		}
	}
}
