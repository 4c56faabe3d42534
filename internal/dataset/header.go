package dataset

import (
	"errors"
	"io"
	"slices"
	"strings"

	"rubric/internal/fault"
)

// lookahead is the number of rows in which a header is sought.
const lookahead = 60

// gridRow is a row of a file that does not describe its own columns.
type gridRow struct {
	cells []string
	types []Type // only in a workbook
	at    int
	open  bool // the file ends in this row with no line break
}

// grid returns the rows that have anything in them, then io.EOF.
type grid func() (gridRow, error)

func (g grid) first() ([]gridRow, error) {
	var rows []gridRow
	for len(rows) < lookahead {
		row, err := g()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if !blank(cell) {
			n++
		}
	}
	return n
}

// expectedRow returns the row that holds an expected column name, or -1.
func expectedRow(rows []gridRow, expect []string) int {
	keys := map[string]bool{}
	for _, name := range expect {
		keys[NameKey(name)] = true
	}
	delete(keys, "")
	fullest := 0
	for i, row := range rows {
		n := filled(row.cells)
		// Under a row as full as itself, the name is a value, unless
		// that row is no more than "Study: ABC".
		if (n > fullest || fullest <= 2) && slices.ContainsFunc(row.cells, func(c string) bool { return keys[NameKey(c)] }) {
			return i
		}
		fullest = max(fullest, n)
	}
	return -1
}

// headerRow tells the header from the titles above it, which fill few cells.
func headerRow(rows []gridRow, expect []string) int {
	if i := expectedRow(rows, expect); i >= 0 {
		return i
	}
	fullest := 0
	for _, row := range rows {
		fullest = max(fullest, filled(row.cells))
	}
	return max(0, slices.IndexFunc(rows, func(row gridRow) bool {
		n := filled(row.cells)
		return 2*n > fullest || n == fullest-1 && blank(row.cells[0])
	}))
}

// useGrid finds the header and makes the rows under it the table's.
func (t *Table) useGrid(g grid, opts Options) error {
	ahead, err := g.first()
	if err != nil {
		return err
	}
	if len(ahead) == 0 {
		return fault.Invalid("%s is empty.", t.name)
	}
	var names []string
	if !opts.NoHeader {
		t.Skipped = headerRow(ahead, opts.Expect)
		names, t.at = ahead[t.Skipped].cells, ahead[t.Skipped].at
		ahead = ahead[t.Skipped+1:]
	}
	t.Columns = make([]Column, len(names))
	for i, name := range names {
		t.Columns[i].Name = name
	}
	// In a sheet, a value past the header is in an unnamed column. In text it
	// is a stray separator, which has moved the cells after it.
	for _, row := range ahead {
		for len(t.Columns) < len(row.cells) && (opts.NoHeader || t.Format == XLSX) {
			t.Columns = append(t.Columns, Column{})
		}
	}
	overflows := func(row gridRow) bool { return filled(row.cells[min(len(t.Columns), len(row.cells)):]) > 0 }
	sawShort := false
	t.next = func() (_ []string, err error) {
		var row gridRow
		want := len(t.Columns)
		for row.cells == nil || opts.Ragged && overflows(row) {
			if len(ahead) > 0 {
				row, ahead = ahead[0], ahead[1:]
			} else if row, err = g(); err != nil {
				return nil, err
			}
		}
		t.at = row.at
		switch have := len(row.cells); {
		case overflows(row) && t.Format == XLSX:
			return nil, t.faultAt("there is a value to the right of the last column. Give its column a name, or clear it.")
		case overflows(row):
			return nil, t.faultAt("it has %d cells, but there are %d columns. A value that holds the separator must be in double quotes.", have, want)
		case have < want && row.open && !sawShort && t.count > 0:
			return nil, t.faultAt("the file ends after %d of the row's %d cells, so it was cut off.", have, want)
		case have < want:
			sawShort = true
			row.cells = append(row.cells, make([]string, want-have)...)
		}
		for i, typ := range row.types[:min(want, len(row.types))] {
			t.Columns[i].Type = Widen(t.Columns[i].Type, typ)
		}
		return row.cells[:want], nil
	}
	return nil
}

// Widen returns a type that holds the values of both a and b.
func Widen(a, b Type) Type {
	switch {
	case a == b || b == Untyped:
		return a
	case a == Untyped:
		return b
	case a.Numeric() && b.Numeric():
		return Double
	}
	return String
}
