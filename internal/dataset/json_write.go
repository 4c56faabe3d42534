package dataset

import (
	"cmp"
	"compress/zlib"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

func writeJSON(w io.Writer, s *spool) error { return writeDatasetJSON(w, s, true) }

func writeNDJSON(w io.Writer, s *spool) error { return writeDatasetJSON(w, s, false) }

func writeDSJC(w io.Writer, s *spool) error {
	compressed := zlib.NewWriter(w)
	return errors.Join(writeNDJSON(compressed, s), compressed.Close())
}

func writeDatasetJSON(w io.Writer, s *spool, nested bool) error {
	s.nameUniquely()
	s.noteSpecialMissing()
	line, err := json.Marshal(describeJSON(s))
	if err != nil {
		return err
	}
	before, between, after := "\n", "\n", "\n"
	if nested {
		line = append(line[:len(line)-1], `,"rows":[`...)
		between, after = ",\n", "\n]}\n"
	}
	err = s.each(func(row []string) error {
		line = append(append(line, before...), '[')
		for i, cell := range row {
			if i > 0 {
				line = append(line, ',')
			}
			line = appendJSONValue(line, cell, &s.Columns[i])
		}
		_, err := w.Write(append(line, ']'))
		line, before = line[:0], between
		return err
	})
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, after...))
	return err
}

func describeJSON(s *spool) jsonHead {
	name := cmp.Or(s.Name, "DATA")
	head := jsonHead{
		Created: s.Created.UTC().Format("2006-01-02T15:04:05Z"), Version: "1.1.0",
		ItemGroupOID: "IG." + name, Records: &s.rows, Name: name, Label: s.Label,
	}
	for i, c := range s.Columns {
		column := jsonColumn{ItemOID: "IT." + name + "." + c.Name, Name: c.Name, Label: c.Label, Type: c.Type, Display: c.Display, Key: c.Key}
		switch {
		case c.Serial:
			column.Target = Integer
		case c.Type == Decimal:
			column.Target = Decimal
		case !c.Type.Numeric() && c.Type != Boolean && c.Type != "URI" && serials[c.Type] == serial{}:
			column.Type, column.Length = String, max(1, s.seen[i].longest)
		}
		head.Columns = append(head.Columns, column)
	}
	return head
}

func appendJSONValue(line []byte, cell string, c *Column) []byte {
	switch {
	case cell == "" && c.Type == String: // as in CDISC's examples
		return append(line, `""`...)
	case cell == "" || (c.Type.Numeric() || c.Serial) && specialMissing(cell):
		return append(line, "null"...)
	case c.Type == Boolean:
		return append(line, cell...)
	case c.Type.Numeric() && c.Type != Decimal: // a decimal travels as a string, to keep its digits
		x, _ := parseNumber(cell)
		return append(line, formatNumber(x)...)
	case !strings.ContainsFunc(cell, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == '\u2028' || r == '\u2029' }):
		return append(append(append(line, '"'), cell...), '"')
	}
	quoted, _ := json.Marshal(cell) // cannot fail for a string
	return append(line, quoted...)
}
