package export_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/export"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/study"
)

func open(t *testing.T, content []byte) *dataset.Table {
	table := apptest.Must(dataset.Open(t.Context(), apptest.File(t, "out", string(content)), dataset.Options{}))
	t.Cleanup(table.Close)
	return table
}

func TestPooledVariablesHaveStandardNamesLabelsTypesAndOrder(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	a := r.Code("A", "meddra", "USUBJID,AESEQ,AEDECOD,AETERM,AECAT,AESEV\n001,1,,Ménière 头痛,X,MILD\n002,1,Nausea,felt ill,X,MILD\n")
	b := r.Code("B", "meddra", "usubjid,IT.AETERM,AESEV,AESER\n003,Headache,SEVERE,Y\n")
	apptest.WantColumns(t, r.Pool(export.SDTM, a, b), "rubric_study/USUBJID/AETERM/AEDECOD/AEDECOD_ORIG/AESER/rubric_state",
		"A/001/Ménière 头痛////deferred", "A/002/felt ill/Nausea/Nausea//coded", "B/003/Headache/Headache//Y/auto")

	e, file := r.ExportFile(export.Request{Format: dataset.XPORT, Layout: export.SDTM}, a, b)
	table := open(t, file)
	const want = "USUBJID IT_AETER AESEQ AETERM AELLT AELLTCD AEDECOD AEPTCD AEHLT AEHLTCD AEHLGT AEHLGTCD AECAT AEBODSYS AEBDSYCD AESOC AESOCCD AESEV AESER ORDECOD RSTATE"
	if got := strings.Join(table.Names(), " "); !strings.HasPrefix(got, want) {
		t.Errorf("the variables are %s", got)
	}
	for name, want := range map[string]string{"AEPTCD": "Preferred Term Code double", "AESEQ": " double", "USUBJID": " string"} {
		if c := table.Columns[table.Index(name)]; c.Label+" "+string(c.Type) != want {
			t.Errorf("%s is %+v", name, c)
		}
	}
	if f := e.Manifest.Files[0]; f.Name != "ae.xpt" || f.Rows != 3 || f.Open != 1 || f.SHA256 != fmt.Sprintf("%x", sha256.Sum256(file)) ||
		len(f.Sources) != 2 || len(f.Sources[1].Engines) != 1 || !strings.Contains(strings.Join(f.Notes, ""), "AEDECOD_ORIG is named ORDECOD") {
		t.Errorf("the manifest is %+v", f)
	}
}

func TestASplitKeepsOneRow(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("S", "atc", "CMTRT\nzorblax\n")
	r.Settle(d, "zorblax", review.Decision{Outcome: review.Accept, Codes: []string{"N02BE01", "N02BA01"}})
	apptest.WantColumns(t, r.Pool(export.SDTM, d), "rubric_code/rubric_atc4_code/CMDECOD/CMCLASCD/CMATC3CD", "N02BE01|N02BA01/N02BE|N02BA/MULTIPLE/MULTIPLE/N02B")
}

func TestTheListingHasCountsHierarchyAndComments(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("S", "atc", "CMTRT\nzorblax\nparacetamol\nParacetamol\nmetformin\nparacetamol\n")
	const comment = "ask the site, \"soon\"\nplease"
	r.Settle(d, "zorblax", review.Decision{Outcome: review.Comment, Note: comment})
	r.Settle(d, "paracetamol", review.Decision{Outcome: review.Override, Record: 3, Codes: []string{"N02BA01"}})
	rows := r.Pool(export.Listing, d)
	apptest.WantColumns(t, rows, "verbatim/records/rubric_code/rubric_atc2_code", "metformin/1/A10BA02/A10", "paracetamol/1/N02BA01/N02", "paracetamol/2/N02BE01/N02", "zorblax/1//")
	for _, row := range []apptest.Row{rows[3], r.Export(d)[0]} {
		if got := row["rubric_comments"]; got != r.System.Name+" (comment): "+comment {
			t.Errorf("the comment is %q", got)
		}
	}
}

func TestStudiesOnTwoVersionsPoolOntoOneWithAChangeList(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.ImportTables("custom", "10", "code,name,parent\nA,Head,\nB,Skin,\n1,Headache,A\n2,Itching,B\n4,Fever,A\n")
	r.ImportTables("custom", "9", "code,name,parent\nA,Head,\nB,Skin,\n1,Headache,A\n2,Itching,A\n3,Nausea,A\n4,Fracture,A\n")
	old, recent := r.Code("old", "custom@9", "AETERM\nheadache\nitching\nnausea\nfracture\n"), r.Code("new", "custom@10", "AETERM\nitching\n")
	e, file := r.ExportFile(export.Request{Format: dataset.CSV, Layout: export.SDTM}, old, recent)
	apptest.WantColumns(t, apptest.Rows(t, file), "rubric_state/rubric_code/rubric_top_name/rubric_dictionary_version/rubric_coded_version/rubric_change",
		"auto/1/Head/10/9/unchanged", "auto/2/Skin/10/9/moved", "deferred///10/9/retired", "deferred///10/9/retired", "auto/2/Skin/10/10/")
	if f := e.Manifest.Files[0]; len(f.Changes) != 3 || f.Open != 2 || f.Changes[2].Detail != "The code now stands for Fever." {
		t.Errorf("the manifest is %+v", f)
	}
	_, err := r.Exports.Make(t.Context(), r.System, export.Request{Datasets: []int64{old.ID, r.Code("other", "meddra", "AETERM\nrash\n").ID}, Format: dataset.CSV, Layout: export.SDTM})
	if !fault.Is(err, fault.KindConflict) {
		t.Errorf("pooling two systems gave %v", err)
	}
}

func TestAnExportIsDownloadedAgainUnchangedByThoseWhoSeeAllItsStudies(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	a, b := r.Code("A", "atc", "CMTRT\nzorblax\n"), r.Code("B", "atc", "CMTRT\nmetformin\n")
	e, first := r.ExportFile(export.Request{Format: dataset.XLSX, Layout: export.SDTM}, a, b)
	r.Settle(a, "zorblax", review.Decision{Outcome: review.Accept, Codes: []string{"N02BE01"}})

	var again bytes.Buffer
	later := apptest.Open(t, r.Config)
	apptest.Check(t, later.Exports.Copy(ctx, apptest.Must(later.Exports.Get(ctx, r.User("both", account.Reader, a, b), e.ID)), "cm.xlsx", &again))
	if !bytes.Equal(first, again.Bytes()) {
		t.Error("the file changed")
	}
	half := r.User("half", account.Lead, a)
	if _, err := r.Exports.Get(ctx, half, e.ID); !fault.Is(err, fault.KindNotFound) || len(apptest.Must(r.Exports.List(ctx, half, 0))) != 0 {
		t.Errorf("a member of one study got %v", err)
	}
	if _, err := r.Exports.Make(ctx, half, export.Request{Datasets: []int64{b.ID}, Format: dataset.CSV, Layout: export.SDTM}); !fault.Is(err, fault.KindNotFound) {
		t.Errorf("exporting another's study gave %v", err)
	}
}

func TestATermThatIsNotCodableLosesTheSponsorsValueToItsCompanion(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("S", "atc", "CMTRT,CMDECOD\nunknown pill,metformin\n")
	r.Settle(d, "unknown pill", review.Decision{Outcome: review.Uncodable, Note: "not identified"})
	apptest.WantColumns(t, r.Pool(export.SDTM, d), "rubric_state/CMDECOD/CMDECOD_ORIG", study.Uncodable+"//metformin")
}
