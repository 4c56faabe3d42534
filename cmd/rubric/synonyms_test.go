package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rubric/internal/apptest"
)

func TestImportedSynonymsCodeTheNextFileAndTheLast(t *testing.T) {
	t.Parallel()
	c := newTerminal(t)
	file := apptest.File(t, "cm.csv", "verbatim\nQUORVEX\nquorvex fastab\n").Path
	states := func(args ...string) (got string) {
		for _, row := range apptest.Rows(t, c.code(append([]string{file, "--dict", "atc"}, args...)...)) {
			got += row["rubric_state"] + " " + row["rubric_suggestion"] + ";"
		}
		return got
	}
	if got := states(); strings.Contains(got, "A02BC03") {
		t.Fatalf("before the import: %s", got)
	}
	c.must("synonyms", "import", apptest.File(t, "list.csv", "verbatim,code\nQuorvex,A02BC03\n").Path, "--dict", "atc")
	for _, got := range []string{states(), states("--study", "Next")} {
		if got != "auto A02BC03;deferred A02BC03;" {
			t.Errorf("after the import: %s", got)
		}
	}
	out := filepath.Join(t.TempDir(), "list.csv")
	c.must("synonyms", "export", "--dict", "atc", "--out", out)
	if rows := apptest.Rows(t, apptest.Must(os.ReadFile(out))); len(rows) != 1 || rows[0]["name"] != "lansoprazole" {
		t.Errorf("exported %v", rows)
	}
}
