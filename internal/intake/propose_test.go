package intake_test

import (
	"strings"
	"testing"

	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/testbed"
)

func TestStudiesAreNamedAfterTheirFoldersOrFiles(t *testing.T) {
	r := apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t)})
	dictionaries := apptest.Must(r.Intake.Dictionaries(t.Context()))
	for _, c := range []struct{ given, files, want string }{
		{"", "all.zip/a/sdtm/cm.csv all.zip/a/sdtm/ae.csv all.zip/b.zip/cm.csv", "a CM atc, a AE meddra, b CM atc"},
		{"T", "x.zip/cm.csv x.zip/ae.csv x.zip/dm.csv", "T CM atc, T AE meddra, -"},
		{"T", "a/cm.csv b/cm.csv", "T a CM atc, T b CM atc"},
		{"", "in/one_cm.csv in/two_cm.csv in/one_ae.csv", "one CM atc, two CM atc, one AE meddra"},
		{"", "a/cm.csv a/cm.tsv", "a CM atc, -"},
	} {
		var files []dataset.File
		for name := range strings.FieldsSeq(c.files) {
			content := "SEX\nF\n"
			if strings.Contains(name, "cm.") {
				content = "CMTRT\naspirin\n"
			} else if strings.Contains(name, "ae.") {
				content = "AETERM\nrash\n"
			}
			files = append(files, dataset.File{Name: name, Path: apptest.File(t, "f", content).Path})
		}
		var got []string
		for _, p := range apptest.Must(r.Intake.Propose(t.Context(), r.System, files, c.given, dictionaries)) {
			if p.Plan.Omitted != "" {
				got = append(got, "-")
			} else {
				got = append(got, p.Plan.Study+" "+p.Plan.Domain+" "+strings.TrimSuffix(p.Plan.Dictionary, "@sample"))
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s gave %q", c.files, got)
		}
	}
}
