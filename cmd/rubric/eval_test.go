package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rubric/internal/apptest"
	"rubric/internal/evaluate"
)

func TestCalibrateSetsWhatEvalAndNewStudiesUse(t *testing.T) {
	t.Parallel()
	c := newTerminal(t)
	r := apptest.Open(t, c.config)
	labels := r.Labels(100)
	few := apptest.File(t, "few.csv", apptest.LabelledCSV(labels[:20])).Path
	if _, err := c.try("calibrate", few, "--dict", "atc", "--max-error", "0.05"); err == nil || !strings.Contains(err.Error(), "about 39 more") {
		t.Errorf("20 labels gave %v", err)
	}
	if n := r.Count(`SELECT count(*) FROM default_policies`); n != 0 {
		t.Error("a failed calibration changed the default")
	}
	enough := apptest.File(t, "enough.csv", apptest.LabelledCSV(labels)+"little blue pill,G04BE03\n").Path
	if out := c.must("calibrate", enough, "--dict", "atc", "--max-error", "0.05"); !strings.Contains(out, "Of 101 labelled terms that accepts 100") {
		t.Errorf("printed %q", out)
	}

	c.code(few, "--dict", "atc")
	if n := r.Count(`SELECT count(*) FROM datasets d JOIN default_policies p USING (threshold, calibration_id)`); n != 1 {
		t.Error("a new study does not have the calibrated threshold")
	}
	var report evaluate.Report
	wrong := filepath.Join(t.TempDir(), "wrong.csv")
	apptest.Check(t, json.Unmarshal([]byte(c.must("eval", enough, "--dict", "atc", "--json", "--ablate", "--errors", wrong)), &report))
	if r.Count(`SELECT count(*) FROM datasets WHERE threshold = $1`, report.Threshold) != 1 || report.Accuracy != 100.0/101 || len(report.Ablation) != 3 {
		t.Errorf("reported %+v", report)
	}
	if rows := apptest.Rows(t, apptest.Must(os.ReadFile(wrong))); len(rows) != 1 || rows[0]["gold_term"] != "sildenafil" {
		t.Errorf("errors: %v", rows)
	}
}
