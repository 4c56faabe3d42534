package dataset

import (
	"archive/zip"
	"bufio"
	"cmp"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"

	"rubric/internal/fault"
)

const (
	xlsxRows   = excelize.TotalRows
	labelSheet = "Columns"

	sheetSpace = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	linkTypes  = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	linksStart = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	sheetTypes = "application/vnd.openxmlformats-officedocument.spreadsheetml"

	// The styles are, in order: plain, bold, date, date and time.
	sheetStyles = `<styleSheet ` + sheetSpace + `>` +
		`<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/><numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>` +
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>` +
		`<cellXfs count="4"><xf xfId="0"/><xf xfId="0" fontId="1" applyFont="1"/>` +
		`<xf xfId="0" numFmtId="164" applyNumberFormat="1"/><xf xfId="0" numFmtId="165" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
)

var (
	notSheetName = regexp.MustCompile(`[\[\]:*?/\\'\x00-\x1f]`)
	// needsEscape matches what XML cannot hold, and text that looks like the escape for it.
	needsEscape = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|_x[0-9A-Fa-f]{4}`)

	momentStyles = map[Type]string{Date: ` s="2"`, DateTime: ` s="3"`}
	// A spreadsheet has no dates before 1900, and miscounts that February.
	sheetEpoch    = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	firstSheetDay = time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC)
)

type sheet struct {
	name    string
	columns []Column
	seen    []survey
	each    func(use func(row []string) error) error
}

// writeWorkbook writes text as text cells, which a spreadsheet never evaluates.
// excelize's writer rounds numbers to 15 digits, so the XML is written here.
func writeWorkbook(w io.Writer, s *spool) error {
	name, _ := cutBytes(cmp.Or(notSheetName.ReplaceAllString(s.Name, "_"), "Data"), excelize.MaxSheetNameLength)
	sheets := []sheet{{name, s.Columns, s.seen, s.each}}
	if !strings.EqualFold(name, labelSheet) && slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Label != "" }) {
		sheets = append(sheets, labelsOf(s.Columns))
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	part := func(name, start string) (io.Writer, error) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: s.Created})
		if err == nil {
			_, err = io.WriteString(w, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`+"\n"+start)
		}
		return w, err
	}
	for _, p := range workbookParts(sheets) {
		if _, err := part(p[0], p[1]); err != nil {
			return err
		}
	}
	for i, sheet := range sheets {
		w, err := part(fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1), sheet.start())
		if err != nil {
			return err
		}
		if err := alongside(w, sheet.writeRows); err != nil {
			return err
		}
	}
	return archive.Close()
}

// alongside lets write work on one core while w, which compresses, works on another.
func alongside(w io.Writer, write func(io.Writer) error) error {
	const chunk = 256 << 10
	from, to := io.Pipe()
	var group errgroup.Group
	group.Go(func() error {
		_, err := io.CopyBuffer(w, from, make([]byte, chunk))
		from.CloseWithError(err)
		return err
	})
	buffer := bufio.NewWriterSize(to, chunk)
	err := cmp.Or(write(buffer), buffer.Flush())
	to.CloseWithError(err)
	return cmp.Or(err, group.Wait())
}

