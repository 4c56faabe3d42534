package learn

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"rubric/internal/terminology"
)

// Example is one term with a known answer.
type Example struct {
	Options []Option
	// None describes "none of these", which is the answer if no option is right.
	None   []terminology.Feature
	Weight float64 // how many terms it counts as
}

// Option holds the candidates that agree at the coding level. It scores as
// the best of them does.
type Option struct {
	Candidates [][]terminology.Feature
	Right      bool
}

const (
	maxIterations = 200
	// Weights are rounded to this many parts of a unit, so that a refit on
	// another processor writes the same file.
	weightPrecision = 1000
)

// Fit returns the ranker that minimises
//
//	Σ weight · −ln P(a right option) + pull/2 · ‖w − prior‖²
//
// so a feature that the examples say nothing about keeps its prior weight.
// pull must be positive; 1 trusts a prior weight to about ±1. The same
// examples in the same order give the same ranker.
func Fit(examples []Example, prior *Ranker, pull float64) *Ranker {
	p := compile(examples)
	fitted := &Ranker{Weights: map[string]float64{}}
	maps.Copy(fitted.Weights, prior.Weights)
	if len(p.names) == 0 {
		return fitted
	}
	start := p.vector(prior)
	best, lowest := slices.Clone(start), math.Inf(1)
	at, gradient, loss := make([]float64, 0, len(start)), make([]float64, len(start)), 0.0
	evaluate := func(w []float64) float64 {
		if slices.Equal(at, w) {
			return loss
		}
		at, loss = append(at[:0], w...), p.loss(w, gradient)
		for i := range w {
			loss += pull / 2 * (w[i] - start[i]) * (w[i] - start[i])
			gradient[i] += pull * (w[i] - start[i])
		}
		if loss < lowest {
			lowest = loss
			copy(best, w)
		}
		return loss
	}
	// An option's best candidate changes at a kink, where the line search may
	// give up with an error. The lowest point seen is the answer either way.
	_, _ = optimize.Minimize(
		optimize.Problem{Func: evaluate, Grad: func(into, w []float64) { evaluate(w); copy(into, gradient) }},
		start,
		&optimize.Settings{
			MajorIterations: maxIterations,
			Converger:       &optimize.FunctionConverge{Relative: 1e-6, Absolute: 1e-9, Iterations: 5},
		},
		&optimize.LBFGS{Store: 30},
	)
	for i, name := range p.names {
		fitted.Weights[name] = math.Round(best[i]*weightPrecision) / weightPrecision
	}
	return fitted
}

// Loss is the weighted mean of −ln P(a right option). Lower is better.
func (r *Ranker) Loss(examples []Example) float64 {
	p := compile(examples)
	if p.weight == 0 {
		return 0
	}
	return p.loss(p.vector(r), make([]float64, len(p.names))) / p.weight
}

// problem holds examples with their features numbered, and "none" as the last option of each.
type problem struct {
	names    []string
	examples []numberedExample
	weight   float64
}

type numberedExample struct {
	options []numberedOption
	weight  float64
}

type numberedOption struct {
	candidates [][]numberedFeature
	right      bool
}

type numberedFeature struct {
	index int
	value float64
}

func compile(examples []Example) *problem {
	p, index := &problem{}, map[string]int{}
	number := func(o Option) numberedOption {
		numbered := numberedOption{right: o.Right}
		for _, features := range o.Candidates {
			candidate := make([]numberedFeature, 0, len(features))
			for _, f := range features {
				if f.Value == 0 {
					continue
				}
				if _, seen := index[f.Name]; !seen {
					index[f.Name], p.names = len(p.names), append(p.names, f.Name)
				}
				candidate = append(candidate, numberedFeature{index[f.Name], f.Value})
			}
			numbered.candidates = append(numbered.candidates, candidate)
		}
		return numbered
	}
	for _, e := range examples {
		numbered, none := numberedExample{weight: e.Weight}, true
		for _, o := range e.Options {
			numbered.options, none = append(numbered.options, number(o)), none && !o.Right
		}
		numbered.options = append(numbered.options, number(Option{[][]terminology.Feature{e.None}, none}))
		p.examples, p.weight = append(p.examples, numbered), p.weight+e.Weight
	}
	return p
}

func (p *problem) vector(r *Ranker) []float64 {
	w := make([]float64, len(p.names))
	for i, name := range p.names {
		w[i] = r.Weights[name]
	}
	return w
}

// loss returns Σ weight · −ln P(a right option) and writes its gradient,
// Σ weight · (P(option) − P(option | right)) · features.
func (p *problem) loss(w, gradient []float64) float64 {
	clear(gradient)
	var total float64
	var all, right []float64
	var speakers [][]numberedFeature
	for _, e := range p.examples {
		all, right, speakers = all[:0], right[:0], speakers[:0]
		for _, o := range e.options {
			speaker, score := o.best(w)
			all, speakers = append(all, score), append(speakers, speaker)
			if o.right {
				right = append(right, score)
			}
		}
		logAll, logRight := floats.LogSumExp(all), floats.LogSumExp(right)
		total += e.weight * (logAll - logRight)
		for i, o := range e.options {
			excess := math.Exp(all[i] - logAll)
			if o.right {
				excess -= math.Exp(all[i] - logRight)
			}
			for _, f := range speakers[i] {
				gradient[f.index] += e.weight * excess * f.value
			}
		}
	}
	return total
}

func (o numberedOption) best(w []float64) (speaker []numberedFeature, top float64) {
	top = math.Inf(-1)
	for _, candidate := range o.candidates {
		score := 0.0
		for _, f := range candidate {
			score += w[f.index] * f.value
		}
		if score > top {
			speaker, top = candidate, score
		}
	}
	return speaker, top
}
