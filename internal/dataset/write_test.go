package dataset

import (
	"bytes"
	"flag"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"rubric/internal/words"
)

func init() { _ = flag.Set("rapid.seed", "7") }

func writtenWithNotes(t testing.TB, format string, meta Meta, rows [][]string) ([]byte, string) {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(format, &out, meta)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), strings.Join(w.Notes(), "\n")
}

func written(t testing.TB, format string, meta Meta, rows [][]string) []byte {
	t.Helper()
	file, _ := writtenWithNotes(t, format, meta, rows)
	return file
}

var (
	typedMeta = Meta{Name: "AE", Label: "Adverse Events", Created: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), Columns: []Column{
		{Name: "USUBJID", Label: "Subject", Type: String},
		{Name: "AETERM", Label: "Reported Term", Type: String},
		{Name: "DOSE", Label: "Dose", Type: Double, Display: "8.2"},
		{Name: "START", Label: "Start", Type: Date, Serial: true, Display: "DATE9."},
	}}
	typedRows = [][]string{{"000123", "Ménière 头痛", "-0.1", "2024-02-29"}, {"000124", "", "", ""}, {"000125", "=1+1", "1e+30", "1959-12-31"}}
)

func TestLabelsAndTypesSurvive(t *testing.T) {
	for _, format := range []string{XPORT, JSON, NDJSON, DSJC} {
		t.Run(format, func(t *testing.T) {
			meta, rows := mustRead(t, fileOf(t, written(t, format, typedMeta, typedRows)), Options{})
			equal(t, typedRows, rows)
			equal(t, typedMeta.Columns, meta.Columns)
			equal(t, []string{"AE", "Adverse Events", format}, []string{meta.Name, meta.Label, meta.Format})
		})
	}
}

func TestSameTableSameBytes(t *testing.T) {
	for _, format := range Writable {
		if !bytes.Equal(written(t, format, typedMeta, typedRows), written(t, format, typedMeta, typedRows)) {
			t.Errorf("%s differs between two writes", format)
		}
	}
}

func TestAnyValueComesBack(t *testing.T) {
	text := rapid.OneOf(rapid.StringN(0, 20, 60), rapid.StringMatching(`['=+@ ,;|"\t\r\n(a1-]{0,6}`), rapid.Just("_x0041__x005F_"))
	number := rapid.Map(rapid.Float64Range(-1e60, 1e60), func(x float64) string {
		if !inIBMRange(x) {
			return ""
		}
		return formatNumber(x)
	})
	meta := Meta{Columns: []Column{{Name: "ID"}, {Name: "TEXT"}, {Name: "X", Type: Double}}}
	for _, format := range []string{CSV, TSV, XLSX, XPORT, JSON, NDJSON} {
		t.Run(format, func(t *testing.T) {
			rapid.Check(t, func(r *rapid.T) {
				rows := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) []string {
					cell := words.Storable(text.Draw(r, "text"))
					if format == XPORT {
						cell = strings.TrimRight(cell, " ") // SAS has no trailing blanks
					}
					return []string{"007", cell, number.Draw(r, "number")}
				}), 1, 8).Draw(r, "rows")
				_, got, err := readAll(t, fileOf(t, written(t, format, meta, rows)), Options{Expect: []string{"ID"}})
				if diff := cmp.Diff(rows, got); err != nil || diff != "" {
					r.Fatal(err, diff)
				}
			})
		})
	}
}

func TestIBMFloats(t *testing.T) {
	// Worked by hand: 118.625 is 0x76.A, so the exponent is 64+2.
	for x, bits := range map[float64]uint64{1: 0x4110000000000000, -118.625: 0xc276a00000000000, 0.0625: 0x4010000000000000, math.Pow(16, -3): 0x3e10000000000000} {
		equal(t, bits, toIBM(x))
	}
}

