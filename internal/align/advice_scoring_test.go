package align

import (
	"math"
	"testing"
)

func TestLetterProbabilities(t *testing.T) {
	for name, c := range map[string]struct {
		top         map[string]float64
		temperature float64
		want        []float64
		mass        float64
	}{
		"other tokens are set aside": {map[string]float64{"A": 0.6, "B": 0.2, "The": 0.2}, 1, []float64{0.75, 0.25}, 0.8},
		// √0.9 : √0.1 = 3 : 1
		"temperature flattens":               {map[string]float64{"A": 0.9, "B": 0.1}, 2, []float64{0.75, 0.25}, 1},
		"missing letters share what is left": {map[string]float64{"A": 0.8}, 1, []float64{0.8, 0.1, 0.1}, 0.8},
		"but rank under every listed token":  {map[string]float64{"A": 0.3, "The": 0.1}, 1, []float64{0.75, 0.25}, 0.3},
	} {
		p, mass := letterProbabilities(c.top, len(c.want), c.temperature)
		for i := range p {
			if math.Abs(p[i]-c.want[i]) > 1e-9 || math.Abs(mass-c.mass) > 1e-9 {
				t.Errorf("%s: got %v and mass %v", name, p, mass)
			}
		}
	}
}
