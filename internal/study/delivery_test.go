package study_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/export"
	"rubric/internal/review"
	"rubric/internal/study"
)

const firstWeek = `USUBJID,CMSEQ,CMTRT,CMDOSFRQ
01,1,zorblax,QD
01,2,quibbol,QD
02,1,zorblax,QD
02,2,ibuprofen,QD
03,1,zorblax,QD
03,2,metformin,QD
`

const secondWeek = `CMTRT,SITE,CMSEQ,USUBJID,CMDOSFRQ
metformin,9,2,03,BID
omeprazole,9,1,04,QD
zorblax,9,1,03,QD
omeprazole,9,2,04,QD
quibbol forte,9,2,01,QD
omeprazole,9,3,04,QD
zorblax,9,1,01,QD
omeprazole,9,4,04,QD
zorblax,9,1,02,QD
omeprazole,9,5,04,QD
`

func TestNextWeeksDeliveryIsPreviewedAndKeepsDecisions(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	d := r.Code("S", "atc", firstWeek)
	r.Settle(d, "zorblax", review.Decision{Outcome: review.Accept, Codes: []string{"N02BE01"}})
	r.Settle(d, "quibbol", review.Decision{Outcome: review.Uncodable, Note: "unknown"})
	r.Settle(d, "zorblax", review.Decision{Outcome: review.Override, Record: 5, Codes: []string{"N02BA01"}})

	changes := apptest.Must(r.Studies.Compare(ctx, r.System, r.Delivery("s", "atc", apptest.File(t, "cm.csv", secondWeek))))
	examples := changes.Examples
	changes.Examples = nil
	want := study.Changes{New: 5, Changed: 2, Reopened: 1, Gone: 1, Unchanged: 3, Key: []string{"CMSEQ", "USUBJID"}, AddedColumns: []string{"SITE"}, RemovedColumns: []string{}}
	if diff := cmp.Diff(want, *changes); diff != "" {
		t.Error(diff)
	}
	if len(examples) != 8 || examples[0].Cells[0] != (study.CellEdit{Column: "CMTRT", Was: "quibbol", Now: "quibbol forte"}) || examples[2].Verbatim != "ibuprofen" {
		t.Errorf("the examples are %+v", examples)
	}
	if len(r.Export(d)) != 6 {
		t.Fatal("the preview changed the dataset")
	}

	r.Code("S", "atc", secondWeek)
	rows := r.Export(d)
	apptest.WantColumns(t, []apptest.Row{rows[2], rows[4], rows[6], rows[8]}, "USUBJID/CMTRT/rubric_state/rubric_code",
		"03/zorblax/coded/N02BA01", "01/quibbol forte/deferred/", "01/zorblax/coded/N02BE01", "02/zorblax/coded/N02BE01")

	r.Code("S", "atc", secondWeek)
	if n := r.Count("SELECT count(*) FROM deliveries"); n != 2 || !cmp.Equal(rows, r.Export(d)) {
		t.Errorf("the same file again made %d deliveries, or changed the export", n)
	}
}

func TestADecisionStaysWithItsRecordWhenTheContextWouldNarrowOtherwise(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	const file = "CMTRT,CMDOSFRM\nzorblax,TABLET\n"
	d := r.Code("S", "atc", file)
	r.Settle(d, "zorblax", review.Decision{Outcome: review.Uncodable, Note: "unknown"})
	// As if an older register had made the form count.
	apptest.Must(r.DB.Pool.Exec(t.Context(), "UPDATE terms SET key = decode(md5('other'), 'hex'), form = 'TABLET'"))
	r.Code("S", "atc", file+"metformin,TABLET\n")
	apptest.WantColumns(t, r.Export(d), "rubric_state", "uncodable", "auto")
}

const sponsored = `CMTRT,CMROUTE,CMDECOD,CMCLAS
Tylenol,ORAL,PARACETAMOL,NERVOUS SYSTEM
Tylenol,ORAL,UNCODED,UNCODED
metformin,ORAL,atorvastatin,
aspirin,,ACETYLSALICYLIC ACID,BLOOD AND BLOOD FORMING ORGANS
paracetamol,,ACETYLSALICYLIC ACID,
Advil,ORAL,IBUPROFEN,
omeprazole,ORAL,ZORBLAZOLE,
`