func TestFormulasStayText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", "+cmd|x!A0": "'+cmd|x!A0", " =A1": "' =A1", "'=A1": "''=A1",
		"-5": "-5", "-1e+21": "-1e+21", "-": "-", "+ve": "+ve", "- rash (left arm)": "- rash (left arm)", "'flu": "'flu", "a=b": "a=b",
	} {
		equal(t, "A,B\n1,"+want+"\n", string(written(t, CSV, Meta{Columns: []Column{{Name: "A"}, {Name: "B"}}}, [][]string{{"1", cell}})))
	}
	book, err := excelize.OpenReader(bytes.NewReader(written(t, XLSX, typedMeta, typedRows)))
	if err != nil {
		t.Fatal(err)
	}
	formula, _ := book.GetCellFormula("AE", "B4")
	value, _ := book.GetCellValue("AE", "B4")
	date, _ := book.GetCellValue("AE", "D2")
	label, _ := book.GetCellValue(labelSheet, "B3")
	equal(t, []string{"", "=1+1", "2024-02-29", "Reported Term"}, []string{formula, value, date, label})
}

func TestXportRenamesVisibly(t *testing.T) {
	long := strings.Repeat("é", 30)
	file, notes := writtenWithNotes(t, XPORT, Meta{Columns: []Column{{Name: "VERBATIM_A"}, {Name: "VERBATIM_B"}, {Name: ""}, {Name: "verbati1", Label: long}}}, nil)
	meta, _ := mustRead(t, fileOf(t, file), Options{})
	equal(t, []string{"VERBATIM", "VERBATI2", "VAR3", "verbati1"}, meta.Names())
	equal(t, []string{"VERBATIM_B", long[:40]}, []string{meta.Columns[1].Label, meta.Columns[3].Label})
	for _, want := range []string{"VERBATIM_B is named VERBATI2", "Column 3 is named VAR3", long} {
		if !strings.Contains(notes, want) {
			t.Errorf("the notes lack %q:\n%s", want, notes)
		}
	}
}

func TestXportContinuesLongValuesBetweenCharacters(t *testing.T) {
	rows := [][]string{{"x" + strings.Repeat("é", 150)}, {strings.Repeat("a", 199) + " b"}}
	file, notes := writtenWithNotes(t, XPORT, Meta{Columns: []Column{{Name: "AETERM"}}}, rows)
	meta, got := mustRead(t, fileOf(t, file), Options{})
	equal(t, []string{"AETERM", "AETERM1"}, meta.Names())
	equal(t, rows, [][]string{{got[0][0] + got[0][1]}, {got[1][0] + got[1][1]}})
	equal(t, true, strings.Contains(notes, "AETERM continues in AETERM1"))
}

func TestNumberColumnWithOtherValuesBecomesText(t *testing.T) {
	for _, odd := range []string{"007", "NA", "12345678901234567891"} {
		rows := [][]string{{"1"}, {odd}}
		file, notes := writtenWithNotes(t, XPORT, Meta{Columns: []Column{{Name: "SITE", Type: Double}}}, rows)
		_, got := mustRead(t, fileOf(t, file), Options{})
		equal(t, rows, got)
		equal(t, true, strings.Contains(notes, "SITE is written as text"))
	}
}

func TestParquetKeepsOrderTypesAndLabels(t *testing.T) {
	content := written(t, Parquet, typedMeta, typedRows)
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, [][]string{{"USUBJID"}, {"AETERM"}, {"DOSE"}, {"START"}}, file.Schema().Columns())
	labels, _ := file.Lookup("column_labels")
	equal(t, true, strings.Contains(labels, `"AETERM":"Reported Term"`))
	rows := make([]parquet.Row, 3)
	n, _ := parquet.NewReader(file).ReadRows(rows)
	equal(t, []any{3, "Ménière 头痛", -0.1, int32(19782), true}, []any{n, rows[0][1].String(), rows[0][2].Double(), rows[0][3].Int32(), rows[1][2].IsNull()})
}
