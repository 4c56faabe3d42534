package learn

import (
	"maps"
	"math"
	"testing"

	"rubric/internal/terminology"
)

func candidateWith(names ...string) []terminology.Feature {
	var features []terminology.Feature
	for _, name := range names {
		features = append(features, terminology.Feature{Name: name, Value: 1})
	}
	return features
}

func optionWith(right bool, names ...string) Option {
	return Option{Candidates: [][]terminology.Feature{candidateWith(names...)}, Right: right}
}

func TestFitRecoversTheLogOdds(t *testing.T) {
	examples := []Example{
		{Options: []Option{optionWith(true, "exact")}, Weight: 900},
		{Options: []Option{optionWith(false, "exact")}, Weight: 100},
	}
	prior := &Ranker{Weights: map[string]float64{"unseen": 2.5}}
	fitted := Fit(examples, prior, 1e-6)
	if got := fitted.Weights["exact"]; math.Abs(got-math.Log(9)) > 0.002 {
		t.Errorf("weight = %v, want ln 9", got)
	}
	if fitted.Weights["unseen"] != 2.5 || len(prior.Weights) != 1 {
		t.Errorf("the prior was not kept: %v from %v", fitted.Weights, prior.Weights)
	}
	if again := Fit(examples, prior, 1e-6); !maps.Equal(again.Weights, fitted.Weights) {
		t.Errorf("a second fit gave %v, the first %v", again.Weights, fitted.Weights)
	}
}

func TestFitPullsTowardsThePrior(t *testing.T) {
	// The minimum of 2·ln(1+e⁻ʷ) + (w+1)²/2 is where 2/(1+eʷ) = w+1, at w = 0.
	examples := []Example{{Options: []Option{optionWith(true, "exact")}, Weight: 2}}
	fitted := Fit(examples, &Ranker{Weights: map[string]float64{"exact": -1}}, 1)
	if got := fitted.Weights["exact"]; math.Abs(got) > 0.002 {
		t.Errorf("weight = %v, want 0", got)
	}
}

func TestLossAddsRightOptionsAndTakesTheBestCandidate(t *testing.T) {
	ranker := &Ranker{Weights: map[string]float64{"two": math.Log(2), "three": math.Log(3), "four": math.Log(4)}}
	example := Example{Weight: 7, Options: []Option{
		{Candidates: [][]terminology.Feature{candidateWith("two"), candidateWith("three")}, Right: true},
		optionWith(true, "two"),
		optionWith(false, "four"),
	}}
	if got, want := ranker.Loss([]Example{example}), -math.Log((3.0+2)/(3+2+4+1)); math.Abs(got-want) > 1e-12 {
		t.Errorf("loss = %v, want %v", got, want)
	}
}

func TestFitWithoutExamplesIsThePrior(t *testing.T) {
	prior := &Ranker{Weights: map[string]float64{"exact": 3}}
	if fitted := Fit(nil, prior, 1); !maps.Equal(fitted.Weights, prior.Weights) {
		t.Errorf("weights = %v", fitted.Weights)
	}
}
