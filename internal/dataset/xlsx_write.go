package dataset

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"rubric/internal/fault"
)

const (
	xlsxRows     = excelize.TotalRows
	labelSheet   = "Columns"
	xlsxSheetLen = 31
)

var (
	notSheetName = regexp.MustCompile(`[\[\]:*?/\\'\x00-\x1f]`)
	// needsEscape matches what XML cannot hold, and text that looks like the escape for it.
	needsEscape = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|_x[0-9A-Fa-f]{4}`)

	momentFormats = map[Type]string{Date: "yyyy-mm-dd", DateTime: "yyyy-mm-dd hh:mm:ss"}
	// A spreadsheet has no dates before 1900, and miscounts that February.
	firstSheetDay = time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC)
)

// writeWorkbook writes text as text cells, which a spreadsheet never evaluates.
func writeWorkbook(w io.Writer, s *spool) error {
	book := excelize.NewFile()
	defer book.Close()
	name, _ := cutBytes(cmp.Or(notSheetName.ReplaceAllString(s.Name, "_"), "Data"), xlsxSheetLen)
	if strings.EqualFold(name, labelSheet) {
		name = "Data"
	}
	if err := book.SetSheetName("Sheet1", name); err != nil {
		return err
	}
	if err := writeLabels(book, s.Columns); err != nil {
		return err
	}
	sheet, styles, err := startSheet(book, name, s)
	if err != nil {
		return err
	}
	cells, at := make([]any, len(s.Columns)), 1
	err = s.each(func(row []string) error {
		at++
		for i, cell := range row {
			cells[i] = sheetValue(cell, s.Columns[i].Type, styles)
			if text, ok := cells[i].(string); ok && len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
				return fault.TooLarge("Row %d of %s is longer than the %d characters that a cell holds. Choose another format.",
					at-1, columnTitle(s.Columns[i], i), excelize.TotalCellChars)
			}
		}
		return sheet.SetRow(fmt.Sprint("A", at), cells)
	})
	if err != nil {
		return err
	}
	if err := sheet.Flush(); err != nil {
		return err
	}
	return book.Write(w)
}

func startSheet(book *excelize.File, name string, s *spool) (*excelize.StreamWriter, map[Type]int, error) {
	sheet, err := book.NewStreamWriter(name)
	if err != nil {
		return nil, nil, err
	}
	styles := map[Type]int{}
	for _, typ := range []Type{Date, DateTime} {
		if styles[typ], err = book.NewStyle(&excelize.Style{CustomNumFmt: new(momentFormats[typ])}); err != nil {
			return nil, nil, err
		}
	}
	bold, err := book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err != nil {
		return nil, nil, err
	}
	header := make([]any, len(s.Columns))
	for i, c := range s.Columns {
		header[i] = excelize.Cell{StyleID: bold, Value: escapeCell(c.Name)}
		if err := sheet.SetColWidth(i+1, i+1, float64(min(max(len(c.Name), s.seen[i].longest)+3, 50))); err != nil {
			return nil, nil, err
		}
	}
	if err := sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return nil, nil, err
	}
	return sheet, styles, sheet.SetRow("A1", header)
}

func sheetValue(cell string, typ Type, styles map[Type]int) any {
	switch {
	case cell == "":
		return nil
	case typ == Boolean:
		return cell == "true"
	case typ.Numeric() && !specialMissing(cell):
		x, _ := parseNumber(cell)
		return x
	case momentFormats[typ] != "":
		// A partial date, such as 2024-03, stays text.
		if moment, err := time.Parse(serials[typ].layout, cell); err == nil && moment.After(firstSheetDay) && moment.Nanosecond() == 0 {
			return excelize.Cell{StyleID: styles[typ], Value: moment}
		}
	}
	return escapeCell(cell)
}

func escapeCell(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '_' || r >= 0xfffe }) {
		return text
	}
	return needsEscape.ReplaceAllStringFunc(text, func(match string) string {
		runes := []rune(match)
		return fmt.Sprintf("_x%04X_%s", runes[0], string(runes[1:]))
	})
}

// writeLabels adds a second sheet, as a header row has room for names only.
func writeLabels(book *excelize.File, columns []Column) error {
	if !slices.ContainsFunc(columns, func(c Column) bool { return c.Label != "" }) {
		return nil
	}
	if _, err := book.NewSheet(labelSheet); err != nil {
		return err
	}
	for i, c := range slices.Concat([]Column{{Name: "Column", Label: "Label", Type: "Type"}}, columns) {
		if err := book.SetSheetRow(labelSheet, fmt.Sprint("A", i+1), &[]string{c.Name, c.Label, string(c.Type)}); err != nil {
			return err
		}
	}
	return book.SetColWidth(labelSheet, "A", "B", 40)
}
