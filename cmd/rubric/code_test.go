package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/testbed"
)

// terminal runs commands against one database.
type terminal struct {
	t      *testing.T
	config app.Config
}

func newTerminal(t *testing.T) *terminal {
	return &terminal{t, app.Config{DatabaseURL: testbed.Database(t)}}
}

// try runs a command and returns what it printed as its result.
func (c *terminal) try(args ...string) (string, error) {
	var out, notices bytes.Buffer
	err := run(c.t.Context(), args, c.config, &out, &notices)
	return out.String(), err
}

func (c *terminal) must(args ...string) string {
	c.t.Helper()
	out, err := c.try(args...)
	apptest.Check(c.t, err)
	return out
}

// code runs `rubric code` and returns the file that it wrote.
func (c *terminal) code(args ...string) []byte {
	c.t.Helper()
	out := filepath.Join(c.t.TempDir(), "out.csv")
	c.must(append([]string{"code", "--out", out}, args...)...)
	return apptest.Must(os.ReadFile(out))
}

func TestRealTrialsAreCodedAndWhatIsDeferredWaitsInTheQueue(t *testing.T) {
	t.Parallel()
	for _, trial := range []struct {
		kind, dictionary, file, sponsor string
		rows                            int
	}{
		{"atc", "data/atc/atc-2026.csv", "data/studies/cdiscpilot01/cm.xpt", "fill", 7510},
		{"meddra", "data/meddra/open-subset", "data/studies/phuse-statin/ae.csv", "recode", 596}, // it has no gaps
	} {
		t.Run(trial.kind, func(t *testing.T) {
			c := newTerminal(t)
			c.must("dict", "import", trial.kind, testbed.Shared(t, trial.dictionary), "--version", "2026")
			out := c.code(testbed.Shared(t, trial.file), "--dict", trial.kind, "--sponsor-codes", trial.sponsor)
			rows, states := apptest.Rows(t, out), map[string]int{}
			for _, row := range rows {
				states[row["rubric_state"]]++
				if (row["rubric_code"] != "") != (row["rubric_state"] == "auto" || row["rubric_decided_by"] == "sponsor") || row["rubric_dictionary_version"] != "2026" {
					t.Fatalf("got %v", row)
				}
			}
			if len(rows) != trial.rows || (states["auto"] > 0) != (trial.sponsor == "fill") || states["deferred"] == 0 || states["coded"] == 0 {
				t.Errorf("%d rows: %v", len(rows), states)
			}
			if again := c.code(testbed.Shared(t, trial.file), "--dict", trial.kind, "--sponsor-codes", trial.sponsor); !bytes.Equal(out, again) {
				t.Error("the same command gave another file")
			}
			r := apptest.Open(t, c.config)
			if waiting := r.Count("SELECT sum(records) FROM terms WHERE state = 'deferred'"); waiting != states["deferred"] {
				t.Errorf("%d records wait, of %d deferred", waiting, states["deferred"])
			}
		})
	}
}

func TestBadInputNamesItsCauseAndKeepsTheOldOutput(t *testing.T) {
	t.Parallel()
	c, out := newTerminal(t), apptest.File(t, "out.csv", "earlier work").Path
	for content, cause := range map[string]string{
		"":                     "empty",
		"AETERM\n":             "no rows",
		"Site,Reported\n1,x\n": "which column",
	} {
		_, err := c.try("code", apptest.File(t, "ae.csv", content).Path, "--dict", "meddra", "--out", out)
		if err == nil || !strings.Contains(err.Error(), "ae.csv") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v", content, err)
		}
	}
	if kept := apptest.Must(os.ReadFile(out)); string(kept) != "earlier work" {
		t.Errorf("the output became %q", kept)
	}
	rows := apptest.Rows(t, c.code(apptest.File(t, "ae.csv", "Site,Reported\n1,Headache\n").Path, "--dict", "meddra", "--column", "reported"))
	if rows[0]["rubric_term"] != "Headache" || rows[0]["rubric_sample"] == "" {
		t.Errorf("got %v", rows)
	}
}
