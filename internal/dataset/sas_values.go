package dataset

import (
	"encoding/binary"
	"math"
	"regexp"
	"strings"
	"time"
)

// fromIBM reads a hexadecimal float: a sign, an exponent of 16 with bias 64, and
// a fraction of up to 56 bits. missing is ".", "._" or ".A" to ".Z" where there is no number.
func fromIBM(field []byte) (x float64, missing string) {
	var whole [8]byte
	copy(whole[:], field)
	first, fraction := whole[0], binary.BigEndian.Uint64(whole[:])<<8>>8
	switch {
	case fraction == 0 && first == '.', math.MaxUint64>>8 == fraction && first == 0x7f: // the second is how ReadStat writes a NaN
		return 0, "."
	case fraction == 0 && (first == '_' || 'A' <= first && first <= 'Z'):
		return 0, "." + string(rune(first))
	}
	x = math.Ldexp(float64(fraction), 4*(int(first&0x7f)-64)-56)
	if first >= 0x80 {
		x = -x
	}
	return x, ""
}

// toIBM is exact for every number that inIBMRange allows, as 53 bits fit in 56 however they are shifted.
func toIBM(x float64) uint64 {
	if x == 0 {
		return 0
	}
	fraction, exponent := math.Frexp(math.Abs(x))
	hex := (exponent + 3) >> 2
	return math.Float64bits(x)&(1<<63) | uint64(hex+64)<<56 | uint64(math.Ldexp(fraction, 56+exponent-4*hex))
}

func inIBMRange(x float64) bool { return x == 0 || 1e-78 < math.Abs(x) && math.Abs(x) < 1e75 }

// specialMissing reports SAS's missing values that carry a reason, .A to .Z and ._
func specialMissing(cell string) bool {
	return len(cell) == 2 && cell[0] == '.' && (cell[1] == '_' || 'A' <= cell[1] && cell[1] <= 'Z')
}

var (
	dateTimeFormats = regexp.MustCompile(`^(DATETIME|DATEAMPM|MDYAMPM|DTDATE|NLDATM|[EB]8601D[TNZX]|IS8601D[TNZ])\d*\.`)
	dateFormats     = regexp.MustCompile(`^(DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]|JULIAN|NLDATE|([EB]|IS)8601DA)\d*\.`)
	timeFormats     = regexp.MustCompile(`^(TIME|TIMEAMPM|HHMM|TOD|([EB]|IS)8601TM)\d*\.`)
)

// serialType returns the kind of moment that a SAS format shows a number as, if any.
func serialType(display string) Type {
	switch display = strings.ToUpper(display); {
	case dateTimeFormats.MatchString(display):
		return DateTime
	case dateFormats.MatchString(display):
		return Date
	case timeFormats.MatchString(display):
		return Time
	}
	return Untyped
}

// serial describes how SAS counts one kind of moment.
type serial struct {
	layout  string
	epoch   int64   // in Unix seconds
	unit    float64 // in seconds
	display string  // the SAS format to use where a column brings none
}

var sasEpoch = time.Date(1960, 1, 1, 0, 0, 0, 0, time.UTC).Unix()

var serials = map[Type]serial{
	Date:     {time.DateOnly, sasEpoch, 86400, "E8601DA10."},
	DateTime: {isoDateTime, sasEpoch, 1, "E8601DT19."},
	Time:     {"15:04:05.999999", time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC).Unix(), 1, "E8601TM8."},
}

// text writes a count as ISO 8601. One that ISO 8601 cannot hold, such as a
// duration of 30 hours or half a date, stays a number.
func (s serial) text(count float64) string {
	if seconds := count * s.unit; math.Abs(seconds) < 1e12 {
		whole := math.Floor(seconds)
		text := time.Unix(s.epoch+int64(whole), int64(math.Round((seconds-whole)*1e6))*1e3).UTC().Format(s.layout)
		if back, ok := s.count(text); ok && math.Abs(back-count)*s.unit < 1e-6 {
			return text
		}
	}
	return formatNumber(count)
}

func (s serial) count(cell string) (float64, bool) {
	moment, err := time.Parse(s.layout, cell)
	return (float64(moment.Unix()-s.epoch) + float64(moment.Nanosecond())/1e9) / s.unit, err == nil
}
