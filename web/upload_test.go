package web

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/review"
	"rubric/internal/study"
	"rubric/templates"
)

func zipped(namesAndContents ...string) string {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		apptest.Must(io.WriteString(apptest.Must(z.Create(namesAndContents[i])), namesAndContents[i+1]))
	}
	_ = z.Close()
	return out.String()
}

func TestFromAZipOfStudiesToOnePooledFileInChromium(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.User("lee", account.Lead)
	b := s.browse().signIn("lee")
	upload := func(name, file, content string) {
		b.open("/uploads/new").fill("study", name)
		b.MustElement("[name=file]").MustSetFiles(apptest.File(t, file, content).Path)
		b.follow("Upload and check")
	}

	upload("", "trials.zip", zipped(
		"alpha/cm.csv", "USUBJID,CMSEQ,CMTRT,CMDECOD\n001,1,Tylenol,PARACETAMOL\n001,2,metformin,ibuprofen\n002,1,zorblax,UNCODED\n",
		"alpha/ae.csv", "USUBJID,AETERM\n001,Headache\n",
		"beta/raw.csv", "PATNUM;MDRAW;MDRTE\n007;omeprazole;p.o.\n",
		"beta/protocol.pdf", "%PDF-1.7",
	))
	b.see("a PDF, not a table").shoot("upload-many").follow("Map the columns")
	b.MustElement("[name=verbatim]").MustSelect("MDRAW")
	b.MustElement("[name=route]").MustSelect("MDRTE")
	b.MustElement("[name=dictionary]").MustSelect("ATC sample")
	b.shoot("upload-columns").follow("Save").follow("Import the ticked files").see("(Imported[^]*){3}").shoot("upload-done")

	upload("alpha", "cm.csv", "USUBJID,CMSEQ,CMTRT,CMDECOD\n001,1,Tylenol,PARACETAMOL\n002,1,zorblax forte,UNCODED\n003,1,ibuprofen,\n")
	b.follow("Import and code").see("zorblax → zorblax forte").shoot("delivery-changes")
	b.follow("Apply this delivery").see("1 new, 1 changed").see("Coding has finished")
	b.follow("Sponsor's codes").see("Read from CMDECOD").shoot("sponsor")

	for _, d := range apptest.Must(s.Studies.Datasets(t.Context(), s.System, 0)) {
		s.Await(d)
	}
	b.follow("Exports").follow("New export")
	for _, box := range b.MustElements("[name=dataset]") {
		box.MustClick()
	}
	b.shoot("export-form").follow("Make the export").see("Still open: 1 record").shoot("export")
	file := b.download("Download cm.csv")
	apptest.WantColumns(t, apptest.Rows(t, file), "rubric_study/USUBJID/PATNUM/CMTRT/CMDECOD/CMCLASCD",
		"alpha/001//Tylenol/paracetamol/N02BE", "alpha/002//zorblax forte/UNCODED/", "alpha/003//ibuprofen/ibuprofen/M01AE", "beta//007/omeprazole/omeprazole/A02BC")

	b.follow("Exports").shoot("exports").follow("2 studies")
	all := b.download("Download all")
	archive := apptest.Must(zip.NewReader(bytes.NewReader(all), int64(len(all))))
	if again := apptest.Must(io.ReadAll(apptest.Must(archive.Open("cm.csv")))); len(archive.File) != 3 || !bytes.Equal(file, again) {
		t.Errorf("the zip has %d files, or another cm.csv", len(archive.File))
	}
}

func TestAFolderOfStudiesInChromium(t *testing.T) {
	t.Parallel()
	s, folder := newSite(t), t.TempDir()
	s.User("lee", account.Lead)
	for name, verbatim := range map[string]string{"alpha": "metformin", "beta": "omeprazole"} {
		apptest.Check(t, os.Mkdir(filepath.Join(folder, name), 0o700))
		apptest.Check(t, os.WriteFile(filepath.Join(folder, name, "cm.csv"), []byte("CMTRT\n"+verbatim+"\n"), 0o600))
	}
	b := s.browse().signIn("lee").open("/uploads/new")
	b.MustElement("[name=folder]").MustSetFiles(folder).MustWait(`() => this.files.length == 2`)
	b.follow("Upload and check").shoot("upload-folder").follow("Import the ticked files").see("(Imported[^]*){2}")

	got := map[string]string{}
	for _, d := range apptest.Must(s.Studies.Datasets(t.Context(), s.System, 0)) {
		s.Await(d)
		got[d.Study.Name] = s.Export(d)[0]["rubric_code"]
	}
	if len(got) != 2 || got["alpha"] != "A10BA02" || got["beta"] != "A02BC01" {
		t.Errorf("got %v", got)
	}
}

func TestMovingToANewVersionInChromium(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.ImportTables("custom", "2025", "code,name,parent\nA,Head,\nB,Skin,\n1,Itching,A\n2,Nausea,A\n")
	d := s.Code("S", "custom", "AETERM\nitching\nqueasy zorb\n")
	s.Settle(d, "queasy zorb", review.Decision{Outcome: review.Accept, Codes: []string{"2"}})
	s.ImportTables("custom", "2026", "code,name,parent\nA,Head,\nB,Skin,\n1,Itching,B\n")
	s.User("lee", account.Lead, d)

	b := s.browse().signIn("lee").open("/dictionaries").see("Fetch ICD-10-CM").shoot("dictionaries").open(templates.DatasetURL(d.ID, ""))
	b.follow("Custom 2025").see("From A Head to B Skin").see("retired code: 1 decision").shoot("upgrade")
	b.follow("Move to Custom 2026").see("Coding has finished").follow("Review 1 term").see("Custom 2026 has retired 2").shoot("upgrade-review")
	apptest.WantColumns(t, s.Export(d), "rubric_state/rubric_top_name", study.Auto+"/Skin", study.Deferred+"/")
}
