package dataset

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"rubric/internal/fault"
)

// These parts of a workbook are held in memory, so each has its own cap.
const (
	maxSharedStringBytes = 1 << 30
	maxPartBytes         = 64 << 20
)

// workbook reads sheets straight from their XML. excelize streams rows too, but
// without each cell's type and format, which tell a date from a number from an id.
type workbook struct {
	table   *Table
	archive *zip.Reader
	parts   map[string]string // sheet name to member
	shared  []string
	styles  []cellStyle
	mac     bool // dates count from 1904
}

func (t *Table) openWorkbook(content *io.SectionReader, opts Options) error {
	archive, err := openZip(t.name, content, content.Size())
	if err != nil {
		return err
	}
	if unpackedSize(archive) > MaxUnpackedBytes {
		return tooMuchUnpacked(t.name)
	}
	if _, err := fs.Stat(archive, "xl/workbook.xml"); err != nil {
		return fault.Invalid("%s is a zip or a document, not an xlsx workbook. Save the table as xlsx or CSV.", t.name)
	}
	t.Format, t.Encoding = XLSX, "utf-8"
	w := &workbook{table: t, archive: archive, parts: map[string]string{}}
	if err := w.load(); err != nil {
		return err
	}
	if t.Sheet, err = t.chooseSheet(opts, w.peek); err != nil {
		return err
	}
	t.Name = t.Sheet
	rows, err := w.rows(t.Sheet)
	if err != nil {
		return err
	}
	return t.useGrid(rows, opts)
}

// chooseSheet applies Options.Sheet. peek returns a sheet's first rows.
func (t *Table) chooseSheet(opts Options, peek func(sheet string) ([]gridRow, error)) (string, error) {
	if opts.Sheet != "" {
		if i := slices.IndexFunc(t.Sheets, func(s string) bool { return strings.EqualFold(s, opts.Sheet) }); i >= 0 {
			return t.Sheets[i], nil
		}
		return "", fault.Invalid("%s has no sheet %q. It has %s.", t.name, opts.Sheet, strings.Join(t.Sheets, ", "))
	}
	var used []string
	for _, sheet := range t.Sheets {
		rows, err := peek(sheet)
		if err != nil {
			return "", err
		}
		if expectedRow(rows, opts.Expect) >= 0 {
			return sheet, nil
		}
		if len(rows) > 0 {
			used = append(used, sheet)
		}
	}
	if len(used) == 0 {
		return "", fault.Invalid("%s is empty.", t.name)
	}
	return used[0], nil
}

func (w *workbook) peek(sheet string) ([]gridRow, error) {
	rows, err := w.rows(sheet)
	if err != nil {
		return nil, err
	}
	return rows.first()
}

func (w *workbook) load() error {
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := w.decode("xl/workbook.xml", &book); err != nil {
		return err
	}
	if err := w.decode("xl/_rels/workbook.xml.rels", &links); err != nil {
		return err
	}
	w.mac = book.Properties.Date1904
	sheetParts := map[string]string{}
	for _, link := range links.All {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		var err error
		switch path.Base(link.Type) {
		case "worksheet":
			sheetParts[link.ID] = part
		case "sharedStrings":
			err = w.loadSharedStrings(part)
		case "styles":
			err = w.loadStyles(part)
		}
		if err != nil {
			return err
		}
	}
	var hidden []string
	for _, sheet := range book.Sheets {
		part, ok := sheetParts[sheet.ID]
		if !ok {
			continue
		}
		w.parts[sheet.Name] = part
		if sheet.State == "" || sheet.State == "visible" {
			w.table.Sheets = append(w.table.Sheets, sheet.Name)
		} else {
			hidden = append(hidden, sheet.Name)
		}
	}
	w.table.Sheets = append(w.table.Sheets, hidden...)
	return nil
}

func (w *workbook) open(part string, limit int64) (io.Reader, error) {
	file, err := w.archive.Open(part)
	if err != nil {
		return nil, w.damaged(part, err)
	}
	w.table.closers = append(w.table.closers, file.Close)
	if info, err := file.Stat(); err != nil || info.Size() > limit {
		return nil, fault.TooLarge("%s: its part %s unpacks to more than the limit of %d MB. Save the sheet as CSV.", w.table.name, part, limit>>20)
	}
	return file, nil
}

func (w *workbook) decode(part string, into any) error {
	r, err := w.open(part, maxPartBytes)
	if err != nil {
		return err
	}
	return w.damaged(part, xml.NewDecoder(r).Decode(into))
}

func (w *workbook) damaged(part string, err error) error {
	if err == nil || fault.From(err) != nil {
		return err
	}
	return fault.Invalid("%s is damaged in its part %s (%v). Open it in a spreadsheet and save it again.", w.table.name, part, err)
}

func (w *workbook) loadSharedStrings(part string) error {
	r, err := w.open(part, maxSharedStringBytes)
	if err != nil {
		return err
	}
	s := newSheetScanner(w, r)
	for {
		if _, err := s.seek("si", "sst"); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return w.damaged(part, err)
		}
		text, err := s.text("si")
		if err != nil {
			return w.damaged(part, err)
		}
		w.shared = append(w.shared, text)
	}
}

func (w *workbook) rows(sheet string) (grid, error) {
	r, err := w.open(w.parts[sheet], MaxUnpackedBytes)
	if err != nil {
		return nil, err
	}
	s := newSheetScanner(w, r)
	return func() (gridRow, error) {
		for {
			row, err := s.row()
			if errors.Is(err, io.EOF) {
				return row, err
			}
			if err != nil || filled(row.cells) > 0 {
				return row, w.damaged(w.parts[sheet], err)
			}
		}
	}, nil
}
