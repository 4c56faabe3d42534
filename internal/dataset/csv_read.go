package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	separators = ",\t;|"
	// oneColumn stands for no separator. A line break ends the row before it could end a cell.
	oneColumn  = '\n'
	sniffBytes = 256 << 10
)

func (t *Table) openDelimited(in *bufio.Reader, separator byte, opts Options) error {
	t.Format, t.unit = CSV, "line"
	if separator == '\t' {
		t.Format = TSV
	}
	return t.useGrid(newSplitter(t, in, separator).row, opts)
}

// findSeparator picks the one that gives most rows the header's width.
func findSeparator(head []byte, opts Options) byte {
	best, bestScore := byte(oneColumn), 0
	for _, separator := range []byte(separators) {
		// An error here is met again, and reported, when the rows are read.
		rows, _ := grid(newSplitter(&Table{}, bufio.NewReader(bytes.NewReader(head)), separator).row).first()
		if len(rows) == 0 {
			continue
		}
		header := headerRow(rows, opts.Expect)
		width := len(rows[header].cells)
		fitting := 0
		for _, row := range rows[header:] {
			if len(row.cells) == width {
				fitting++
			}
		}
		// One line with a comma in a list of terms is not a header under a long title.
		if width < 2 || header > 0 && (fitting <= header || fitting < len(rows[header:])*3/4) && expectedRow(rows, opts.Expect) < 0 {
			continue
		}
		score := fitting*MaxColumns + width
		if expectedRow(rows, opts.Expect) >= 0 {
			score += (lookahead + 1) * MaxColumns
		}
		if score > bestScore {
			best, bestScore = separator, score
		}
	}
	return best
}

// splitter cuts text into rows. encoding/csv either refuses `5" wound` or, with
// LazyQuotes, lets one unclosed quote swallow the rows after it without a word.
type splitter struct {
	table     *Table
	in        *bufio.Reader
	separator byte
	special   [256]bool
	line      int
	text      []byte // the row's cells, end to end
	ends      []int
}

func newSplitter(t *Table, in *bufio.Reader, separator byte) *splitter {
	s := &splitter{table: t, in: in, separator: separator, line: 1}
	for _, b := range []byte{separator, '"', '\r', '\n', 0} {
		s.special[b] = true
	}
	return s
}

func (s *splitter) row() (gridRow, error) {
	for {
		at := s.line
		s.table.at = at
		quoted, err := s.split()
		if err != nil && !errors.Is(err, io.EOF) {
			return gridRow{}, err
		}
		text, cells, start := string(s.text), make([]string, len(s.ends)), 0
		for i, end := range s.ends {
			cells[i], start = unguard(text[start:end]), end
		}
		// A lone "" is how a table of one column writes a missing value. Ctrl-Z ends a DOS file.
		if !blank(strings.Trim(text, separators+"\x1a")) || quoted && len(cells) == 1 {
			return gridRow{cells: cells, at: at, open: err != nil}, nil
		}
		if err != nil {
			return gridRow{}, err
		}
	}
}

// split reads one row into text and ends. It returns io.EOF if the input ends the row.
func (s *splitter) split() (quoted bool, err error) {
	s.text, s.ends = s.text[:0], s.ends[:0]
	start := 0
	for {
		b, err := s.untilSpecial()
		switch {
		case err != nil:
			s.ends = append(s.ends, len(s.text))
			return quoted, err
		case b == '\r' || b == '\n':
			if b == '\r' {
				s.skip('\n')
			}
			s.line++
			s.ends = append(s.ends, len(s.text))
			return quoted, nil
		case b == s.separator:
			start = len(s.text)
			if s.ends = append(s.ends, start); len(s.ends) >= MaxColumns {
				return quoted, s.table.tooWide()
			}
		case b == '"' && len(bytes.TrimLeft(s.text[start:], " ")) == 0:
			s.text, quoted = s.text[:start], true
			if err := s.quoted(start); err != nil {
				return quoted, err
			}
		case b == '"':
			s.text = append(s.text, b)
		}
	}
}

// quoted reads a cell from after its opening quote.
func (s *splitter) quoted(start int) error {
	opened := s.line
	for {
		b, err := s.untilSpecial()
		switch {
		case errors.Is(err, io.EOF):
			return s.table.faultAt("a double quote opens a value and nothing closes it. The file was cut off, or the quote is a stray one.")
		case err != nil:
			return err
		case b == '"' && !s.skip('"'):
			spaces := 0
			for s.skip(' ') {
				spaces++
			}
			if after, err := s.in.Peek(1); err != nil || after[0] == s.separator || after[0] == '\r' || after[0] == '\n' {
				return nil //nolint:nilerr // The caller's next read meets the same error.
			}
			if s.line != opened {
				return s.table.faultAt("a double quote opens a value that runs into line %d. Close it, or remove it.", s.line)
			}
			// The quotes were part of the value, as in `"water pill" 20 mg`.
			s.text = append(slices.Insert(s.text, start, '"'), `"`+strings.Repeat(" ", spaces)...)
			return nil
		case b != 0:
			s.text = append(s.text, b)
			if b == '\n' {
				s.line++
			}
		}
	}
}

// untilSpecial copies ordinary bytes to text, and returns the byte that stopped it.
func (s *splitter) untilSpecial() (byte, error) {
	for {
		if _, err := s.in.Peek(1); err != nil {
			return 0, err
		}
		if len(s.text) > MaxRowBytes {
			return 0, s.table.tooLong()
		}
		window, _ := s.in.Peek(s.in.Buffered())
		for i, b := range window {
			if s.special[b] {
				s.text = append(s.text, window[:i]...)
				_, err := s.in.Discard(i + 1)
				return b, err
			}
		}
		s.text = append(s.text, window...)
		_, _ = s.in.Discard(len(window))
	}
}

func (s *splitter) skip(b byte) bool {
	if next, err := s.in.Peek(1); err != nil || next[0] != b {
		return false
	}
	_, _ = s.in.Discard(1)
	return true
}
