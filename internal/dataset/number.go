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

// exactNumber takes the cells that lose nothing by being held as a number in any
// format: not "007", "+44", or an id with more digits than a float has.
func exactNumber(cell string) (float64, bool) {
	x, ok := parseNumber(cell)
	digits := strings.TrimPrefix(cell, "-")
	if !ok || digits[0] == '+' || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
		return 0, false
	}
	const safeDigits = 15
	return x, inIBMRange(x) && (len(digits) <= safeDigits || formatNumber(x) == cell)
}
