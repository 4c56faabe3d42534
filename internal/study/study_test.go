package study_test

import (
	"maps"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/study"
)

func TestRecordsCollapseToTermsAndBlanksStayUncoded(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("S", "meddra", "USUBJID,AETERM\n01,Headache\n02, HEADACHE \n03,\n04,Rash\n")
	if p := apptest.Must(r.Studies.Progress(t.Context(), r.System, d.ID)); p.Domain != "AE" || p.Tally.All() != (study.Count{Terms: 2, Records: 3}) {
		t.Errorf("%s has %+v", p.Domain, p.Tally)
	}
	rows := r.Export(d)
	if len(rows) != 4 || rows[1]["AETERM"] != " HEADACHE " || rows[1]["rubric_term"] != "Headache" || rows[1]["rubric_decided_by"] != "rubric" {
		t.Fatalf("got %v", rows)
	}
	if rows[2]["USUBJID"] != "03" || rows[2]["rubric_code"]+rows[2]["rubric_suggestion"]+rows[2]["rubric_confidence"] != "" {
		t.Errorf("the blank row is %v", rows[2])
	}
}

func TestAFileThatBreaksLateLeavesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	file := apptest.File(t, "ae.csv", "ID,AETERM\n"+strings.Repeat("1,Headache\n", 9000)+`2,"cut of`)
	_, err := r.Studies.Deliver(t.Context(), r.System, r.Delivery("S", "meddra", file))
	if fault.From(err) == nil || !strings.Contains(err.Error(), "ae.csv") || !strings.Contains(err.Error(), "9002") {
		t.Errorf("got %v", err)
	}
	if n := r.Count("SELECT (SELECT count(*) FROM studies) + (SELECT count(*) FROM records) + (SELECT count(*) FROM terms)"); n != 0 {
		t.Errorf("%d rows were left", n)
	}
}

func TestOnlyMembersSeeAStudyAndOnlyLeadsRunIt(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	d := r.Code("S", "meddra", "AETERM\nHeadache\n")
	coder, outsider := r.User("coder", account.Coder, d), r.User("outsider", account.Lead)
	if _, err := r.Studies.Dataset(ctx, outsider, d.ID); !fault.Is(err, fault.KindNotFound) {
		t.Errorf("an outsider got %v", err)
	}
	if _, err := r.Studies.Deliver(ctx, outsider, r.Delivery("s", "meddra", apptest.File(t, "f.csv", "AETERM\nRash\n"))); !fault.Is(err, fault.KindForbidden) {
		t.Errorf("an outsider's delivery gave %v", err)
	}
	apptest.Must(r.Studies.Dataset(ctx, coder, d.ID))
	if err := r.Studies.StartRun(ctx, coder, d.ID); !fault.Is(err, fault.KindForbidden) {
		t.Errorf("a coder's run gave %v", err)
	}
}

func TestEachSampleLeavesSomeTermsToReview(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for _, sample := range study.Samples {
		d := apptest.Must(r.Studies.LoadSample(t.Context(), r.System, sample.File))
		r.Await(d)
		p := apptest.Must(r.Studies.Progress(t.Context(), r.System, d.ID))
		if auto, deferred := p.Tally[study.Auto].Terms, p.Tally[study.Deferred].Terms; !p.Study.Sample || deferred < 10 || auto < deferred {
			t.Errorf("%s: %d auto-accepted, %d deferred", sample.Title, auto, deferred)
		}
	}
}

func TestTalliesFollowEveryChangeToTerms(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("S", "meddra", "AETERM\nHeadache\nHeadache\nRash\nwibble\n")
	r.Code("S", "meddra", "AETERM\nHeadache\nwibble\nwibble\nwobble\n")
	r.SetThreshold(d, 0)
	want := study.Tally{study.Deferred: {Terms: 3, Records: 4}}
	if got := apptest.Must(r.Studies.Tallies(t.Context(), d))[d.ID]; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