func TestSponsorsCodesAreKeptAndOnlyGapsFilled(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	rows := r.Pool(export.SDTM, r.Code("S", "atc", sponsored))
	apptest.WantColumns(t, rows, "rubric_decided_by/rubric_code/CMDECOD/CMDECOD_ORIG",
		"sponsor/N02BE01/paracetamol/PARACETAMOL", "rubric/N02BE01/paracetamol/UNCODED", "sponsor/C10AA05/atorvastatin/atorvastatin",
		"sponsor/B01AC06/acetylsalicylic acid/ACETYLSALICYLIC ACID",
		// Rubric may choose among a name's several codes, but not another substance.
		"//ACETYLSALICYLIC ACID/ACETYLSALICYLIC ACID", "rubric/M01AE01/ibuprofen/IBUPROFEN",
		"rubric/A02BC01/omeprazole/ZORBLAZOLE")
}

func TestRecodingQueuesTheDisagreementsAndReplacesNothing(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	d := r.Code("S", "atc", sponsored)
	apptest.Check(t, r.Studies.SetRecode(ctx, r.System, d.ID, true))
	r.Await(d)
	apptest.WantColumns(t, r.Export(d)[:3], "rubric_state/rubric_code/rubric_suggestion", "coded/N02BE01/N02BE01", "auto/N02BE01/N02BE01", "deferred//A10BA02")
	if doubt := r.Term(d, "metformin").Doubt; !strings.Contains(doubt, "C10AA05 atorvastatin") {
		t.Errorf("the coder is told %q", doubt)
	}
	r.Settle(d, "metformin", review.Decision{Outcome: review.Accept, Codes: []string{"A10BA02"}})
	apptest.Check(t, r.Studies.SetRecode(ctx, r.System, d.ID, false))
	r.Await(d)
	if c := apptest.Must(r.Studies.SponsorCoding(ctx, r.System, d.ID)); c.Kept.Terms != 2 || c.Changed.Terms != 1 || c.Disputed.Terms != 0 || c.Gaps.Terms != 4 {
		t.Errorf("got %+v", c)
	}
}

func TestASponsorFillingAGapThatACoderDecidedOverwritesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("S", "atc", "CMTRT,CMDECOD\nzorblax,\nquibbol,\n")
	for _, verbatim := range []string{"zorblax", "quibbol"} {
		r.Settle(d, verbatim, review.Decision{Outcome: review.Accept, Codes: []string{"N02BE01"}})
	}
	r.Code("S", "atc", "CMTRT,CMDECOD\nzorblax,paracetamol\nquibbol,metformin\n")
	apptest.WantColumns(t, r.Export(d), "rubric_state/rubric_decided_by", "coded/"+r.System.Name, "deferred/")
}

func TestOurOwnExportIsTakenAsEarlierWork(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("S", "atc", "verbatim\n=zorblax\nmetformin\nquibbol\n")
	r.Settle(d, "=zorblax", review.Decision{Outcome: review.Accept, Codes: []string{"N02BE01", "M01AE01"}})
	for _, format := range []string{"csv", "xlsx", "xpt"} {
		_, file := r.ExportFile(export.Request{Format: format, Layout: export.Delivered}, d)
		apptest.WantColumns(t, r.Export(r.Code("from "+format, "atc", string(file))), "verbatim/rubric_state/rubric_code/rubric_decided_by",
			"'=zorblax/coded/N02BE01|M01AE01/sponsor", "metformin/auto/A10BA02/rubric", "quibbol/deferred//")
	}
}

func TestPaddedCodesAreTrimmed(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	apptest.WantColumns(t, r.Export(r.Code("S", "atc", "verbatim,sponsor_code\nzorblax, n02be01 \n")), "sponsor_code/rubric_code", " n02be01 /N02BE01")
}

func TestAnEDCMappingIsRememberedForThoseWhoMaySeeIt(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	first := r.Delivery("S", "atc", apptest.File(t, "raw.csv", "PATNUM,FORM,MDRAW,MDRTE\n1,MD1,aspirin,PO\n"))
	first.Mapping = study.Mapping{Verbatim: 3, Route: 4}
	apptest.Must(r.Studies.Deliver(ctx, r.System, first))

	next := apptest.File(t, "raw.csv", "MDRTE,NEW,MDRAW,FORM,PATNUM\nPO,x,aspirin,MD1,1\n")
	for by, want := range map[account.User]study.Mapping{r.System: {Verbatim: 3, Route: 1}, r.User("outsider", account.Lead): {Form: 4}} {
		preview := apptest.Must(study.Look(ctx, next, ""))
		if apptest.Must(r.Studies.Remember(ctx, by, "another", &preview)); preview.Mapping != want {
			t.Errorf("%s gets %+v", by.Name, preview.Mapping)
		}
	}
}
