package medicine

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func testLexicon() *Lexicon {
	x := NewLexicon()
	for _, name := range []string{
		"metformin", "sitagliptin", "losartan", "prednisolone", "perindopril", "tranexamic acid", "alendronic acid",
		"hydroxyzine", "hydralazine", "metoclopramide", "potassium chloride", "calcium carbonate",
	} {
		g, _ := x.Define(name)
		x.MarkCoded(g.Substance)
	}
	x.Seal()
	return x
}

func TestIngredientsAreFoundHoweverTheyAreWritten(t *testing.T) {
	x := testLexicon()
	for verbatim, want := range map[string]string{
		"METFORMIN HCL 500MG TAB PO BID":              "metformin",
		"cloridrato de metformina":                    "metformin",
		"Метформин":                                   "metformin",
		"losartan potassium/HCTZ":                     "losartan, hydrochlorothiazide",
		"losartán potásico + hidroclorotiazida":       "losartan, hydrochlorothiazide",
		"prednisolone sodium phosphate":               "prednisolone",
		"prednisolone 5 mg (as sodium phosphate)":     "prednisolone",
		"alendronate sodium":                          "alendronic acid",
		"Tranexamsäure":                               "tranexamic acid",
		"acide tranexamique":                          "tranexamic acid",
		"Kaliumchlorid":                               "potassium",
		"calcium vitamin D":                           "calcium, vitamin d",
		"potassium chloride 20 mmol in normal saline": "potassium",
		"glucose 5% in saline":                        "glucose, sodium",
		"metformin 500 mg with sitagliptn 50 mg":      "metformin, sitagliptin",
		"metoclopram":                                 "metoclopramide",
		"white tablet":                                "",
	} {
		var got []string
		for _, m := range x.Read(verbatim).Ingredients {
			got = append(got, x.Name(m.Substance))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q has %q, want %q", verbatim, got, want)
		}
	}
}

func TestAnUnknownWordMattersByWhereItStands(t *testing.T) {
	x := testLexicon()
	for verbatim, want := range map[string]UnknownKind{
		"metformin (Zorbex)":         Remark,
		"Zorbex (metformin)":         Remark,
		"metformin Zorbex 500 mg":    Remark,
		"metformin 500 mg in Zorbex": Remark,
		"Zorbex metformin":           InName,
		"losartan H":                 InName,
		"metformin + zorbex":         Added,
		"metformin (with zorbex)":    Added,
		"metformin zorbagliptin":     Added,
		"losartan plus":              Added,
	} {
		if got := x.Read(verbatim).Unknown; len(got) != 1 || got[0].Kind != want {
			t.Errorf("%q has unknown words %+v, want one of kind %d", verbatim, got, want)
		}
	}
}

func TestACorrectionNamesItsLookAlike(t *testing.T) {
	want := []Correction{{Typed: "hydroxazine", Read: "hydroxyzine", Edits: 1, LookAlike: "hydralazine"}}
	if diff := cmp.Diff(want, testLexicon().Read("hydroxazine").Corrections); diff != "" {
		t.Error(diff)
	}
}

func TestRoutesAreUnderstoodAsSitesWriteThem(t *testing.T) {
	for site, spellings := range map[string][]string{
		"oral":     {"PO", "Oral", "p.o.", "ORAL USE", "PO (Oral)", "by mouth", "Enteral route", "TABLET;ORAL"},
		"vein":     {"IV", "i.v.", "INTRAVENOUS DRIP", "Intravenous central route"},
		"injected": {"SC", "s.c.", "subq", "IM (Intramuscular)"},
		"inhaled":  {"RESPIRATORY (INHALATION)", "Inhaled", "oral inhalation", "capsule for inhalation"},
		"eye":      {"OPHTHALMIC", "eye ointment", "SOLUTION/DROPS;OPHTHALMIC", "intravitreal injection"},
		"ear":      {"AURICULAR (OTIC)", "ear drops"},
		"skin":     {"TOPICAL", "cream"},
		"vaginal":  {"vaginal cream", "PV"},
	} {
		for _, text := range spellings {
			if got := ParseRoute(text).Likely; got != parseSites(site).Likely {
				t.Errorf("%q is read as %b, not as %s", text, got, site)
			}
		}
	}
	if ParseRoute("UNKNOWN").Known() {
		t.Error("an unknown route says something")
	}
}

func TestStrengthsAreReadInMilligrams(t *testing.T) {
	for text, want := range map[string][]float64{
		"0.5 g": {500}, "2,5 mg": {2.5}, "1,000 mg": {1000}, "250 mcg": {0.25}, "250 µg": {0.25}, "81": {81}, "2 TABLET": nil, "5 mL": nil,
	} {
		if got := Milligrams(text); !slices.Equal(got, want) {
			t.Errorf("%q weighs %v, want %v", text, got, want)
		}
	}
}

func TestEveryListedWordHasARoleAndEveryGroupAShape(t *testing.T) {
	for _, line := range list("words") {
		if name, _, _ := strings.Cut(line.Head, " "); roleNames[name] == 0 {
			t.Errorf("%q is not a role", line.Head)
		}
	}
	seen := map[string]bool{}
	for _, line := range list("group-usage") {
		for _, group := range line.Items {
			if seen[group] || !slices.Contains([]int{3, 4, 5, 7}, len(group)) {
				t.Errorf("%q is listed twice, or is no ATC group", group)
			}
			seen[group] = true
		}
	}
}

func TestProductsSurviveTheAnnex(t *testing.T) {
	annex := map[string][]byte{}
	row := Product{Brand: "Zorbex\tXR", Ingredients: []string{"a|b", "c"}, Route: "ORAL\n", Code: "A10BA02"}
	StoreProducts(annex, "test", []Product{row, row})
	want := []Product{{Brand: "Zorbex XR", Ingredients: []string{"a b", "c"}, Route: "ORAL", Code: "A10BA02"}}
	if diff := cmp.Diff(want, LoadProducts(annex)); diff != "" {
		t.Error(diff)
	}
}

func FuzzRead(f *testing.F) {
	x := testLexicon()
	for _, seed := range []string{"", "(((", "1,2.3/4 mg+", "metformin (as \xff) ? or", "/5 losartan 20/12.5", strings.Repeat("kaliumchlorid ", 200)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := x.Read(text)
		if len(text) > maxBytes && !v.TooLong {
			t.Error("a text that was cut is not marked")
		}
		if w := NewUse(v, text, text, text, text).Fit("N02BA01").Weight; !(w > 0) {
			t.Errorf("weight %v", w)
		}
	})
}
