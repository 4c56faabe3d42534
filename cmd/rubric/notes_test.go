package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rubric/internal/apptest"
	"rubric/internal/notes/score"
)

func TestNotesAreLearnedCodedScoredAndExported(t *testing.T) {
	t.Parallel()
	c, out := newTerminal(t), filepath.Join(t.TempDir(), "out.csv")
	written := func(args ...string) string {
		c.must(append(args, "--out", out)...)
		return strings.NewReplacer("\ufeff", "", "\r", "").Replace(string(apptest.Must(os.ReadFile(out))))
	}
	fresh := apptest.File(t, "new.jsonl", `{"id": "007", "text": "Niño con podagra y cefalea."}`).Path
	if before := written("notes", "code", fresh); before != "id,kind,code,spans,evidence,lead_span,confidence\n" {
		t.Fatalf("with no lessons, the proposals are:\n%s", before)
	}
	for _, lesson := range [][2]string{{"Varón con podagra.", "M10.9,10 17"}, {"Mujer con cefalea.", "r519,10 17"}, {"Ayer tuvo tos.", "R05.9,10 13"}} {
		c.must("notes", "learn", apptest.File(t, "notes.csv", "id,text\n1,"+lesson[0]).Path, apptest.File(t, "labels.csv", "id,code,spans\n1,"+lesson[1]).Path)
	}
	likely := written("notes", "code", fresh, "--study", "ward")
	if !strings.Contains(likely, "\n007,diagnosis,M10.9,9 16,podagra,9 16,0.") || !strings.Contains(likely, "R51.9,19 26") || strings.Contains(likely, "R05.9") {
		t.Errorf("after three lessons, the proposals are:\n%s", likely)
	}
	if all := written("notes", "code", fresh, "--all"); !strings.HasPrefix(all, likely) || !strings.Contains(all, "R05.9,,,,") {
		t.Errorf("with the tail, the proposals are:\n%s", all)
	}

	var report score.Report
	gold := apptest.File(t, "gold.csv", "id,kind,code,spans\n007,diagnosis,M10.9,9 16\n007,diagnosis,I10,0 4\n").Path
	apptest.Check(t, json.Unmarshal([]byte(c.must("notes", "eval", fresh, gold, "--json")), &report))
	if report.Diagnosis.F1 != 0.5 || report.Evidence.Right != 1 {
		t.Errorf("one right, one wrong and one missed gave %+v", report)
	}
	if bare := written("export", "ward"); !strings.Contains(bare, "\n007,") || strings.Contains(bare, "podagra") {
		t.Errorf("the export is:\n%s", bare)
	}
	if _, err := c.try("notes", "code", fresh, "--dict", "meddra", "--out", out); err == nil || !strings.Contains(err.Error(), "cannot be coded to") {
		t.Errorf("coding notes to MedDRA gave %v", err)
	}
}
