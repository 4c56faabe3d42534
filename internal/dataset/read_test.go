package dataset

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"rubric/internal/fault"
)

func fileOf(t testing.TB, content []byte) File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "upload")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return File{Name: "cm.dat", Path: path}
}

func readAll(t testing.TB, f File, opts Options) (Meta, [][]string, error) {
	table, err := Open(t.Context(), f, opts)
	if err != nil {
		return Meta{}, nil, err
	}
	defer table.Close()
	var rows [][]string
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return table.Meta, rows, nil
		} else if err != nil {
			return table.Meta, rows, err
		}
		rows = append(rows, row)
	}
}

func mustRead(t testing.TB, f File, opts Options) (Meta, [][]string) {
	t.Helper()
	meta, rows, err := readAll(t, f, opts)
	if err != nil {
		t.Fatal(err)
	}
	return meta, rows
}

func encode(t testing.TB, enc encoding.Encoding, text string) string {
	t.Helper()
	out, err := enc.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func equal(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantFault(t testing.TB, err error, words ...string) {
	t.Helper()
	if fault.From(err) == nil {
		t.Fatalf("got %v, want a fault", err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean = "ID,TERM,DOSE\n001,Ménière’s,5 µg\n002,\"a, b\",\n"
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write([]byte(clean))
	_ = z.Close()
	for name, text := range map[string]string{
		"clean":            clean,
		"byte order mark":  "\ufeff" + clean,
		"Windows-1252":     encode(t, charmap.Windows1252, clean),
		"UTF-16":           encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline":  strings.TrimSpace(clean),
		"semicolons":       "sep=;\nID;TERM;DOSE\n001;Ménière’s;5 µg\n002;a, b;\n",
		"tabs, short rows": "ID\tTERM\tDOSE\n001\tMénière’s\t5 µg\n002\ta, b\n",
		"title":            "Study 12, week 3\n\nListing,,\n" + clean,
		"empty rows":       strings.ReplaceAll(clean, "\n", "\n,,\n\n") + "\x1a",
		"gzip":             zipped.String(),
	} {
		t.Run(name, func(t *testing.T) {
			meta, rows := mustRead(t, fileOf(t, []byte(text)), Options{Expect: []string{"term"}})
			equal(t, []string{"ID", "TERM", "DOSE"}, meta.Names())
			equal(t, [][]string{{"001", "Ménière’s", "5 µg"}, {"002", "a, b", ""}}, rows)
		})
	}
}

func TestAwkwardText(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want [][]string
	}{
		"quotes inside values":        {"a,b\n5\" wound,\"water pill\" 20 mg\n", [][]string{{"a", "b"}, {`5" wound`, `"water pill" 20 mg`}}},
		"one column with commas":      {"verbatim\nrash\nnausea, vomiting\n\"\"\n", [][]string{{"verbatim"}, {"rash"}, {"nausea, vomiting"}, {""}}},
		"one unknown column":          {"said\nrash\nnausea, vomiting\nfever\n", [][]string{{"said"}, {"rash"}, {"nausea, vomiting"}, {"fever"}}},
		"unnamed and repeated":        {",x,x\n1,2,3\n", [][]string{{"", "x", "x"}, {"1", "2", "3"}}},
		"expected name as a value":    {"a,b,c\n1,verbatim,3\n", [][]string{{"a", "b", "c"}, {"1", "verbatim", "3"}}},
		"line break in a value":       {"a,b\r\n\"x\r\ny\",2\r\n", [][]string{{"a", "b"}, {"x\r\ny", "2"}}},
		"stray NUL":                   {"a,b\nx\x00y,2\n", [][]string{{"a", "b"}, {"xy", "2"}}},
		"an accent after a long way ": {"a\n" + strings.Repeat("the ", 50_000) + "\né\n", [][]string{{"a"}, {strings.Repeat("the ", 50_000)}, {"é"}}},
	} {
		t.Run(name, func(t *testing.T) {
			meta, rows := mustRead(t, fileOf(t, []byte(c.text)), Options{Expect: []string{"verbatim"}})
			equal(t, c.want, append([][]string{meta.Names()}, rows...))
		})
	}
}

func TestEncodingIsStatedAndCanBeChosen(t *testing.T) {
	text := "AETERM\n" + strings.Repeat("頭が痛いです\nめまいと吐き気があります\n", 20)
	meta, rows := mustRead(t, fileOf(t, []byte(encode(t, japanese.ShiftJIS, text))), Options{})
	equal(t, []string{"shift_jis", "頭が痛いです"}, []string{meta.Encoding, rows[0][0]})

	meta, rows = mustRead(t, fileOf(t, []byte(encode(t, charmap.Windows1250, "AETERM\nból głowy\n"))), Options{Encoding: "cp1250"})
	equal(t, []string{"windows-1250", "ból głowy"}, []string{meta.Encoding, rows[0][0]})
}

func TestXportInWindows1252(t *testing.T) {
	file := written(t, XPORT, Meta{Columns: []Column{{Name: "AETERM", Label: "Crohn#s"}}}, [][]string{{"5 ~g"}})
	file = bytes.ReplaceAll(bytes.ReplaceAll(file, []byte("#"), []byte{0x92}), []byte("~"), []byte{0xb5})
	meta, rows := mustRead(t, fileOf(t, file), Options{})
	equal(t, []string{"windows-1252", "Crohn’s", "5 µg"}, []string{meta.Encoding, meta.Columns[0].Label, rows[0][0]})
}

func TestXportWithTwoDatasets(t *testing.T) {
	dm := written(t, XPORT, Meta{Name: "DM", Columns: []Column{{Name: "SEX"}}}, [][]string{{"F"}})
	ae := written(t, XPORT, Meta{Name: "AE", Columns: []Column{{Name: "AETERM"}}}, [][]string{{"rash"}})
	f := fileOf(t, append(dm, ae[3*xportRecord:]...))
	_, rows := mustRead(t, f, Options{})
	equal(t, [][]string{{"F"}}, rows)
	_, rows = mustRead(t, f, Options{Expect: []string{"AETERM"}})
	equal(t, [][]string{{"rash"}}, rows)
}

func TestWorkbookCells(t *testing.T) {
	book := excelize.NewFile()
	_ = book.SetCellStr("Sheet1", "A1", "Read me first")
	_, _ = book.NewSheet("CM")
	_ = book.SetCellStr("CM", "A1", "Concomitant medications")
	_ = book.SetSheetRow("CM", "A3", &[]any{"ID", "CMTRT", "START", "DOSE", "ONGOING"})
	_ = book.SetSheetRow("CM", "A5", &[]any{123, "aspirin", 45306, 0.1234567, true})
	for cell, style := range map[string]*excelize.Style{"A5": {CustomNumFmt: new("000000")}, "C5": {NumFmt: 14}, "D5": {NumFmt: 2}} {
		id, _ := book.NewStyle(style)
		_ = book.SetCellStyle("CM", cell, cell, id)
	}
	content, _ := book.WriteToBuffer()
	f := fileOf(t, content.Bytes())

	meta, rows := mustRead(t, f, Options{Expect: []string{"CMTRT"}})
	equal(t, [][]string{{"000123", "aspirin", "2024-01-15", "0.1234567", "true"}}, rows)
	equal(t, []Column{{Name: "ID", Type: String}, {Name: "CMTRT", Type: String}, {Name: "START", Type: Date}, {Name: "DOSE", Type: Double}, {Name: "ONGOING", Type: Boolean}}, meta.Columns)
	meta, _ = mustRead(t, f, Options{Sheet: "sheet1"})
	equal(t, []string{"Read me first"}, meta.Names())
	_, _, err := readAll(t, f, Options{Sheet: "AE"})
	wantFault(t, err, `no sheet "AE"`, "Sheet1, CM")
}

func TestJSONWithRowsBeforeColumns(t *testing.T) {
	_, rows := mustRead(t, fileOf(t, []byte(`{"rows":[[1.50,null]],"columns":[{"name":"A"},{"name":"B"}],"records":1}`)), Options{})
	equal(t, [][]string{{"1.5", ""}}, rows)
}

func TestBadFilesAreNamedWithPlaceAndCause(t *testing.T) {
	meta, rows := Meta{Columns: []Column{{Name: "A"}}}, [][]string{{strings.Repeat("x", 150)}, {strings.Repeat("y", 150)}}
	cut := func(format string, by int) string {
		file := written(t, format, meta, rows)
		return string(file[:len(file)-by])
	}
	for name, c := range map[string]struct{ content, says string }{
		"empty":               {"", "is empty"},
		"blank":               {"\n,,\n", "is empty"},
		"binary":              {"\x7fELF\x00\x00\x00\x00\x01", "not a table"},
		"CPORT":               {"**COMPRESSED** **COMPRESSED**", "CPORT"},
		"old Excel":           {"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"},
		"unquoted separator":  {"a,b\n1,2\n3,4\n1,x, y\n", "line 4: it has 3 cells"},
		"unclosed quote":      {"a,b\n1,2\n3,\"x\n4,y\n", "line 3: a double quote"},
		"quote joins rows":    {"a,b\n1,2\n3,\"x\n4,\"y\"\n", "line 3: a double quote opens a value that runs into line 4"},
		"CSV cut":             {"a,b,c\n1,2,3\n4,5", "line 3: the file ends"},
		"XPORT cut":           {cut(XPORT, 7), "cut off"},
		"XPORT cut at record": {cut(XPORT, 80), "row 2: the file ends"},
		"XPORT header cut":    {cut(XPORT, 640), "header"},
		"xlsx cut":            {cut(XLSX, 100), "cut off"},
		"JSON cut":            {cut(JSON, 20), "row 2: the file ends"},
		"NDJSON lacks a row":  {cut(NDJSON, 155), "has 2 records, but has 1"},
		"dsjc cut":            {cut(DSJC, 10), "cut off"},
		"other JSON":          {`[{"a":1}]`, "not Dataset-JSON"},
		"Dataset-JSON 1.0":    {`{"datasetJSONVersion":"1.0.0","clinicalData":{}}`, "version 1.1"},
		"endless row":         {"a\n" + strings.Repeat("x", MaxRowBytes+sniffBytes+1), "limit of 16 MB"},
		"too many columns":    {"a,b\n1,2\n3,4\n" + strings.Repeat("x,", MaxColumns+1), "limit of 16384 columns"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := readAll(t, fileOf(t, []byte(c.content)), Options{})
			wantFault(t, err, "cm.dat", c.says)
		})
	}
}

func TestOversizeFileIsRefusedUnread(t *testing.T) {
	f := fileOf(t, nil)
	if err := os.Truncate(f.Path, MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	_, _, err := readAll(t, f, Options{})
	wantFault(t, err, "limit of 8 GB")
}
