package dataset

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"rubric/internal/fault"
)

// Version 5's limits. All are in bytes.
const (
	xportName      = 8
	xportLabel     = 40
	xportValue     = 200
	xportVariables = 9999
)

// variable is a column, or one piece of a column whose text is too long for one.
type variable struct {
	name, label, display string
	numeric              bool
	width                int
}

func writeXport(w io.Writer, s *spool) error {
	columns, err := planVariables(s)
	if err != nil {
		return err
	}
	var all []variable
	for _, pieces := range columns {
		all = append(all, pieces...)
	}
	if len(all) > xportVariables {
		return fault.TooLarge("XPORT holds at most %d variables, and this dataset needs %d. Choose another format.", xportVariables, len(all))
	}
	if _, err := w.Write(xportHead(s, all)); err != nil {
		return err
	}
	var record []byte
	written, blanks := 0, bytes.Repeat([]byte{' '}, xportValue)
	err = s.each(func(row []string) error {
		record = record[:0]
		for i, cell := range row {
			if columns[i][0].numeric {
				record = binary.BigEndian.AppendUint64(record, xportNumber(cell, &s.Columns[i]))
				continue
			}
			for _, v := range columns[i] {
				var piece string
				piece, cell = cutBytes(cell, v.width)
				record = append(append(record, piece...), blanks[:v.width-len(piece)]...)
			}
		}
		written += len(record)
		_, err := w.Write(record)
		return err
	})
	if err != nil {
		return err
	}
	_, err = w.Write(blanks[:padding(written)])
	return err
}

func padding(size int) int { return (xportRecord - size%xportRecord) % xportRecord }

func xportNumber(cell string, c *Column) uint64 {
	switch {
	case cell == "":
		return '.' << 56
	case specialMissing(cell):
		return uint64(cell[1]) << 56
	case c.Serial:
		if count, ok := serials[c.Type].count(cell); ok {
			return toIBM(count)
		}
	}
	x, _ := parseNumber(cell)
	return toIBM(x)
}

// cutBytes cuts text after at most limit bytes, between characters. Readers strip
// trailing blanks, so a blank at the cut starts the rest.
func cutBytes(text string, limit int) (piece, rest string) {
	if len(text) <= limit {
		return text, ""
	}
	for limit > 1 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	piece = cmp.Or(strings.TrimRight(text[:limit], " "), text[:limit])
	return piece, text[len(piece):]
}

var (
	sasName    = regexp.MustCompile(`^[A-Za-z_]\w{0,7}$`)
	notSASName = regexp.MustCompile(`\W+`)
)

func sasStem(name string) string {
	stem := strings.ToUpper(strings.Trim(notSASName.ReplaceAllString(name, "_"), "_"))
	if stem != "" && stem[0] <= '9' {
		return "V" + stem
	}
	return stem
}

// planVariables gives each column its variables, and notes all that had to change.
func planVariables(s *spool) ([][]variable, error) {
	counts, err := countPieces(s)
	if err != nil {
		return nil, err
	}
	taken, kept := map[string]bool{}, make([]bool, len(s.Columns))
	for i, c := range s.Columns {
		if key := strings.ToUpper(c.Name); sasName.MatchString(c.Name) && !taken[key] {
			taken[key], kept[i] = true, true
		}
	}
	columns := make([][]variable, len(s.Columns))
	for i, c := range s.Columns {
		v := variable{name: c.Name, label: c.Label, display: c.Display, numeric: c.Type.Numeric() || c.Serial, width: 8}
		if !kept[i] {
			v.name, v.label = unusedName(cmp.Or(c.Short, sasStem(c.Name)), i, xportName, taken), cmp.Or(c.Label, c.Name)
			s.note("%s is named %s, as XPORT takes unique names of up to 8 letters and digits.", columnTitle(c, i), v.name)
		}
		v.label = s.fitLabel(v.name, v.label)
		if c.Serial && serialType(v.display) != c.Type {
			v.display = serials[c.Type].display
		}
		if !v.numeric {
			v.width = min(max(s.seen[i].longest, 1), xportValue)
		}
		columns[i] = []variable{v}
		for range counts[i] - 1 {
			more := variable{name: unusedName(v.name, i, xportName, taken), label: v.name + " (continued)", width: xportValue}
			s.note("%s continues in %s, as XPORT takes 200 bytes a value. Join them with nothing between.", v.name, more.name)
			columns[i] = append(columns[i], more)
		}
	}
	return columns, nil
}

func (s *spool) fitLabel(name, label string) string {
	short, rest := cutBytes(label, xportLabel)
	if rest != "" {
		s.note("The label of %s is cut to 40 bytes. In full it is %q.", name, label)
	}
	return short
}

func countPieces(s *spool) ([]int, error) {
	counts := make([]int, len(s.Columns))
	var long []int
	for i, seen := range s.seen {
		if seen.longest > xportValue {
			long = append(long, i)
		}
	}
	if long == nil {
		return counts, nil
	}
	return counts, s.each(func(row []string) error {
		for _, i := range long {
			for n, rest := 1, row[i]; rest != ""; n++ {
				_, rest = cutBytes(rest, xportValue)
				counts[i] = max(counts[i], n)
			}
		}
		return nil
	})
}

var displayParts = regexp.MustCompile(`^(\$?(?:\w{0,6}[A-Za-z_])??|\w{7}[A-Za-z_])(\d*)\.(\d*)$`)

func xportHead(s *spool, variables []variable) []byte {
	var b []byte
	field := func(text string, width int) { b = append(append(b, text...), strings.Repeat(" ", width-len(text))...) }
	shorts := func(values ...int) {
		for _, v := range values {
			b = binary.BigEndian.AppendUint16(b, uint16(v))
		}
	}
	header := func(kind, digits string) {
		field("", padding(len(b)))
		field(fmt.Sprintf("%s%-8sHEADER RECORD!!!!!!!%s%s", xportHeader, kind, digits, strings.Repeat("0", 30-len(digits))), xportRecord)
	}
	stamp := strings.ToUpper(s.Created.UTC().Format("02Jan06:15:04:05"))
	origin := func(name, kind string) {
		field(fmt.Sprintf("SAS     %-8s%-8s9.4     Rubric", name, kind), 64)
		field(stamp+stamp, 48)
	}
	name := unusedName(cmp.Or(sasStem(s.Name), "DATA"), 0, xportName, map[string]bool{})

	header("LIBRARY", "")
	origin("SAS", "SASLIB")
	header("MEMBER", "000000000000000001600000000140")
	header("DSCRPTR", "")
	origin(name, "SASDATA")
	field(s.fitLabel(name, s.Label), xportLabel)
	header("NAMESTR", fmt.Sprintf("%010d", len(variables)))
	position := 0
	for i, v := range variables {
		kind := 2
		if v.numeric {
			kind = 1
		}
		shorts(kind, 0, v.width, i+1)
		field(v.name, xportName)
		field(v.label, xportLabel)
		display := displayParts.FindStringSubmatch(v.display)
		if display == nil {
			display = make([]string, 4)
		}
		field(display[1], xportName)
		shorts(wholeNumber(display[2]), wholeNumber(display[3]), 0, 0)
		field("", xportName)
		shorts(0, 0, position>>16, position)
		b = append(b, make([]byte, 52)...)
		position += v.width
	}
	header("OBS", "")
	return b
}
