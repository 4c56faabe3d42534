package dataset

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"rubric/internal/fault"
)

// spool is the Writer of the typed formats. Their headers state types, widths
// or the number of rows, so the rows wait on disk until all have been seen.
type spool struct {
	Meta
	out     io.Writer
	finish  func(io.Writer, *spool) error
	file    *os.File
	buffer  *bufio.Writer
	scratch []byte
	rows    int
	maxRows int // 0 for no limit
	seen    []survey
	notes   []string
}

// survey is what a column's values turned out to be.
type survey struct {
	longest  int    // in bytes
	misfit   string // a value that is not of the column's type
	fraction bool
	special  bool // has SAS's special missing values
	counts   bool // a moment column holds plain numbers too
}

func newSpool(w io.Writer, meta Meta, maxRows int, finish func(io.Writer, *spool) error) (*spool, error) {
	file, err := ScratchFile()
	if err != nil {
		return nil, err
	}
	meta.Columns = slices.Clone(meta.Columns)
	return &spool{
		Meta: meta, out: w, finish: finish, maxRows: maxRows,
		file: file, buffer: bufio.NewWriterSize(file, 256<<10), seen: make([]survey, len(meta.Columns)),
	}, nil
}

func (s *spool) Write(row []string) error {
	if len(row) != len(s.Columns) {
		return fmt.Errorf("a row has %d cells for %d columns", len(row), len(s.Columns))
	}
	if s.rows++; s.maxRows > 0 && s.rows > s.maxRows {
		return fault.TooLarge("A sheet holds at most %d rows. Export this dataset as CSV or Parquet.", s.maxRows)
	}
	record := append(s.scratch[:0], 0, 0, 0, 0)
	for i, cell := range row {
		if cell != "" {
			s.seen[i].add(cell, &s.Columns[i])
		}
		record = append(binary.AppendUvarint(record, uint64(len(cell))), cell...)
	}
	binary.BigEndian.PutUint32(record, uint32(len(record)-4))
	s.scratch = record
	_, err := s.buffer.Write(record)
	return err
}

func (v *survey) add(cell string, c *Column) {
	v.longest = max(v.longest, len(cell))
	fits := true
	switch {
	case v.misfit != "":
	case c.Type == Boolean:
		fits = cell == "true" || cell == "false"
	case !c.Type.Numeric() && !c.Serial:
	case specialMissing(cell):
		v.special = true
	case c.Serial:
		if _, fits = serials[c.Type].count(cell); !fits {
			_, fits = exactNumber(cell)
			v.counts = true
		}
	default:
		var x float64
		x, fits = exactNumber(cell)
		v.fraction = v.fraction || x != math.Trunc(x) || math.Abs(x) > 1<<53
	}
	if !fits {
		v.misfit = strings.Clone(cell)
	}
}

func (s *spool) Close() error {
	defer s.file.Close()
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	for i := range s.Columns {
		switch c, seen := &s.Columns[i], s.seen[i]; {
		case seen.misfit != "":
			s.note("%s is written as text, because not all of its values are of type %s.", columnTitle(*c, i), c.Type)
			c.Type, c.Serial, c.Display = String, false, ""
		case c.Type == Untyped:
			c.Type = String
		case c.Type == Integer && seen.fraction:
			c.Type = Double
		}
	}
	out := bufio.NewWriterSize(s.out, 256<<10)
	if err := s.finish(out, s); err != nil {
		return err
	}
	return out.Flush()
}

func (s *spool) Notes() []string { return s.notes }

func (s *spool) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func columnTitle(c Column, i int) string {
	if c.Name == "" {
		return fmt.Sprintf("Column %d", i+1)
	}
	return c.Name
}

// each replays the rows. The slice is reused.
func (s *spool) each(use func(row []string) error) error {
	in := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), 256<<10)
	row, size := make([]string, len(s.Columns)), make([]byte, 4)
	for {
		if _, err := io.ReadFull(in, size); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		n := int(binary.BigEndian.Uint32(size))
		s.scratch = slices.Grow(s.scratch[:0], n)[:n]
		if _, err := io.ReadFull(in, s.scratch); err != nil {
			return err
		}
		text, at := string(s.scratch), 0
		for i := range row {
			length, used := binary.Uvarint(s.scratch[at:])
			at += used + int(length)
			row[i] = text[at-int(length) : at]
		}
		if err := use(row); err != nil {
			return err
		}
	}
}

// nameUniquely names the unnamed and repeated columns, for a format that keys columns by name.
func (s *spool) nameUniquely() {
	taken := map[string]bool{}
	for _, c := range s.Columns {
		taken[strings.ToUpper(c.Name)] = true
	}
	kept := map[string]bool{"": true}
	for i := range s.Columns {
		c := &s.Columns[i]
		if key := strings.ToUpper(c.Name); !kept[key] {
			kept[key] = true
			continue
		}
		name := unusedName(c.Name, i, math.MaxInt, taken)
		s.note("%s is named %s, as each column needs a name of its own.", columnTitle(*c, i), name)
		c.Name = name
	}
}

// unusedName numbers a name until it is free, and takes it. Case does not count.
func unusedName(stem string, column, limit int, taken map[string]bool) string {
	if stem == "" {
		stem = "VAR" + strconv.Itoa(column+1)
	}
	name := stem[:min(len(stem), limit)]
	for n := 1; taken[strings.ToUpper(name)]; n++ {
		suffix := strconv.Itoa(n)
		name = stem[:min(len(stem), limit-len(suffix))] + suffix
	}
	taken[strings.ToUpper(name)] = true
	return name
}

// noteSpecialMissing is for the formats that have one missing value only.
func (s *spool) noteSpecialMissing() {
	for i, c := range s.Columns {
		if s.seen[i].special && c.Type != String {
			s.note("%s has SAS special missing values (.A to .Z), which are written as null. XPORT, xlsx and CSV keep them.", c.Name)
		}
	}
}
