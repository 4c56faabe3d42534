package custom_test

import (
	"strings"
	"testing"

	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology/custom"
)

const table = `Code,Name,Parent,Synonyms
011,Tension headache,01,stress headache; tight head
0,Nervous system,,
01,Headache,0,cephalalgia
02,Hypoglycaemia,,
02,Hypoglycaemia,,sugar crash
`

func TestCodesToNamesAndSynonyms(t *testing.T) {
	r := apptest.New(t)
	apptest.Must(r.Catalog.Import(t.Context(), r.System, "custom", "", []dataset.File{apptest.File(t, "own.csv", table)}, nil))
	var got []string
	for _, row := range r.Export(r.Code("trial", "custom", "verbatim\nStress headache\nheadache\nsugar crash\nhyperglycaemia\n")) {
		got = append(got, row["rubric_code"]+"/"+row["rubric_top_name"])
	}
	if want := "011/Nervous system 01/Nervous system 02/ /"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestBadTablesNameTheirLines(t *testing.T) {
	for content, says := range map[string]string{
		"id,text\n1,a\n":                   "needs the columns code and name",
		"code,name\n":                      "no rows",
		"code,name\n1,a\n2,b\n1,c\n":       "line 4: the code 1 is listed with another name or parent at own.csv, line 2",
		"code,name\n1.1,a\n11,b\n":         "only in case or dots",
		"code,name,parent\n1,a,9\n":        "line 2: the parent 9",
		"code,name,parent\n1,a,2\n2,b,1\n": "circle",
	} {
		if _, err := custom.System.Read(t.Context(), []dataset.File{apptest.File(t, "own.csv", content)}, nil); fault.From(err) == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(table)
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := custom.System.Read(t.Context(), []dataset.File{apptest.File(t, "own.csv", content)}, nil); err != nil && fault.From(err) == nil {
			t.Fatal(err)
		}
	})
}
