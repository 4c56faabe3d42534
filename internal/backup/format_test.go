package backup_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/audit"
	"rubric/internal/backup"
	"rubric/internal/export"
	"rubric/internal/review"
	"rubric/migrations"
)

var write = flag.Bool("write", false, "write this format's fixture into testdata")

// contents is what a fixture must still hold when a later release opens it.
type contents struct {
	Migrations map[string]string // their checksums
	Exports    map[int64]int64   // the kept export of each dataset, which is also what it should export as
}

func checksums() map[string]string {
	sums := map[string]string{}
	for _, name := range apptest.Must(fs.Glob(migrations.Files, "*.sql")) {
		sums[name] = fmt.Sprintf("%x", sha256.Sum256(apptest.Must(fs.ReadFile(migrations.Files, name))))
	}
	return sums
}

func exportPath(dir string, dataset int64) string {
	return filepath.Join(dir, fmt.Sprintf("dataset-%d.csv", dataset))
}

func writeFixture(t *testing.T, dir string) {
	apptest.Check(t, os.RemoveAll(dir))
	apptest.Check(t, os.MkdirAll(dir, 0o755))
	r, want := furnished(t), contents{checksums(), map[int64]int64{}}
	for _, d := range apptest.Must(r.Studies.Datasets(t.Context(), r.System, 0)) {
		if export.Takes(d) {
			e, file := r.ExportFile(export.Request{Format: "csv", Layout: export.Delivered}, d)
			want.Exports[d.ID] = e.ID
			apptest.Check(t, os.WriteFile(exportPath(dir, d.ID), file, 0o644))
		}
	}
	var file bytes.Buffer
	apptest.Must(backup.Write(t.Context(), r.Database.URL, &file))
	apptest.Check(t, os.WriteFile(filepath.Join(dir, "backup.zip"), file.Bytes(), 0o644))
	apptest.Check(t, os.WriteFile(filepath.Join(dir, "contents.json"), apptest.Must(json.MarshalIndent(want, "", "  ")), 0o644))
	var empty string
	apptest.Check(t, r.DB.Pool.QueryRow(t.Context(), `SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables
		WHERE schemaname = 'public' AND query_to_xml(format('SELECT FROM %I LIMIT 1', tablename), false, true, '')::text = ''`).Scan(&empty))
	t.Logf("%d bytes; tables left empty: %s", file.Len(), empty)
}

func TestStoredDataOfEveryFormatOpens(t *testing.T) {
	t.Parallel()
	present := filepath.Join(t.TempDir(), "unreleased")
	if *write {
		present = filepath.Join("testdata", fmt.Sprint("format-", migrations.Format))
	}
	writeFixture(t, present)
	for _, dir := range append(apptest.Must(filepath.Glob("testdata/format-*")), present) {
		t.Run(filepath.Base(dir), func(t *testing.T) { openFixture(t, dir, dir == present) })
	}
}

func openFixture(t *testing.T, dir string, sameRelease bool) {
	ctx := t.Context()
	var want contents
	apptest.Check(t, json.Unmarshal(apptest.Must(os.ReadFile(filepath.Join(dir, "contents.json"))), &want))
	for name, sum := range want.Migrations {
		if checksums()[name] != sum {
			t.Errorf("%s has changed since it was released; put the change in a new migration", name)
		}
	}
	file, database := apptest.Must(backup.Open(filepath.Join(dir, "backup.zip"))), unprivileged(t)
	defer file.Close()
	apptest.Check(t, file.Restore(ctx, database, nil))
	r := apptest.Open(t, app.Config{DatabaseURL: database}) // which migrates it, as it would a data folder
	lead := apptest.Must(r.Accounts.Authenticate(ctx, "lead", apptest.Password))

	for id, kept := range want.Exports {
		then, e := apptest.Must(os.ReadFile(exportPath(dir, id))), apptest.Must(r.Exports.Get(ctx, r.System, kept))
		var again bytes.Buffer
		if apptest.Check(t, r.Exports.Copy(ctx, e, e.Names()[0], &again)); !bytes.Equal(again.Bytes(), then) {
			t.Errorf("dataset %d: the kept export has changed", id)
		}
		_, fresh := r.ExportFile(export.Request{Format: "csv", Layout: export.Delivered}, apptest.Must(r.Studies.Dataset(ctx, r.System, id)))
		if sameRelease && !bytes.Equal(fresh, then) {
			t.Errorf("dataset %d does not export byte for byte as it did", id)
		}
		sameCells(t, apptest.Rows(t, fresh), apptest.Rows(t, then))
	}
	if nearest := r.Count(`SELECT concept FROM nearest_concepts(1, ARRAY['[0,1]'::vector], 1)`); nearest != 8 {
		t.Errorf("the nearest vector is that of concept %d", nearest)
	}

	// Work carries on: the queued run finishes, and its term can be decided.
	r.StartWorkers()
	d := apptest.Must(r.Studies.Datasets(ctx, lead, apptest.Must(r.DB.StudyByName(ctx, unfinished)).ID))[0]
	r.Await(d)
	term := r.Term(d, "metformin")
	apptest.Must(r.Review.Decide(ctx, lead, review.Decision{Term: term.ID, Revision: term.Revision, Outcome: review.Accept, Codes: []string{term.Suggestion}}))
	if report := apptest.Must(audit.Verify(ctx, r.DB, file.Anchors)); len(report.Findings) > 0 {
		t.Errorf("the audit trail: %v", report.Findings)
	}
}

// sameCells lets a later release add columns.
func sameCells(t *testing.T, got, want []apptest.Row) {
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for i, row := range want {
		for column, cell := range row {
			if got[i][column] != cell {
				t.Fatalf("row %d, %s: %q, want %q", i+1, column, got[i][column], cell)
			}
		}
	}
}
