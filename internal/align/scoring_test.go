package align

import (
	"math"
	"testing"

	"rubric/internal/learn"
	"rubric/internal/terminology"
)

// scored predicts a term whose candidates, and then "none", have the given odds.
// Concepts 3 and 4 are two wordings of concept 1; concept 5 is a wording of its sibling, 2.
func scored(t *testing.T, level int, odds map[terminology.ID]float64, none float64, change func(*Case)) Prediction {
	t.Helper()
	d, err := terminology.NewDictionary("", []terminology.Concept{
		{Code: "top", Parent: terminology.None}, {Code: "a", Level: 1}, {Code: "b", Level: 1},
		{Code: "a1", Level: 2, Parent: 1}, {Code: "a2", Level: 2, Parent: 1}, {Code: "b1", Level: 2, Parent: 2},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	features := func(odds float64) []terminology.Feature {
		return []terminology.Feature{{Name: "x", Value: math.Log(odds)}}
	}
	c := &Case{}
	c.None = features(none)
	for id := range terminology.ID(6) {
		if odds[id] > 0 {
			c.Evidence = append(c.Evidence, terminology.Evidence{Concept: id, Proposed: true})
			c.Verdicts = append(c.Verdicts, terminology.Verdict{Features: features(odds[id])})
		}
	}
	if change != nil {
		change(c)
	}
	e := &Engine{
		System: &terminology.System{CodingLevel: 1}, Dictionary: d, Level: level,
		Ranker: &learn.Ranker{Weights: map[string]float64{"x": 1}},
	}
	return e.Score(c)
}

func TestWordingsOfOneConceptAreNotDisagreement(t *testing.T) {
	p := scored(t, 1, map[terminology.ID]float64{3: 1.9, 4: 2, 5: 1}, 1, nil)
	if p.Suggestion() != "a2" || len(p.Candidates) != 2 {
		t.Fatalf("got %+v", p)
	}
	// The options have probabilities 1/2, 1/4 and 1/4.
	if math.Abs(p.Confidence-0.5)+math.Abs(p.Entropy-1.5)+math.Abs(p.Levels[0]-0.75) > 1e-9 {
		t.Errorf("got %+v", p)
	}
}

func TestAHigherLevelAddsUpItsCandidates(t *testing.T) {
	p := scored(t, 0, map[terminology.ID]float64{3: 1, 5: 1}, 2, nil)
	if math.Abs(p.Confidence-0.5)+math.Abs(p.Entropy-1) > 1e-9 {
		t.Errorf("got %+v", p)
	}
}

func TestLowEntropyAloneAcceptsNothing(t *testing.T) {
	sure := map[terminology.ID]float64{3: 1000}
	if !scored(t, 1, sure, 1, nil).Accepted(0.5) {
		t.Error("a sure code was deferred")
	}
	for name, p := range map[string]Prediction{
		"a sure none":          scored(t, 1, map[terminology.ID]float64{3: 1}, 1000, nil),
		"no candidates":        scored(t, 1, nil, 1, nil),
		"a guard on the term":  scored(t, 1, sure, 1, func(c *Case) { c.Objections = []string{"Negated."} }),
		"a guard on the code":  scored(t, 1, sure, 1, func(c *Case) { c.Verdicts[0].Objection = "A word is left." }),
		"the candidate pruned": scored(t, 1, sure, 1, func(c *Case) { c.Verdicts[0].Pruned = "The opposite." }),
	} {
		if p.Entropy > 0.1 || p.Accepted(0.5) || len(p.Reasons(0.5)) == 0 {
			t.Errorf("%s: %+v", name, p)
		}
	}
}
