package atc_test

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/terminology"
	"rubric/internal/terminology/atc"
	"rubric/internal/terminology/medicine"
	"rubric/internal/terminology/products"
	"rubric/internal/testbed"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func shared(t testing.TB, system *terminology.System, names ...string) *terminology.Dictionary {
	var files []dataset.File
	for _, name := range names {
		files = append(files, dataset.File{Name: name, Path: testbed.Shared(t, "data/"+name)})
	}
	return must(system.Read(t.Context(), must(dataset.Unpack(files, t.TempDir())), nil))
}

var sampleEngine = sync.OnceValue(func() *align.Engine { return must(align.New(atc.System, must(atc.System.Sample()), nil)) })

var loaded struct {
	index, registers *terminology.Dictionary
	engine           *align.Engine
}

// fullEngine has the 2026 index and all the registers.
func fullEngine(t testing.TB) *align.Engine {
	if loaded.engine == nil {
		loaded.index, loaded.registers = shared(t, atc.System, "atc/atc-2026.csv"), shared(t, products.System, "products")
		loaded.engine = must(align.New(atc.System, loaded.index, loaded.registers))
	}
	return loaded.engine
}

func predict(t testing.TB, e *align.Engine, term terminology.Term) align.Prediction {
	return must(e.Predict(t.Context(), []terminology.Term{term}))[0]
}

func rows(path string) [][]string {
	file := must(os.Open(path))
	defer file.Close()
	return must(csv.NewReader(file).ReadAll())[1:]
}

// checkCases runs a file of verbatim, route, indication, expect, gold and, optionally, part of the reason for deferring.
func checkCases(t *testing.T, e *align.Engine, path string) {
	for _, row := range rows(path) {
		p := predict(t, e, terminology.Term{Verbatim: row[0], Route: row[1], Indication: row[2]})
		accepted, reasons := p.Accepted(atc.System.Threshold), strings.Join(p.Reasons(atc.System.Threshold), " ")
		if row[3] == "auto" && !accepted || row[3] == "defer" && accepted || row[4] != "" && p.Suggestion() != row[4] ||
			len(row) > 5 && !strings.Contains(reasons, row[5]) {
			t.Errorf("%q: got %s, accepted %v. %s", row, p.Suggestion(), accepted, reasons)
		}
	}
}

func TestEachKindOfWordingIsReadAsAPharmacistWould(t *testing.T) {
	t.Run("sample", func(t *testing.T) { checkCases(t, sampleEngine(), "testdata/wording.csv") })
	t.Run("index and registers", func(t *testing.T) { checkCases(t, fullEngine(t), "testdata/wording.csv") })
	t.Run("codes that the sample lacks", func(t *testing.T) { checkCases(t, fullEngine(t), "testdata/choices.csv") })
}

func TestTheTrapsHold(t *testing.T) {
	path := testbed.Shared(t, "data/cases/atc.csv")
	t.Run("index and registers", func(t *testing.T) { checkCases(t, fullEngine(t), path) })
	t.Run("index alone", func(t *testing.T) { checkCases(t, must(align.New(atc.System, fullEngine(t).Dictionary, nil)), path) })
}

func TestRegistersCodeWithoutAnIndex(t *testing.T) {
	fullEngine(t)
	e := must(align.New(products.System, loaded.registers, nil))
	for verbatim, want := range map[string]string{"Entyvio": "L04AG05", "Stribild": "J05AR09", "methimazole 5 mg": "H03BB02", "HCTZ + irbesartan": "C09DA04"} {
		if p := predict(t, e, terminology.Term{Verbatim: verbatim}); p.Suggestion() != want {
			t.Errorf("%s is %s, want %s", verbatim, p.Suggestion(), want)
		}
	}
}

