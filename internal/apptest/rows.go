package apptest

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"rubric/internal/export"
	"rubric/internal/study"
)

// Row is a row of an export, by column name.
type Row map[string]string

// Rows reads CSV as a program that knows nothing of Rubric would.
func Rows(t testing.TB, data []byte) []Row {
	t.Helper()
	lines, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF")))).ReadAll()
	Check(t, err)
	var rows []Row
	for _, line := range lines[1:] {
		row := Row{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// Export returns a dataset's rows with their coding.
func (r *Rubric) Export(d study.Dataset) []Row {
	r.t.Helper()
	var out bytes.Buffer
	Check(r.t, r.Exports.Dataset(r.t.Context(), r.System, d.ID, "csv", &out))
	return Rows(r.t, out.Bytes())
}

// Pool returns the rows of one domain's datasets, exported together.
func (r *Rubric) Pool(layout export.Layout, datasets ...study.Dataset) []Row {
	r.t.Helper()
	_, content := r.ExportFile(export.Request{Format: "csv", Layout: layout}, datasets...)
	return Rows(r.t, content)
}

// ExportFile makes an export and returns its first file.
func (r *Rubric) ExportFile(request export.Request, datasets ...study.Dataset) (export.Export, []byte) {
	r.t.Helper()
	for _, d := range datasets {
		request.Datasets = append(request.Datasets, d.ID)
	}
	e, err := r.Exports.Make(r.t.Context(), r.System, request)
	Check(r.t, err)
	var out bytes.Buffer
	Check(r.t, r.Exports.Copy(r.t.Context(), e, e.Names()[0], &out))
	return e, out.Bytes()
}

// WantColumns compares some columns of each row, joined by /, with what is expected.
func WantColumns(t testing.TB, rows []Row, columns string, want ...string) {
	t.Helper()
	got := make([]string, len(rows))
	for i, row := range rows {
		var cells []string
		for name := range strings.SplitSeq(columns, "/") {
			cell, ok := row[name]
			if !ok {
				t.Fatalf("there is no column %s", name)
			}
			cells = append(cells, cell)
		}
		got[i] = strings.Join(cells, "/")
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s is\n%s\nwant\n%s", columns, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
