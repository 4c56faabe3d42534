package web

import (
	"strings"
	"testing"

	"rubric/internal/apptest"
)

const events = `STUDYID,USUBJID,Reported,AESEV
X,001,Headache,MILD
X,002,HEADACHE ,MODERATE
X,003,nausea and vomiting,MILD
X,004,nausea and vomiting,SEVERE
X,005,,MILD
X,006,<b>sore</b> thing,MILD
X,007,Dizziness,MILD
`

func TestFromFirstStartToExportInChromium(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := s.browse()
	b.open("/join/" + apptest.Must(s.Accounts.FirstAdminToken(t.Context()))).shoot("join")
	b.fill("name", "first-admin").fill("password", apptest.Password).follow("Create account").shoot("home")

	b.follow("Upload a study file").fill("study", "Trial X")
	b.MustElement("[type=file]").MustSetFiles(apptest.File(t, "events.csv", events).Path)
	b.follow("Upload and check")
	b.MustElement("[name=verbatim]").MustSelect("Reported") // a name that Rubric does not know
	b.MustElement("[name=dictionary]").MustSelect("MedDRA sample")
	b.shoot("preview").follow("Import and code").see("Coding has finished").see("Sample\\.").shoot("dataset")

	b.follow("Review 2 terms").see("nausea and vomiting").shoot("review")
	first := func() string { return b.MustElement("#candidates [name=accept]").MustProperty("value").Str() }
	rejected := first()
	b.press("x")
	accepted := first()
	if accepted == rejected {
		t.Fatalf("%s still leads after it was rejected", rejected)
	}
	b.press("\n").see("<b>sore</b> thing")

	b.follow("Trial X · AE").follow("Threshold").fill("threshold", "0").see("2 terms would join the queue").shoot("threshold")
	b.fill("reason", "Review everything").follow("Apply").see("Review 3 terms")

	var got []string
	for _, row := range apptest.Rows(t, b.download("Export CSV")) {
		got = append(got, strings.Join([]string{row["USUBJID"], row["Reported"], row["rubric_state"], row["rubric_code"], row["rubric_decided_by"]}, "|"))
		if row["rubric_dictionary_version"] != "sample" || !strings.HasPrefix(row["rubric_sample"], "SAMPLE") {
			t.Errorf("row %s is not marked as a sample", row["USUBJID"])
		}
	}
	want := []string{
		"001|Headache|deferred||", "002|HEADACHE |deferred||",
		"003|nausea and vomiting|coded|" + accepted + "|first-admin", "004|nausea and vomiting|coded|" + accepted + "|first-admin",
		"005||||", "006|<b>sore</b> thing|deferred||", "007|Dizziness|deferred||",
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("exported\n%s\nwant\n%s", got, want)
	}
}