func TestRegistersAloneDeferAUseThatMayHaveAnotherCode(t *testing.T) {
	fullEngine(t)
	e := must(align.New(products.System, loaded.registers, nil))
	for term, want := range map[terminology.Term]bool{
		{Verbatim: "acetylcysteine", Route: "IV"}:                        false,
		{Verbatim: "aciclovir ointment", Indication: "herpes keratitis"}: false,
		{Verbatim: "zinc"}: false,
		{Verbatim: "metformin", Route: "ORAL", Indication: "diabetes"}: true,
	} {
		if p := predict(t, e, term); p.Accepted(products.System.Threshold) != want {
			t.Errorf("%+v: %s, accepted %v", term, p.Suggestion(), !want)
		}
	}
}

func TestAnUnknownBrandIsNoneOfThese(t *testing.T) {
	for _, verbatim := range []string{"Goshakusan", "Brelvaxa 20 mg", "Quentarel", "white tablet", "headache"} {
		if p := predict(t, fullEngine(t), terminology.Term{Verbatim: verbatim}); p.None < 0.5 {
			t.Errorf("%s is %s, with %.2f for none", verbatim, p.Suggestion(), p.None)
		}
	}
}

func TestNoAdverseEventIsAcceptedAsAMedicine(t *testing.T) {
	for _, row := range rows(testbed.Shared(t, "data/labelled/meddra-statin.csv")) {
		if p := predict(t, fullEngine(t), terminology.Term{Verbatim: row[0]}); p.Accepted(atc.System.Threshold) {
			t.Errorf("%q is accepted as %s", row[0], p.Suggestion())
		}
	}
}

func TestEveryNameInTheIndexRanksFirstOrTies(t *testing.T) {
	e := fullEngine(t)
	d := e.Dictionary
	for _, c := range d.Concepts {
		if c.Level != atc.System.CodingLevel {
			continue
		}
		p := predict(t, e, terminology.Term{Verbatim: c.Name})
		// One name may have several codes, and a salt's name those of its substance.
		found := slices.ContainsFunc(p.Candidates, func(o align.Candidate) bool { return o.Code == c.Code })
		if first := d.Find(p.Suggestion()); first == terminology.None || !found && !strings.EqualFold(d.Concepts[first].Name, c.Name) {
			t.Errorf("%s %q leads to %q", c.Code, c.Name, p.Suggestion())
		}
	}
}

func TestEveryListedBrandIsRecognised(t *testing.T) {
	e := must(align.New(atc.System, fullEngine(t).Dictionary, nil))
	for _, product := range medicine.ListedProducts() {
		plan := e.Rules.Read(terminology.Term{Verbatim: product.Brand}).Plan()
		if !plan.Settled {
			t.Errorf("%s is not read as %v", product.Brand, product.Ingredients)
		}
	}
}

func TestStrengthAndFormChangeNeitherCodeNorConfidence(t *testing.T) {
	bare, full := predict(t, sampleEngine(), terminology.Term{Verbatim: "paracetamol"}), predict(t, sampleEngine(), terminology.Term{Verbatim: "paracetamol 500 mg tablet"})
	if bare.Suggestion() != "N02BE01" || full.Suggestion() != "N02BE01" || math.Abs(bare.Confidence-full.Confidence) > 0.01 {
		t.Errorf("got %+v and %+v", bare, full)
	}
}

func TestATermIsCodedTheSameAloneAmongThousandsAndAfterARestart(t *testing.T) {
	var terms []terminology.Term
	for _, row := range rows(testbed.Shared(t, "data/labelled/atc-pbs.csv")) {
		terms = append(terms, terminology.Term{Verbatim: row[0]})
	}
	together := must(fullEngine(t).Predict(t.Context(), terms))
	restarted := must(align.New(atc.System, loaded.index, loaded.registers))
	for i := 0; i < len(terms); i += 7 {
		if diff := cmp.Diff(together[i], predict(t, restarted, terms[i])); diff != "" {
			t.Fatalf("%q: %s", terms[i].Verbatim, diff)
		}
	}
}

func TestFormAndDoseAreKeptOnlyWhereTheyCanChoose(t *testing.T) {
	term := terminology.Term{Verbatim: "aspirin", Route: "ORAL", Indication: "pain", Form: "TABLET", Dose: "81 mg"}
	if got := sampleEngine().Rules.Narrow(term); got != term {
		t.Errorf("aspirin narrows to %+v", got)
	}
	term.Verbatim = "metformin"
	if got := sampleEngine().Rules.Narrow(term); got != (terminology.Term{Verbatim: "metformin", Route: "ORAL", Indication: "pain"}) {
		t.Errorf("metformin narrows to %+v", got)
	}
}

