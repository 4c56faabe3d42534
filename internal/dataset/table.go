package dataset

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"rubric/internal/fault"
	"rubric/internal/words"
)

// The limits on what is read, as stated in docs/formats.md.
const (
	MaxFileBytes     = 8 << 30
	MaxRows          = 10_000_000
	MaxColumns       = 16_384   // a spreadsheet's
	MaxRowBytes      = 16 << 20 // a cell may hold a whole clinical note
	MaxUnpackedBytes = 16 << 30 // for all that one upload, workbook or compressed file unpacks to
	MaxFiles         = 5_000    // in one upload
)

// Options says how to read a file whose format leaves room for choice.
type Options struct {
	// Sheet names a workbook's sheet or a transport file's dataset. By default it
	// is the first that has an expected column, or else the first with anything in it.
	Sheet string
	// NoHeader makes every row data. The columns are then unnamed.
	NoHeader bool
	// Expect lists column names, any of which marks the header row under a title.
	Expect []string
	// Ragged skips the rows that have too many cells, as a publisher's file may.
	// It is not for a study, whose every row counts.
	Ragged bool
	// Encoding overrides the detected encoding of a text or SAS file.
	Encoding string
}

// Table is an open file, read a row at a time.
type Table struct {
	// Meta is complete once Next has returned io.EOF: until then, a workbook's
	// column types are those of the rows so far.
	Meta
	Sheets []string // what Options.Sheet may name
	Sheet  string   // the one being read
	// Skipped counts the rows of text above the header.
	Skipped int

	ctx     context.Context
	name    string
	next    func() ([]string, error)
	unit    string // "line" or "row"
	at      int
	count   int
	closers []func() error
}

// Open recognises a file's format by its content and reads its header.
func Open(ctx context.Context, f File, opts Options) (*Table, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, pathFault(f.Name, err)
	}
	t := &Table{ctx: ctx, name: f.Name, unit: "row", closers: []func() error{file.Close}}
	if err := t.open(file, opts); err != nil {
		t.Close()
		return nil, err
	}
	t.Name, t.Label = words.Storable(t.Name), words.Storable(t.Label)
	for i := range t.Columns {
		c := &t.Columns[i]
		c.Name, c.Label, c.Display = words.Storable(c.Name), words.Storable(c.Label), words.Storable(c.Display)
	}
	return t, nil
}

// foreign names the files that people upload by mistake, by how they begin.
var foreign = []struct{ magic, what string }{
	{"**COMPRESSED**", "a SAS CPORT file, not a transport file. Write it again with SAS's XPORT engine"},
	{"\xd0\xcf\x11\xe0", "an old Excel file (.xls) or has a password. Save it as .xlsx with no password, or as CSV"},
	{"%PDF-", "a PDF, not a table. Export the data as CSV or xlsx"},
	{"PAR1", "a Parquet file, which Rubric writes but does not read. Use CSV, xlsx, XPORT or Dataset-JSON"},
	{"\x89PNG", "a picture, not a table"},
	{"\xff\xd8\xff", "a picture, not a table"},
	{"<?xml", "XML, not a table. Export the data as CSV or xlsx"},
	{"<!DOCTYPE", "a web page, not a table. Export the data as CSV or xlsx"},
	{"<html", "a web page, not a table. Export the data as CSV or xlsx"},
}

func (t *Table) open(file *os.File, opts Options) error {
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return fault.Invalid("%s is a folder, not a table.", t.name)
	case info.Size() > MaxFileBytes:
		return fault.TooLarge("%s is larger than the limit of %d GB.", t.name, MaxFileBytes>>30)
	}
	return t.recognise(io.NewSectionReader(file, 0, info.Size()), opts)
}

func (t *Table) recognise(content *io.SectionReader, opts Options) error {
	head := make([]byte, 64)
	n, _ := content.ReadAt(head, 0)
	begins := func(magic string) bool { return bytes.HasPrefix(head[:n], []byte(magic)) }
	for _, other := range foreign {
		if begins(other.magic) {
			return fault.Invalid("%s is %s.", t.name, other.what)
		}
	}
	switch {
	case begins(zipMagic):
		return t.openWorkbook(content, opts)
	case begins(xportHeader):
		return t.openXport(content, opts)
	case begins(sas7bdatMagic):
		return t.openSAS(content)
	case t.Format == "" && (begins(gzipMagic) || slices.ContainsFunc(zlibMagics, begins)):
		return t.openCompressed(content, begins(gzipMagic), opts)
	}
	return t.openText(content, opts)
}

func (t *Table) openText(content *io.SectionReader, opts Options) error {
	text, encodingName, err := decoded(content, opts.Encoding)
	if err != nil {
		return err
	}
	t.Encoding = encodingName
	in := bufio.NewReaderSize(text, sniffBytes)
	head, _ := in.Peek(sniffBytes)
	switch {
	case bytes.Count(bytes.TrimRight(head, "\x00"), []byte{0}) > 1+len(head)/500: // a stray NUL is dropped
		return fault.Invalid("%s is not a table that Rubric reads: CSV, TSV, xlsx, SAS XPORT, sas7bdat or Dataset-JSON.", t.name)
	case jsonStart.Match(head):
		return t.openJSON(in, content)
	}
	return t.openDelimited(in, findSeparator(head, opts), opts)
}

// Next returns the next row, or io.EOF. The row is the caller's to keep, and
// has a cell for each column. A missing value is "".
func (t *Table) Next() ([]string, error) {
	if t.count%1024 == 0 && t.ctx.Err() != nil {
		return nil, t.ctx.Err()
	}
	row, err := t.next()
	if err != nil {
		return nil, err
	}
	if t.count++; t.count > MaxRows {
		return nil, fault.TooLarge("%s has more than the limit of %d million rows. Split it.", t.name, MaxRows/1_000_000)
	}
	return row, nil
}

// Each calls use with every row that is left, until it returns an error.
func (t *Table) Each(use func(row []string) error) error {
	for {
		row, err := t.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := use(row); err != nil {
			return err
		}
	}
}

// EachOfSome is Each for a table that must have a row.
func (t *Table) EachOfSome(use func(row []string) error) error {
	err := t.Each(use)
	if err == nil && t.count == 0 {
		return fault.Invalid("%s has column names but no rows.", t.name)
	}
	return err
}

// Place says where the last row stands in the file, as in "line 12".
func (t *Table) Place() string { return fmt.Sprintf("%s %d", t.unit, t.at) }

// Close releases the file. It was only read, so there is nothing to report.
func (t *Table) Close() {
	for _, closer := range slices.Backward(t.closers) {
		_ = closer()
	}
	t.closers = nil
}

// faultAt reports bad input at the last row read.
func (t *Table) faultAt(format string, args ...any) error {
	return fault.Invalid("%s, %s: %s", t.name, t.Place(), fmt.Sprintf(format, args...))
}

func (t *Table) tooWide() error {
	return fault.TooLarge("%s has more than the limit of %d columns.", t.name, MaxColumns)
}

func (t *Table) tooLong() error {
	return fault.TooLarge("%s, %s: the row is longer than the limit of %d MB.", t.name, t.Place(), MaxRowBytes>>20)
}

func pathFault(name string, err error) error {
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fault.NotFound("%s does not exist.", name)
	case errors.Is(err, os.ErrPermission):
		return fault.Invalid("%s cannot be read: permission denied.", name)
	}
	return err
}
