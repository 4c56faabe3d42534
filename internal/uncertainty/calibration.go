package uncertainty

import "math"

// calibrationBins is the usual number of equal-width bins.
const calibrationBins = 10

// CalibrationError is the expected calibration error (Naeini et al. 2015):
// Σ over bins of confidence of |Σ confidence − number right| / n.
func CalibrationError(confidence []float64, right []bool) float64 {
	var gaps [calibrationBins]float64
	for i, c := range confidence {
		bin := min(int(c*calibrationBins), calibrationBins-1)
		gaps[bin] += c
		if right[i] {
			gaps[bin]--
		}
	}
	sum := 0.0
	for _, gap := range gaps {
		sum += math.Abs(gap)
	}
	return sum / float64(max(len(confidence), 1))
}
