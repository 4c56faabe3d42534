package icd10

import (
	"strings"
	"testing"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheWHOsReleaseIsReadAndCodesANote(t *testing.T) {
	file := dataset.File{Name: "claml.zip", Path: testbed.Shared(t, "data/icd10/claml-2019.zip")}
	d := must(read(t.Context(), must(dataset.Unpack([]dataset.File{file}, t.TempDir())), nil))
	if d.Version != "2019" || len(d.Children(terminology.None)) != 22 {
		t.Errorf("version %q has %d chapters", d.Version, len(d.Children(terminology.None)))
	}
	for code, want := range map[string]string{"A17.0": "Tuberculous meningitis", "E11.2": "Type 2 diabetes mellitus: With renal complications", "I10": "Essential (primary) hypertension"} {
		if c := d.Concepts[d.Find(code)]; c.Name != want || !c.Codable {
			t.Errorf("%s is %+v", code, c)
		}
	}
	if d.Concepts[d.Find("E11")].Codable {
		t.Error("a category with a fourth character is codable")
	}
	library := must(notes.NewLibrary(notes.Volume{System: System, Dictionary: d, Engine: must(align.New(System, d, nil))}))
	var got []string
	for _, p := range must(notes.Coder{Library: library}.Read(t.Context(), "She has tuberculous meningitis and no pneumonia.", false)).Likely() {
		got = append(got, p.Value)
	}
	if len(got) == 0 || got[0] != "A17.0" || strings.Contains(strings.Join(got, " "), "J18") {
		t.Errorf("the note was coded %q", got)
	}
}

const small = `<ClaML><Title version="2019"/><ModifierClass code=".1" modifier="m"/><Class code="I" kind="chapter"/>
<Class code="A00" kind="category"><SuperClass code="I"/><ModifiedBy code="m"/><Rubric kind="preferred"><Label>Cholera<Reference>G01</Reference></Label></Rubric></Class></ClaML>`

func TestDamagedClaMLIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		small[:200]: "cut off", strings.Replace(small, `Class code="I"/>`, `Class code="A00"/>`, 1): "parent is missing",
		strings.Replace(small, `code="A00"`, `code="I"`, 1): "twice",
	} {
		if _, err := parse("file", strings.NewReader(text)); fault.From(err) == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzClaML(f *testing.F) {
	f.Add(small)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse("file", strings.NewReader(text)); err != nil && fault.From(err) == nil {
			t.Fatalf("not a fault: %v", err)
		}
	})
}
