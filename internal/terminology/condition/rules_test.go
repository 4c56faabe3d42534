package condition_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"rubric/internal/align"
	"rubric/internal/terminology"
	"rubric/internal/terminology/meddra"
	"rubric/internal/words"
)

var engine = sync.OnceValue(func() *align.Engine {
	d, err := meddra.System.Sample()
	if err != nil {
		panic(err)
	}
	e, err := align.New(meddra.System, d, nil)
	if err != nil {
		panic(err)
	}
	return e
})

func predict(verbatim string) align.Prediction {
	predictions, err := engine().Predict(context.Background(), []terminology.Term{{Verbatim: verbatim}})
	if err != nil {
		panic(err) // only dense search can fail
	}
	return predictions[0]
}

func accepted(p align.Prediction) bool { return p.Accepted(meddra.System.Threshold) }

func leadingPT(p align.Prediction) string {
	d := engine().Dictionary
	if id := d.Find(p.Suggestion()); id != terminology.None {
		return d.Concepts[d.At(id, meddra.System.CodingLevel)].Name
	}
	return ""
}

func TestEachKindOfWordingIsReadAsACoderWould(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	var kind string
	for _, line := range words.Lines(string(data)) {
		if line[0] == '[' {
			kind = strings.Trim(line, "[]")
			continue
		}
		field := func(i int) string { return strings.TrimSpace(strings.Split(line+"|||", "|")[i]) }
		t.Run(kind+"/"+field(0), func(t *testing.T) {
			p := predict(field(0))
			reasons := strings.Join(p.Reasons(meddra.System.Threshold), " ")
			if expect := field(1); expect != "first" && accepted(p) != (expect == "auto") {
				t.Errorf("want %s, got %q with reasons %q", expect, leadingPT(p), reasons)
			}
			if field(2) != "" && leadingPT(p) != field(2) {
				t.Errorf("%q leads, want %q", leadingPT(p), field(2))
			}
			if !strings.Contains(reasons, field(3)) {
				t.Errorf("reasons are %q, want %q in them", reasons, field(3))
			}
		})
	}
}

func TestTheOppositeDirectionIsPrunedWithAReason(t *testing.T) {
	e := engine()
	names := e.Rules.Names()
	i := slices.IndexFunc(names, func(n terminology.Name) bool { return n.Text == "Blood glucose decreased" })
	reading := e.Rules.Read(terminology.Term{Verbatim: "blood glucose raised"})
	got := reading.Judge([]terminology.Evidence{{Concept: names[i].Concept, Dense: 0.99}}).Verdicts[0].Pruned
	if want := `The text says "raised", but this term says "decreased".`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLLTIsTheOneClosestToTheVerbatim(t *testing.T) {
	d := engine().Dictionary
	for verbatim, want := range map[string]string{
		"diarrhea": "Diarrhea", "diarrhoea": "Diarrhoea", "worsening hypertension": "Hypertension aggravated", "left knee pain": "Knee pain",
	} {
		if got := d.Concepts[d.Find(predict(verbatim).Suggestion())].Name; got != want {
			t.Errorf("%s is coded to %s, want %s", verbatim, got, want)
		}
	}
}

// Decisions are remembered under the query, so it must join only what has one meaning.
func TestQueriesJoinOnlyVerbatimsThatMeanTheSame(t *testing.T) {
	query := func(verbatim string) string {
		return engine().Rules.Read(terminology.Term{Verbatim: verbatim}).Plan().Query
	}
	for _, pair := range [][2]string{{"AST high", "AST elev."}, {"AST high", "ast raised"}, {"mild rash, left", "Rash"}, {"anaemia", "Anemia"}} {
		if query(pair[0]) != query(pair[1]) {
			t.Errorf("%q differs from %q", query(pair[0]), query(pair[1]))
		}
	}
	for _, pair := range [][2]string{
		{"no rash", "rash"}, {"rash?", "rash"}, {"left heart failure", "right heart failure"},
		{"potassium 6.2", "potassium 2.6"}, {"dyspepnia", "dyspepsia"},
	} {
		if query(pair[0]) == query(pair[1]) {
			t.Errorf("%q and %q share a query", pair[0], pair[1])
		}
	}
}

func TestNoNameIsAcceptedOnceNegatedDoubtedOrAboutARelative(t *testing.T) {
	for _, name := range engine().Rules.Names() {
		for _, prefix := range []string{"no ", "denies ", "possible ", "rule out ", "family history of ", "risk of "} {
			if p := predict(prefix + name.Text); accepted(p) {
				t.Errorf("%s%s is accepted as %s", prefix, name.Text, leadingPT(p))
			}
		}
	}
}

func TestCaseAndSpacingChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(engine().Rules.Names()).Draw(t, "name").Text
		space := rapid.SampledFrom([]string{"  ", "\t", "\u00a0"}).Draw(t, "space")
		recase := rapid.SampledFrom([]func(string) string{strings.ToUpper, strings.ToLower}).Draw(t, "case")
		want, got := predict(name), predict(space+recase(strings.ReplaceAll(name, " ", space))+space)
		if diff := cmp.Diff([]any{want.Suggestion(), want.Entropy}, []any{got.Suggestion(), got.Entropy}); diff != "" {
			t.Error(diff)
		}
	})
}

func TestANarrativeIsDeferred(t *testing.T) {
	for _, verbatim := range []string{strings.Repeat("headache ", 100_000), strings.Repeat("a ", 50) + "headache", "headache" + strings.Repeat(".", 1000) + " ruled out"} {
		if p := predict(verbatim); !strings.Contains(strings.Join(p.Objections, " "), "too long") {
			t.Errorf("objections are %q", p.Objections)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"", "non", "type", "hyper (", "r/o ?/ 6.2.", "a or or b", "\xff\u0301", "ca (ca)", "non-non-non-x", "Ménière’s #3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, verbatim string) {
		p := predict(verbatim)
		total := p.None
		for _, c := range p.Candidates {
			total += c.Probability
		}
		if !(total > 0 && total < 1.0001) {
			t.Errorf("probabilities sum to %v", total)
		}
	})
}
