package evaluate

import (
	"math"
	"testing"
)

func TestSpreadIsTheSampleStandardDeviation(t *testing.T) {
	if s := spreadOf([]float64{0.5, 0.6, 0.7}); math.Abs(s.Mean-0.6) > 1e-12 || math.Abs(s.SD-0.1) > 1e-12 {
		t.Errorf("got %+v", s)
	}
}