// labelsOf makes a second sheet, as a header row has room for names only.
func labelsOf(columns []Column) sheet {
	return sheet{
		name: labelSheet, columns: []Column{{Name: "Column"}, {Name: "Label"}, {Name: "Type"}},
		seen: []survey{{longest: 24}, {longest: 48}, {longest: 8}},
		each: func(use func([]string) error) error {
			for _, c := range columns {
				if err := use([]string{c.Name, c.Label, string(c.Type)}); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func workbookParts(sheets []sheet) [][2]string {
	var types, names, links string
	for i, s := range sheets {
		types += fmt.Sprintf(`<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="%s.worksheet+xml"/>`, i+1, sheetTypes)
		names += fmt.Sprintf(`<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, html.EscapeString(s.name), i+1)
		links += fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/worksheet" Target="worksheets/sheet%[1]d.xml"/>`, i+1, linkTypes)
	}
	return [][2]string{
		{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + sheetTypes + `.sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + sheetTypes + `.styles+xml"/>` + types + `</Types>`},
		{"_rels/.rels", linksStart + `<Relationship Id="rId1" Type="` + linkTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook ` + sheetSpace + ` xmlns:r="` + linkTypes + `"><bookViews><workbookView/></bookViews><sheets>` + names + `</sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", linksStart + links + `<Relationship Id="rId9" Type="` + linkTypes + `/styles" Target="styles.xml"/></Relationships>`},
		{"xl/styles.xml", sheetStyles},
	}
}

// start freezes the header row and fits the columns to their values.
func (s sheet) start() string {
	var b strings.Builder
	b.WriteString(`<worksheet ` + sheetSpace + `><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`)
	for i, c := range s.columns {
		fmt.Fprintf(&b, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(max(len(c.Name), s.seen[i].longest)+3, 50))
	}
	return b.String() + `</cols><sheetData>`
}

func (s sheet) writeRows(w io.Writer) error {
	letters := make([]string, len(s.columns))
	for i := range letters {
		var err error
		if letters[i], err = excelize.ColumnNumberToName(i + 1); err != nil {
			return fault.TooLarge("A sheet holds at most %d columns. Choose another format.", MaxColumns)
		}
	}
	var line []byte
	at := 0
	write := func(row []string) error {
		at++
		number := strconv.Itoa(at)
		line = append(append(append(line[:0], `<row r="`...), number...), `">`...)
		for i, cell := range row {
			if cell == "" {
				continue
			}
			if len(cell) > excelize.TotalCellChars && len(utf16.Encode([]rune(cell))) > excelize.TotalCellChars {
				return fault.TooLarge("Row %d of %s is longer than the %d characters that a cell holds. Choose another format.",
					at-1, columnTitle(s.columns[i], i), excelize.TotalCellChars)
			}
			line = append(append(append(append(line, `<c r="`...), letters[i]...), number...), '"')
			if at == 1 {
				line = appendSheetValue(append(line, ` s="1"`...), cell, String)
			} else {
				line = appendSheetValue(line, cell, s.columns[i].Type)
			}
		}
		line = append(line, `</row>`...)
		_, err := w.Write(line)
		return err
	}
	if err := write(Meta{Columns: s.columns}.Names()); err != nil {
		return err
	}
	if err := s.each(write); err != nil {
		return err
	}
	_, err := io.WriteString(w, `</sheetData></worksheet>`)
	return err
}

// appendSheetValue finishes a cell whose start tag is still open.
func appendSheetValue(line []byte, cell string, typ Type) []byte {
	value := func(attributes, v string) []byte {
		return append(append(append(append(line, attributes...), `><v>`...), v...), `</v></c>`...)
	}
	switch {
	case typ == Boolean && cell == "true":
		return value(` t="b"`, "1")
	case typ == Boolean:
		return value(` t="b"`, "0")
	case typ.Numeric() && !specialMissing(cell):
		return value("", cell)
	case typ == Date || typ == DateTime:
		// A partial date, such as 2024-03, stays text.
		if moment, err := time.Parse(serials[typ].layout, cell); err == nil && moment.After(firstSheetDay) && moment.Nanosecond() == 0 {
			return value(momentStyles[typ], formatNumber(float64(moment.Unix()-sheetEpoch.Unix())/86400))
		}
	}
	if strings.ContainsFunc(cell, func(r rune) bool { return r < ' ' || r == '_' || r == '<' || r == '>' || r == '&' || r >= 0xfffe }) {
		cell = needsEscape.ReplaceAllStringFunc(cell, func(match string) string {
			runes := []rune(match)
			return fmt.Sprintf("_x%04X_%s", runes[0], string(runes[1:]))
		})
		cell = strings.ReplaceAll(html.EscapeString(cell), "\r", "&#13;")
	}
	if strings.TrimSpace(cell) != cell {
		line = append(line, ` t="inlineStr"><is><t xml:space="preserve">`...)
	} else {
		line = append(line, ` t="inlineStr"><is><t>`...)
	}
	return append(append(line, cell...), `</t></is></c>`...)
}