func TestADecisionCarriesOverOnlyWhereTheContextIsTheSame(t *testing.T) {
	same := func(a, b terminology.Term) bool {
		p, q := sampleEngine().Rules.Read(a).Plan(), sampleEngine().Rules.Read(b).Plan()
		return p.Query == q.Query && p.Setting == q.Setting
	}
	type term = terminology.Term
	if !same(term{Verbatim: "Zorbex 5 mg tablet"}, term{Verbatim: "ZORBEX 10mg", Route: "PO"}) {
		t.Error("strength and spelling of the route part one brand")
	}
	for _, pair := range [][2]term{
		{{Verbatim: "Zorbex tablet"}, {Verbatim: "Zorbex cream"}},
		{{Verbatim: "Zorbex"}, {Verbatim: "Zorbex?"}},
		{{Verbatim: "Zorbex"}, {Verbatim: "no Zorbex"}},
		{{Verbatim: "aspirin", Indication: "knee"}, {Verbatim: "aspirin", Indication: "valve"}},
	} {
		if same(pair[0], pair[1]) {
			t.Errorf("%+v count as the same", pair)
		}
	}
}

func TestTheSampleAgreesWithTheIndex(t *testing.T) {
	index := fullEngine(t).Dictionary
	for _, c := range sampleEngine().Dictionary.Concepts {
		if id := index.Find(c.Code); id == terminology.None || !strings.EqualFold(index.Concepts[id].Name, c.Name) {
			t.Errorf("the index has no %s called %q", c.Code, c.Name)
		}
	}
}

func TestTheSampleStudyLeavesAShortQueue(t *testing.T) {
	accepted := map[terminology.Term]bool{}
	for _, row := range rows(filepath.Join(testbed.Root(t), "internal/study/samples/cm.csv")) {
		term := terminology.Term{Verbatim: row[3], Dose: row[4] + " " + row[5], Form: row[6], Route: row[7], Indication: row[8]}
		accepted[term] = predict(t, sampleEngine(), term).Accepted(atc.System.Threshold)
	}
	deferred := 0
	for _, ok := range accepted {
		if !ok {
			deferred++
		}
	}
	if deferred < 20 || deferred > 32 {
		t.Errorf("%d of %d terms are deferred", deferred, len(accepted))
	}
}

func FuzzCoding(f *testing.F) {
	for _, seed := range []string{"", "Janumet + Lipitor/Plavix or Advil, Tylenol", "calcium (as", "é 5/5 co", strings.Repeat("metformin + ", 500)} {
		f.Add(seed, "oral")
	}
	f.Fuzz(func(t *testing.T, verbatim, context string) {
		p := predict(t, sampleEngine(), terminology.Term{Verbatim: verbatim, Route: context, Indication: context, Dose: context})
		if !(p.Confidence >= 0 && p.None >= 0 && p.Confidence+p.None < 1.001 && p.Entropy >= 0) {
			t.Errorf("not probabilities: %+v", p)
		}
	})
}

func BenchmarkPreparingRules(b *testing.B) {
	fullEngine(b)
	for b.Loop() {
		must(align.New(atc.System, loaded.index, loaded.registers))
	}
}

func BenchmarkCoding(b *testing.B) {
	e := fullEngine(b)
	for name, verbatim := range map[string]string{
		"plain":       "Metformin hydrochloride 500 mg tablet",
		"combination": "olmesartan + amlodipine + hydrochlorothiazide",
		"mistyped":    "metoprolool",
		"unknown":     "Brelvaxa 20 mg",
		"long":        strings.Repeat("hydrocortizona + zorbaxelline/prednisolone, Tylenol ", 100),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				predict(b, e, terminology.Term{Verbatim: verbatim})
			}
		})
	}
}
