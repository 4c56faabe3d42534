package cms

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"rubric/internal/fault"
)

// Line is one line of an order file, which is fixed width: a serial number,
// the code, a billable flag, a short title and a long one.
type Line struct {
	Number   int // in the file
	Serial   int
	Code     string // with no dot
	Billable bool
	Title    string
}

const longTitleColumn = 77

// ReadOrder reads an order file of one system, whose lines all match start up
// to their titles. The result is not empty, and has no code twice.
func ReadOrder(name string, in io.Reader, system string, start *regexp.Regexp) ([]Line, error) {
	var order []Line
	seen := map[string]int{}
	lines, number := bufio.NewScanner(in), 0
	for lines.Scan() {
		number++
		text := strings.TrimSpace(lines.Text())
		if text == "" {
			continue
		}
		if len(text) <= longTitleColumn || !start.MatchString(text[:16]) {
			return nil, fault.Invalid("%s, line %d: this is not a whole line of an %s order file. The file may be cut off, or of another system.", name, number, system)
		}
		code := strings.TrimSpace(text[6:13])
		if first, ok := seen[code]; ok {
			return nil, fault.Invalid("%s, line %d: %s was already given on line %d.", name, number, code, first)
		}
		seen[code] = number
		serial, _ := strconv.Atoi(text[:5]) // start lets only digits through
		order = append(order, Line{number, serial, code, text[14] == '1', strings.TrimSpace(strings.ToValidUTF8(text[longTitleColumn:], ""))})
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fault.Invalid("%s, line %d is far too long for an order file.", name, number+1)
	case err != nil:
		return nil, fmt.Errorf("read order file: %w", err)
	case len(order) == 0:
		return nil, fault.Invalid("%s is empty.", name)
	}
	return order, nil
}
