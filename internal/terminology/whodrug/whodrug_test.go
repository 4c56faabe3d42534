package whodrug_test

import (
	"fmt"
	"strings"
	"testing"

	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/export"
	"rubric/internal/fault"
	"rubric/internal/terminology/whodrug"
	"rubric/internal/testbed"
)

// invented is a release with made-up drug codes, in B3's layout.
func invented() map[string]string {
	var dd, dda strings.Builder
	for _, drug := range [][]string{
		{"90000101001", "ACETYLSALICYLIC ACID", "N02BA", "B01AC"},
		{"90000101002", "ASPIRIN"},
		{"90000201001", "TIMOLOL", "C07AA", "S01ED"},
		{"90000301001", "IBUPROFEN", "M01AE"},
		{"90000301002", "DOLOFIX [IBUPROFEN]"},
		{"90000401001", "PARACETAMOL", "N02BE"},
		{"90000401002", "DOLOFIX [PARACETAMOL]"},
	} {
		fmt.Fprintf(&dd, "%-30s%s\r\n", drug[0]+"0N", drug[1])
		for _, class := range drug[2:] {
			fmt.Fprintf(&dda, "%s0%-7s111*\r\n", drug[0], class)
		}
	}
	return map[string]string{"DD.txt": dd.String(), "dda.TXT": dda.String(), "INA.txt": "N02BA  4SALICYLIC ACID AND DERIVATIVES\r\n"}
}

func filesOf(t testing.TB, contents map[string]string) (files []dataset.File) {
	for name, content := range contents {
		files = append(files, apptest.File(t, name, content))
	}
	return files
}

func TestDrugThenClassByRouteAndIndication(t *testing.T) {
	r := apptest.New(t)
	apptest.Must(r.Catalog.Import(t.Context(), r.System, "whodrug", "test", filesOf(t, invented()), nil))
	cases := [][2]string{
		{"Aspirin 500 mg tablet,PO,headache", "90000101002-N02BA"},
		{"aspirin,ORAL,stroke prevention", "90000101002-B01AC"},
		{"timolol,OPHTHALMIC,", "90000201001-S01ED"},
		{"Timolol,p.o.,", "90000201001-C07AA"},
		{"Dolofix,,", ""},
		{"ibuprofin,,", ""},
		{"no ibuprofen,,", ""},
		{"ibuprofen plus,,", ""},
		{"ibuprofen 200 mg with codeine,,", ""},
		{"ibuprofen (zorblax),,", ""},
	}
	csv := "CMTRT,CMROUTE,CMINDC\n"
	for _, c := range cases {
		csv += c[0] + "\n"
	}
	d := r.Code("trial", "whodrug", csv)
	rows := r.Pool(export.SDTM, d)
	for i, c := range cases {
		if rows[i]["rubric_code"] != c[1] || rows[i]["rubric_suggestion"] == "" {
			t.Errorf("%s gave %q, and suggested %q", c[0], rows[i]["rubric_code"], rows[i]["rubric_suggestion"])
		}
	}
	if got := rows[0]["CMDECOD"] + "/" + rows[0]["CMCLASCD"] + "/" + rows[0]["CMCLAS"]; got != "ACETYLSALICYLIC ACID/N02BA/SALICYLIC ACID AND DERIVATIVES" {
		t.Errorf("the variables are %s", got)
	}
}

func TestDummyRelease(t *testing.T) {
	files := apptest.Must(dataset.Unpack([]dataset.File{{Name: "b3", Path: testbed.Shared(t, "data/whodrug/dummy-b3")}}, t.TempDir()))
	d := apptest.Must(whodrug.System.Read(t.Context(), files, nil))
	drug := d.Find("00000101003-C02AB")
	if d.Version != "2020-09" || d.Concepts[drug].Name != "DUMMYDRUG3" || d.Concepts[d.Concepts[drug].Parent].Name != "DUMMYDRUG1" {
		t.Errorf("version %s, %+v", d.Version, d.Concepts[drug])
	}
}

func TestBadReleaseNamesFileAndLine(t *testing.T) {
	for says, spoil := range map[string]func(map[string]string){
		"DDA.txt is missing": func(f map[string]string) { delete(f, "dda.TXT") },
		"DD.txt, line 8":     func(f map[string]string) { f["DD.txt"] += "900005010010N" },
		"DD.txt is empty":    func(f map[string]string) { f["DD.txt"] = "" },
	} {
		contents := invented()
		spoil(contents)
		if _, err := whodrug.System.Read(t.Context(), filesOf(t, contents), nil); fault.From(err) == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(invented()["DD.txt"], invented()["dda.TXT"], invented()["INA.txt"])
	f.Fuzz(func(t *testing.T, dd, dda, ina string) {
		if _, err := whodrug.System.Read(t.Context(), filesOf(t, map[string]string{"DD.txt": dd, "DDA.txt": dda, "INA.txt": ina}), nil); err != nil && fault.From(err) == nil {
			t.Fatal(err)
		}
	})
}
