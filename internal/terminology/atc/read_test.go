package atc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/terminology/atc"
	"rubric/internal/testbed"
)

const smallIndex = `atc_code,atc_name,ddd,uom,adm_r,note
N,NERVOUS SYSTEM,NA,NA,NA,NA
N02,ANALGESICS,NA,NA,NA,NA
N02B,OTHER ANALGESICS AND ANTIPYRETICS,NA,NA,NA,NA
N02BE,Anilides,NA,NA,NA,NA
N02BE01,paracetamol,3,g,O,NA
N02BE01,paracetamol,3,g,R,NA
`

func readTexts(t testing.TB, texts ...string) (*terminology.Dictionary, error) {
	var files []dataset.File
	for _, text := range texts {
		path := filepath.Join(t.TempDir(), "index.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		files = append(files, dataset.File{Name: "index.csv", Path: path})
	}
	return atc.System.Read(t.Context(), files, nil)
}

func TestACodeWithSeveralDosesIsOneConcept(t *testing.T) {
	d := must(readTexts(t, smallIndex))
	want := terminology.Concept{Code: "N02BE01", Name: "paracetamol", Level: 4, Parent: 3, Codable: true, Facts: []terminology.Fact{
		{Label: "Defined daily dose", Value: "3 g oral"}, {Label: "Defined daily dose", Value: "3 g rectal"},
	}}
	if diff := cmp.Diff([]terminology.Concept{want}, d.Concepts[4:]); diff != "" {
		t.Error(diff)
	}
	if d.Concepts[2].Codable || !d.Concepts[3].Codable {
		t.Error("level 4 is the highest that can be coded to")
	}
}

func TestABadIndexIsRefusedWithItsPlace(t *testing.T) {
	for want, text := range map[string]string{
		"line 8: \"N02BE1\" is not an ATC code": smallIndex + "N02BE1,phenacetin,NA,NA,NA,NA\n",
		"line 8: N02BE01 is called":             smallIndex + "N02BE01,phenacetin,NA,NA,NA,NA\n",
		"line 8: N02BE03 has no name":           smallIndex + "N02BE03,,NA,NA,NA,NA\n",
		"its group N02BA is not":                smallIndex + "N02BA01,acetylsalicylic acid,NA,NA,NA,NA\n",
		"index.csv is not an ATC index":         "USUBJID,CMTRT\n1,aspirin\n",
		"no rows":                               "atc_code,atc_name\n",
		"no ATC index among the files":          "Previous ATC code,New ATC code\nN03AX12,N02BF01\n",
	} {
		if _, err := readTexts(t, text); !fault.Is(err, fault.KindInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnIndexThatEndsHalfwayIsRefused(t *testing.T) {
	lines := strings.SplitAfter(string(must(os.ReadFile(testbed.Shared(t, "data/atc/atc-2026.csv")))), "\n")
	if _, err := readTexts(t, strings.Join(lines[:3000], "")); err == nil || !strings.Contains(err.Error(), "cut off") {
		t.Errorf("got %v", err)
	}
}

func TestAnAlterationAppliesOnlyToACodeThatIsGone(t *testing.T) {
	d := must(readTexts(t, smallIndex, "Previous ATC code,New ATC code\nN02XX01,N02XX02\nN02XX02,N02BE01\nN02XX02,N02XX01\nN02BE01,N02BE\n"))
	if got := atc.System.Successors(d, "N02XX01"); len(got) != 1 || got[0] != d.Find("N02BE01") {
		t.Errorf("a code that moved twice leads to %v", got)
	}
	if got := atc.System.Successors(d, "N02BE01"); got != nil {
		t.Errorf("a code that still exists leads to %v", got)
	}
}

func TestEveryPublishedLayoutCodes(t *testing.T) {
	for _, name := range []string{"atc-2021.csv", "bioportal-2019.csv", "omop-concept-2021.csv", "wide-2023.xlsx"} {
		t.Run(name, func(t *testing.T) {
			d := shared(t, atc.System, "atc/"+name)
			if len(d.Concepts) < 6000 || len(d.Children(terminology.None)) != 14 {
				t.Errorf("%d concepts in %d main groups", len(d.Concepts), len(d.Children(terminology.None)))
			}
			e := must(align.New(atc.System, d, nil))
			for verbatim, want := range map[string]string{
				"diclofenac eye drops": "S01BC03", "enalapril/HCTZ": "C09BA02", "Augmentin": "J01CR02", "vitamin B6": "A11HA02", "Actrapid": "A10AB01",
			} {
				if got := predict(t, e, terminology.Term{Verbatim: verbatim}).Suggestion(); got != want {
					t.Errorf("%s is %s, want %s", verbatim, got, want)
				}
			}
		})
	}
}

func TestTheListsBesideTheIndexAddBrandsAndSuccessors(t *testing.T) {
	d := shared(t, atc.System, "atc/alterations-2005-2023.csv", "atc/atc-2026.csv", "atc/combinations-2026.csv")
	if p := predict(t, must(align.New(atc.System, d, nil)), terminology.Term{Verbatim: "Meteospasmyl"}); p.Suggestion() != "A03AX58" {
		t.Errorf("Meteospasmyl is %s", p.Suggestion())
	}
	if got := atc.System.Successors(d, "N03AX12"); len(got) != 1 || d.Concepts[got[0]].Code != "N02BF01" {
		t.Errorf("gabapentin moved to %v", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(smallIndex)
	f.Add(smallIndex + "N02BE51,\"(, and , combinations with \",,,,\nN02BE20,combinations,,,,\n")
	f.Add("ATC code_L1,name_L1\nA,x\n,\n")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := readTexts(t, text)
		if err != nil && fault.From(err) == nil {
			t.Fatalf("not a message for the user: %v", err)
		}
		if err == nil {
			predict(t, must(align.New(atc.System, d, nil)), terminology.Term{Verbatim: "paracetamol + codeine"})
		}
	})
}
