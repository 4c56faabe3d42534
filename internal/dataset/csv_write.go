package dataset

import (
	"bufio"
	"io"
	"strings"
)

// delimitedWriter writes RFC 4180 in UTF-8. encoding/csv would write a row of
// one empty cell as an empty line, which readers skip.
type delimitedWriter struct {
	out       *bufio.Writer
	separator byte
	special   [256]bool
}

func newDelimitedWriter(w io.Writer, meta Meta, separator byte) (*delimitedWriter, error) {
	d := &delimitedWriter{out: bufio.NewWriterSize(w, 64<<10), separator: separator}
	for _, b := range []byte{separator, '"', '\r', '\n'} {
		d.special[b] = true
	}
	return d, d.Write(meta.Names())
}

func (d *delimitedWriter) Write(row []string) error {
	line := d.out.AvailableBuffer()
	for i, cell := range row {
		if i > 0 {
			line = append(line, d.separator)
		}
		cell = guard(cell)
		if d.needsQuotes(cell) || len(row) == 1 && (blank(cell) || strings.ContainsAny(cell, separators)) {
			line = append(append(append(line, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
		} else {
			line = append(line, cell...)
		}
	}
	_, err := d.out.Write(append(line, '\n'))
	return err
}

func (d *delimitedWriter) needsQuotes(cell string) bool {
	for i := range len(cell) {
		if d.special[cell[i]] {
			return true
		}
	}
	return false
}

func (d *delimitedWriter) Close() error { return d.out.Flush() }

func (d *delimitedWriter) Notes() []string { return nil }
