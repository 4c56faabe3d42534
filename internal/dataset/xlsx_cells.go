package dataset

import (
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"rubric/internal/words"
)

// sheetScanner walks the XML of a sheet or of the shared strings.
type sheetScanner struct {
	book    *workbook
	input   *io.LimitedReader // topped up for each row, so that no row can fill memory
	decoder *xml.Decoder
	at      int
	done    bool
	buffer  []byte
}

func newSheetScanner(w *workbook, r io.Reader) *sheetScanner {
	input := &io.LimitedReader{R: r, N: MaxRowBytes}
	return &sheetScanner{book: w, input: input, decoder: xml.NewDecoder(bufio.NewReaderSize(input, 64<<10))}
}

func (s *sheetScanner) token() (xml.Token, error) {
	token, err := s.decoder.RawToken()
	switch {
	case err != nil && s.input.N <= 0:
		return nil, s.book.table.tooLong()
	case errors.Is(err, io.EOF):
		return nil, io.ErrUnexpectedEOF
	}
	return token, err
}

// seek returns the next element of a name, or io.EOF at the end of its parent.
func (s *sheetScanner) seek(name, parent string) (xml.StartElement, error) {
	if name != "c" {
		s.input.N = MaxRowBytes
	}
	for {
		token, err := s.token()
		if err != nil {
			return xml.StartElement{}, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			return start, nil
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == parent {
			return xml.StartElement{}, io.EOF
		}
	}
}

// xlsxEscape is how a workbook writes a character that XML forbids.
var xlsxEscape = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// text joins the values inside an element, without formulas and phonetic guides.
func (s *sheetScanner) text(element string) (string, error) {
	s.buffer = s.buffer[:0]
	wanted, phonetic := false, false
	for {
		token, err := s.token()
		if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			phonetic = phonetic || token.Name.Local == "rPh"
			wanted = !phonetic && (token.Name.Local == "t" || token.Name.Local == "v")
		case xml.CharData:
			if wanted {
				s.buffer = append(s.buffer, token...)
			}
		case xml.EndElement:
			wanted, phonetic = false, phonetic && token.Name.Local != "rPh"
			if token.Name.Local == element {
				return unescapeCell(string(s.buffer)), nil
			}
		}
	}
}

func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return words.Storable(xlsxEscape.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseInt(escape[2:6], 16, 32)
		return string(rune(code))
	}))
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *sheetScanner) row() (gridRow, error) {
	if s.done {
		return gridRow{}, io.EOF
	}
	element, err := s.seek("row", "sheetData")
	if err != nil {
		s.done = true
		return gridRow{}, err
	}
	s.at++
	if n, err := strconv.Atoi(attribute(element, "r")); err == nil {
		s.at = n
	}
	row, size := gridRow{at: s.at}, 0
	for column := 1; ; column++ {
		cell, err := s.seek("c", "row")
		if errors.Is(err, io.EOF) {
			return row, nil
		} else if err != nil {
			return row, err
		}
		if letters := strings.TrimRight(attribute(cell, "r"), "0123456789"); letters != "" {
			if column, err = excelize.ColumnNameToNumber(letters); err != nil {
				return row, err
			}
		}
		raw, err := s.text("c")
		if err != nil {
			return row, err
		}
		value, typ, err := s.book.value(raw, attribute(cell, "t"), attribute(cell, "s"))
		switch size += len(value); {
		case err != nil:
			return row, err
		case column < 1 || column > MaxColumns:
			return row, s.book.table.tooWide()
		case size > MaxRowBytes:
			return row, s.book.table.tooLong()
		case value == "":
			continue
		}
		for len(row.cells) < column {
			row.cells, row.types = append(row.cells, ""), append(row.types, Untyped)
		}
		row.cells[column-1], row.types[column-1] = value, typ
	}
}

// value returns a cell as text: a date in ISO 8601, a number in full, and an id
// with the leading zeros that its format shows.
func (w *workbook) value(raw, kind, styleIndex string) (string, Type, error) {
	switch {
	case raw == "":
		return "", Untyped, nil
	case kind == "s":
		i, err := strconv.Atoi(raw)
		if err != nil || i < 0 || i >= len(w.shared) {
			return "", Untyped, errors.New("a cell points to text that is not there")
		}
		return w.shared[i], String, nil
	case kind == "b":
		return strconv.FormatBool(raw == "1"), Boolean, nil
	}
	number, ok := parseNumber(raw)
	if !ok || kind != "" && kind != "n" {
		return raw, String, nil
	}
	var style cellStyle
	if i, err := strconv.Atoi(styleIndex); err == nil && i >= 0 && i < len(w.styles) {
		style = w.styles[i]
	}
	const lastDay = 2958465 // 9999-12-31
	if (style.date || style.time) && number >= 0 && number <= lastDay {
		if moment, err := excelize.ExcelDateToTime(number, w.mac); err == nil {
			moment = moment.Round(time.Second)
			switch {
			case !style.date && number < 1:
				return moment.Format(time.TimeOnly), Time, nil
			case !style.time && number == math.Trunc(number):
				return moment.Format(time.DateOnly), Date, nil
			}
			return moment.Format(isoDateTime), DateTime, nil
		}
	}
	text := formatNumber(number)
	if style.digits > 1 && number >= 0 && number == math.Trunc(number) {
		return strings.Repeat("0", max(0, style.digits-len(text))) + text, String, nil
	}
	return text, Double, nil
}

// cellStyle is what a number format says about the meaning of a number.
type cellStyle struct {
	date, time bool
	digits     int // of a format such as 000000
}

// formatLiterals matches the parts of a number format that are shown as they stand, and its colours.
var formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)

func (w *workbook) loadStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var sheet struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	if err := w.decode(part, &sheet); err != nil {
		return err
	}
	custom := map[int]cellStyle{}
	for _, f := range sheet.Formats {
		code := formatLiterals.ReplaceAllString(strings.ToLower(f.Code), "")
		style := cellStyle{date: strings.ContainsAny(code, "yd"), time: strings.ContainsAny(code, "hs")}
		if strings.Trim(code, "0") == "" {
			style.digits = min(len(code), 64)
		}
		custom[f.ID] = style
	}
	for _, cell := range sheet.Cells {
		style, ok := custom[cell.ID]
		if id := cell.ID; !ok { // ECMA-376 part 1, 18.8.30
			style.date = 14 <= id && id <= 17 || id == 22 || 27 <= id && id <= 31 || id == 36 || 50 <= id && id <= 58
			style.time = 18 <= id && id <= 22 || id == 45 || id == 47
		}
		w.styles = append(w.styles, style)
	}
	return nil
}
