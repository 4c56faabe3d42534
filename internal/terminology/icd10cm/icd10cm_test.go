package icd10cm

import (
	"strings"
	"testing"

	"rubric/internal/dataset"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
)

func published(t testing.TB) *terminology.Dictionary {
	t.Helper()
	var files []dataset.File
	for _, name := range []string{"2025-codes.zip", "2025-index.zip", "2021-tabular.zip"} {
		files = append(files, dataset.File{Name: name, Path: testbed.Shared(t, "data/icd10cm/"+name)})
	}
	files, err := dataset.Unpack(files, t.TempDir())
	check(t, err)
	d, err := read(t.Context(), files, nil)
	check(t, err)
	return d
}

func TestThePublishedRelease(t *testing.T) {
	d := published(t)
	code := coder(t, d)

	t.Run("has every billable code, in its chapter", func(t *testing.T) {
		billable := 0
		for _, c := range d.Concepts {
			if c.Codable {
				billable++
			}
		}
		if billable != 74260 || d.Version != "2025" {
			t.Errorf("%d billable codes in version %q", billable, d.Version)
		}
		for code, chapter := range map[string]string{"D3A.00": "C00-D49", "D50.0": "D50-D89", "O9A.111": "O00-O9A", "H60.00": "H60-H95"} {
			if got := d.Concepts[d.At(d.Find(code), LevelChapter)].Code; got != chapter {
				t.Errorf("%s is in %s", code, got)
			}
		}
	})

	t.Run("ranks each title first", func(t *testing.T) {
		for i := 0; i < len(d.Concepts); i += 97 {
			if c := d.Concepts[i]; c.Codable {
				if first := d.Find(code(c.Name).Suggestion()); first == terminology.None || d.Concepts[first].Name != c.Name {
					t.Errorf("%s %q gave %s", c.Code, c.Name, code(c.Name).Suggestion())
				}
			}
		}
	})

	t.Run("prefers the unspecified code, and reaches side and encounter", func(t *testing.T) {
		for verbatim, want := range map[string]string{
			"migraine": "G43.909", "pulmonary embolism": "I26.99", "breast cancer": "C50.919", "lung mets": "C78.00",
			"T2DM with neuropathy": "E11.40", "CKD stage 3b": "N18.32", "COPD exacerbation": "J44.1", "history of stroke": "Z86.73",
			"laceration of left ring finger": "S61.215A", "chronic gout with tophi": "M1A.9XX1",
			"bilateral otitis media": "H66.93", "hearing loss left ear": "H91.92", "fracture of right hip, subsequent encounter": "S72.001D",
		} {
			if got := code(verbatim).Suggestion(); got != want {
				t.Errorf("%s gave %s, want %s", verbatim, got, want)
			}
		}
	})

	t.Run("defers what the text leaves open", func(t *testing.T) {
		for verbatim, want := range map[string]string{
			"hip fracture": "initial encounter", "pneumonia, resolved": "may be past", "cataract left eye": "", "metformin": "", "denies cough": "negation",
		} {
			if reasons := code(verbatim).Reasons(System.Threshold); len(reasons) == 0 || !strings.Contains(reasons[0], want) {
				t.Errorf("%s: reasons are %q, want %q", verbatim, reasons, want)
			}
		}
	})
}

func BenchmarkPreparingRules(b *testing.B) {
	d := published(b)
	for b.Loop() {
		coder(b, d)
	}
}
