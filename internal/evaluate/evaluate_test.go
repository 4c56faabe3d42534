package evaluate

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/terminology"
)

// toy is coded at its third level and scored at its second, as ATC is at its fifth and fourth.
var toy = &terminology.System{
	Levels: []terminology.Level{{Name: "Group"}, {Name: "Class"}, {Name: "Code"}}, CodingLevel: 2, ScoringLevel: 1,
}

func toyDictionary(t *testing.T) *terminology.Dictionary {
	t.Helper()
	var concepts []terminology.Concept
	for code := range strings.FieldsSeq("A AA AA1 AA2 AB AB1 B BA BA1") {
		parent := slices.IndexFunc(concepts, func(c terminology.Concept) bool { return c.Code == code[:len(code)-1] })
		concepts = append(concepts, terminology.Concept{Code: code, Name: "name of " + code, Level: len(code) - 1, Parent: terminology.ID(parent)})
	}
	d, err := terminology.NewDictionary("", concepts, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestGoldAcceptsAtEachLevel(t *testing.T) {
	d := toyDictionary(t)
	for gold, want := range map[string][]bool{
		"AA1":     {true, true, true},
		"AA2":     {true, true, false},
		"BA1|aa1": {true, true, true},
		"AA":      {true, true, true},   // the label stops at the scoring level
		"A":       {true, false, false}, // too coarse to vouch for a class
		"AA9":     {true, true, false},  // missing, but its class is there
		"AZ9":     {true, false, false},
		"Z":       {false, false, false},
	} {
		g := NewGold(toy, d, strings.Split(gold, "|"))
		for level := range want {
			if got := g.Accepts(d.Find("AA1"), level); got != want[level] {
				t.Errorf("gold %s accepts AA1 at level %d: %v", gold, level, got)
			}
		}
	}
}

func predicted(entropy, confidence float64, codes ...string) align.Prediction {
	p := align.Prediction{Entropy: entropy, Confidence: confidence}
	for _, code := range codes {
		p.Candidates = append(p.Candidates, align.Candidate{Code: code, Probability: confidence})
		confidence = (1 - confidence) / 2
	}
	return p
}

func TestReportCountsByHand(t *testing.T) {
	d, row := toyDictionary(t), func(frequency int, gold string) Row {
		return Row{Term: terminology.Term{Verbatim: "for " + gold}, Frequency: frequency, Gold: []string{gold}}
	}
	outcomes := Mark(toy, d,
		[]Row{row(80, "AA1"), row(10, "AA2"), row(5, "AB1"), row(5, "Z")},
		[]align.Prediction{predicted(0.1, 1, "AA1"), predicted(0.2, 1, "AA1"), predicted(1, 0.6, "BA1", "AB1"), predicted(0.3, 1, "AA1")})
	r := Summarise(toy, outcomes, 0.5)
	got := []float64{r.Accuracy, r.Recall, r.AutoAccepted, r.AutoRecords, r.Precision, r.CodingPrecision, r.CalibrationError, float64(r.Unknown), float64(r.Common.Terms)}
	if diff := cmp.Diff([]float64{0.5, 0.75, 0.75, 0.95, 2.0 / 3, 1.0 / 3, 0.4, 1, 1}, got); diff != "" {
		t.Error(diff)
	}
	if half := r.All.Deferral[10]; half != (Deferral{0.5, 1, 0.75}) {
		t.Errorf("deferring half gives %+v", half)
	}
	if text := r.String(); !strings.Contains(text, "75.0% of terms, 95.0% of records") {
		t.Errorf("printed:\n%s", text)
	}

	var file bytes.Buffer
	if err := WriteErrors(&file, dataset.CSV, toy, d, outcomes, 0.5); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(file.String()), "\n")
	if len(lines) != 3 || !strings.HasPrefix(lines[1], "auto,for Z") || !strings.Contains(lines[2], "AB1,name of AB1,BA1,name of BA1,0.600,1.000,2") {
		t.Errorf("errors:\n%s", &file)
	}
}

func TestExampleWeighsWhatTheEngineWeighs(t *testing.T) {
	d := toyDictionary(t)
	engine := &align.Engine{System: toy, Dictionary: d, Level: 2, Ranker: &learn.Ranker{Weights: map[string]float64{"fit": 1}}}
	c := &align.Case{}
	for i, code := range []string{"AA1", "AA2", "AB1", "BA1"} {
		c.Evidence = append(c.Evidence, terminology.Evidence{Concept: d.Find(code)})
		c.Verdicts = append(c.Verdicts, terminology.Verdict{Features: []terminology.Feature{{Name: "fit", Value: math.Log(float64(i + 2))}}})
	}
	c.Verdicts[3].Pruned = "contradicted"
	// The odds are AA1 2, AA2 3, AB1 4 and none 1.
	for gold, want := range map[string]float64{"AA1": 0.2, "AA9": 0.5, "BA1": 0.1} {
		if got := math.Exp(-engine.Ranker.Loss([]learn.Example{Example(engine, c, []string{gold}, 1)})); math.Abs(got-want) > 1e-9 {
			t.Errorf("fitting gives %s a probability of %v, want %v", gold, got, want)
		}
		if got := NewGold(toy, d, []string{gold}).Probability(engine.Score(c), 2); gold != "AA9" && math.Abs(got-want) > 1e-9 {
			t.Errorf("scoring gives %s a probability of %v, want %v", gold, got, want)
		}
	}
}

func TestCommonTermsKeepEqualFrequenciesTogether(t *testing.T) {
	for want, frequencies := range map[int][]int{2: {5, 30, 10, 50, 5}, 5: {1, 1, 1, 1, 1}} {
		if common, _ := ByFrequency(frequencies, func(f int) int { return f }); len(common) != want {
			t.Errorf("of %v, the common are %v", frequencies, common)
		}
	}
}

func readText(t *testing.T, text string) ([]Row, error) {
	t.Helper()
	file := dataset.File{Name: "labels.csv", Path: filepath.Join(t.TempDir(), "labels.csv")}
	if err := os.WriteFile(file.Path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(t.Context(), file)
}

func TestReadSkipsRowsThatAreNoLabel(t *testing.T) {
	rows, err := readText(t, "Gold;Verbatim;Route;Frequency\nAA1 | AB1; aspirin ;oral;3\n;uncoded;;\nAA1;;;\nBA1;zinc;;\n")
	want := []Row{
		{terminology.Term{Verbatim: "aspirin", Route: "oral"}, 3, []string{"AA1", "AB1"}},
		{terminology.Term{Verbatim: "zinc"}, 1, []string{"BA1"}},
	}
	if diff := cmp.Diff(want, rows); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"verbatim,code\na,AA1\n":                "needs columns named",
		"verbatim,gold\na,\n":                   "no row with both",
		"verbatim,gold,frequency\na,AA1,many\n": `line 2: the frequency "many"`,
	} {
		if _, err := readText(t, text); !fault.Is(err, fault.KindInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("verbatim,frequency,gold\naspirin,2,AA1|AB1\n")
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := readText(t, text)
		if err != nil && fault.From(err) == nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			if row.Frequency < 1 || len(row.Gold) == 0 || row.Term.Verbatim == "" {
				t.Fatalf("read %+v", row)
			}
		}
	})
}
