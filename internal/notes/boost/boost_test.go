package boost

import (
	"math"
	"testing"
)

// No weighted sum of the features gives "both or neither", nor its rate of 80%.
func TestTreesLearnAnInteractionAndItsRate(t *testing.T) {
	var rows []Row
	for i := range 4000 {
		a, b := i%2, i/2%2
		rows = append(rows, Row{Features: []float32{float32(a), float32(b), float32(a), float32(b)}, Start: 1, Weight: 1, Yes: a == b && i/4%5 != 0})
	}
	forest := Fit(rows, 150)
	for i, want := range []float64{0.8, 0, 0, 0.8} {
		if got := Sigmoid(1 + forest.Score(rows[i].Features)); math.Abs(got-want) > 0.03 {
			t.Errorf("%v has probability %.3f, want %v", rows[i].Features, got, want)
		}
	}
}
