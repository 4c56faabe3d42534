package dataset

import (
	"math"
	"strconv"
	"strings"
)

const isoDateTime = "2006-01-02T15:04:05.999999"

// formatNumber writes the shortest text that reads back as the same number.
func formatNumber(x float64) string {
	size := math.Abs(x)
	switch {
	case size < 1e15 && x == math.Trunc(x):
		return strconv.FormatInt(int64(x), 10)
	case size < 1e-7 || size >= 1e21:
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// parseNumber takes decimal numbers only, not "NaN", "Inf" or "0x10".
func parseNumber(cell string) (float64, bool) {
	x, err := strconv.ParseFloat(cell, 64)
	return x, err == nil && !strings.ContainsAny(cell, "nNxX_")
}
