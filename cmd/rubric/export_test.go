package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/testbed"
)

func TestThePublicStudiesPoolIntoOneDatasetForEachDomain(t *testing.T) {
	t.Parallel()
	c, studies, out := newTerminal(t), testbed.Shared(t, "data/studies"), t.TempDir()
	c.must("dict", "import", "atc", testbed.Shared(t, "data/atc/atc-2026.csv"), "--version", "2026")
	c.must("dict", "import", "meddra", testbed.Shared(t, "data/meddra/open-subset"))
	names := []string{"cdiscpilot01", "cdisc01", "sas-cst-demo", "phuse-statin", "dataset-json"}
	var folders []string
	for _, name := range names {
		folders = append(folders, filepath.Join(studies, name))
	}
	c.must(append([]string{"deliver"}, folders...)...)
	c.must(append([]string{"export", "--out", out}, names...)...)

	for domain, want := range map[string]int{"cm": 7510 + 36 + 17 + 68, "ae": 1191 + 16 + 106 + 596 + 74, "mh": 1818 + 18 + 20 + 17} {
		rows := apptest.Rows(t, apptest.Must(os.ReadFile(filepath.Join(out, domain+".csv"))))
		if len(rows) != want {
			t.Fatalf("%s has %d rows", domain, len(rows))
		}
		table := apptest.Must(dataset.Open(t.Context(), dataset.File{Path: filepath.Join(folders[0], domain+".xpt")}, dataset.Options{}))
		for cells, err := table.Next(); err == nil; cells, err = table.Next() {
			for i, name := range table.Names() {
				if got, ok := rows[0][name+"_ORIG"]; ok && got != cells[i] || !ok && rows[0][name] != cells[i] {
					t.Fatalf("%s, %s: %s was not kept", domain, table.Place(), name)
				}
			}
			rows = rows[1:]
		}
		table.Close()
	}

	c.must("export", "--again", "1", "--out", filepath.Join(out, "again.csv"))
	if !bytes.Equal(apptest.Must(os.ReadFile(filepath.Join(out, "cm.csv"))), apptest.Must(os.ReadFile(filepath.Join(out, "again-cm.csv")))) {
		t.Error("the export changed")
	}
	if _, err := c.try("export", "cdisc1", "--out", out); err == nil || !strings.Contains(err.Error(), `"cdisc01"`) {
		t.Errorf("a mistyped study gave %v", err)
	}
}
