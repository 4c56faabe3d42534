package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"testing"

	"rubric/internal/fault"
	"rubric/internal/words"
)

// checkContent requires a fault, or rows that keep Next's promises.
func checkContent(t *testing.T, content []byte) {
	if bytes.HasPrefix(content, []byte(sas7bdatMagic)) {
		t.Skip("ReadStat's to parse")
	}
	table := &Table{ctx: t.Context(), name: "fuzz"}
	defer table.Close()
	err := table.recognise(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), Options{Expect: []string{"AETERM"}})
	for err == nil {
		var row []string
		if row, err = table.Next(); err == nil && len(row) != len(table.Columns) {
			t.Fatalf("%d cells for %d columns", len(row), len(table.Columns))
		}
		for _, cell := range row {
			if cell != words.Storable(cell) {
				t.Fatalf("Postgres cannot hold %q", cell)
			}
		}
	}
	if !errors.Is(err, io.EOF) && fault.From(err) == nil {
		t.Fatalf("not a fault: %v", err)
	}
}

func fuzzFormats(f *testing.F, formats ...string) {
	for _, format := range formats {
		f.Add(written(f, format, typedMeta, typedRows))
	}
	f.Fuzz(checkContent)
}

func FuzzDelimited(f *testing.F)   { fuzzFormats(f, CSV, TSV) }
func FuzzXport(f *testing.F)       { fuzzFormats(f, XPORT) }
func FuzzDatasetJSON(f *testing.F) { fuzzFormats(f, JSON, NDJSON, DSJC) }

// FuzzSheet varies a sheet's XML, as a checksum stops any change to the zip around it.
func FuzzSheet(f *testing.F) {
	const part = "xl/worksheets/sheet1.xml"
	content := written(f, XLSX, typedMeta, typedRows)
	book, _ := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	seed, _ := book.Open(part)
	sheet, _ := io.ReadAll(seed)
	f.Add(sheet)
	f.Fuzz(func(t *testing.T, sheet []byte) {
		var out bytes.Buffer
		z := zip.NewWriter(&out)
		for _, member := range book.File {
			if member.Name != part {
				_ = z.Copy(member)
			}
		}
		w, _ := z.CreateHeader(&zip.FileHeader{Name: part})
		_, _ = w.Write(sheet)
		_ = z.Close()
		checkContent(t, out.Bytes())
	})
}

func FuzzSASHeader(f *testing.F) {
	seed := make([]byte, 600)
	seed[37], seed[197], seed[201], seed[256+20], seed[256+24], seed[256+28] = 1, 1, 1, 1, 64, 64
	copy(seed[256+64:], "\xfe\xfb\xff\xff")
	f.Add(seed)
	f.Fuzz(func(t *testing.T, content []byte) {
		if header := readSASHeader(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))); len(header.displays) > MaxColumns {
			t.Fatalf("%d columns", len(header.displays))
		}
	})
}
