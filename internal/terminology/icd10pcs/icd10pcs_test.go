package icd10pcs

import (
	"slices"
	"strings"
	"testing"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
)

func TestThePublishedTablesAndOrderFileAreRead(t *testing.T) {
	for name, wantCodes := range map[string]int{"2025-tables-index.zip": 78948, "2018-codes.zip": 78705} {
		files, err := dataset.Unpack([]dataset.File{{Name: name, Path: testbed.Shared(t, "data/icd10pcs/"+name)}}, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		d, err := read(t.Context(), files, nil)
		if err != nil {
			t.Fatal(err)
		}
		codes := len(slices.DeleteFunc(slices.Clone(d.Concepts), func(c terminology.Concept) bool { return !c.Codable }))
		if codes != wantCodes || d.Version != name[:4] {
			t.Errorf("%s has %d codes of version %q", name, codes, d.Version)
		}
		for code, want := range map[string]string{"0FT4": "Resection of Gallbladder", "0FT44ZZ": "Resection of Gallbladder, Percutaneous Endoscopic Approach"} {
			if got := d.Concepts[d.Find(code)].Name; got != want {
				t.Errorf("%s names %s %q", name, code, got)
			}
		}
		if got := d.Concepts[complete(d, d.Find("0FB0"), "needle biopsy of the liver")].Code; got != "0FB03ZX" {
			t.Errorf("%s completes a needle biopsy as %s", name, got)
		}
	}
}

func TestAPhraseIsCodedButNeverAcceptedOnAnAssumedApproach(t *testing.T) {
	d, err := sample()
	if err != nil {
		t.Fatal(err)
	}
	engine, err := align.New(System, d, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := engine.Predict(t.Context(), []terminology.Term{{Verbatim: "appendectomy"}, {Verbatim: "laparoscopic appendectomy"}})
	if err != nil || p[0].Suggestion() != "0DTJ0ZZ" || p[0].Eligible() || p[1].Suggestion() != "0DTJ4ZZ" {
		t.Errorf("%+v, %v", p, err)
	}
}

const oneAxis = `<axis><title>Approach</title><label code="0">Open</label></axis>`

func tables(axes string) string {
	return "<ICD10PCS.tabular><pcsTable>" + strings.Repeat(oneAxis, 3) + "<pcsRow>" + axes + "</pcsRow></pcsTable></ICD10PCS.tabular>"
}

func parse(text string) (*terminology.Dictionary, error) {
	var r release
	if _, err := r.take("file", text, strings.NewReader(text)); err != nil {
		return nil, err
	}
	return r.dictionary()
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	wide := "<axis>" + strings.Repeat(`<label code="1">x</label>`, 40) + "</axis>"
	for text, want := range map[string]string{
		"hello": "no ICD-10-PCS codes", tables(oneAxis): "all seven", tables(oneAxis)[:90]: "cut off", tables(strings.Repeat(wide, 4)): "more than",
	} {
		if _, err := parse(text); fault.From(err) == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(tables(strings.Repeat(oneAxis, 4)))
	f.Add("00002 0016070 1 " + strings.Repeat("Bypass ", 12))
	f.Add("<ICD10PCS.index><letter><mainTerm><title>A</title><see>A</see><term><codes>0</codes></term></mainTerm></letter></ICD10PCS.index>")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parse(text)
		if err == nil {
			_, err = rules(d, nil)
		}
		if err != nil && fault.From(err) == nil {
			t.Fatalf("not a fault: %v", err)
		}
	})
}
