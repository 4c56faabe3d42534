package evaluate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"rubric/internal/align"
	"rubric/internal/llm"
	"rubric/internal/terminology"
)

// Consultation is a way of coding a labelled set with a language model.
type Consultation struct {
	Method    string // align.Cascade, align.Full, or one of align.Baselines
	Adviser   align.Adviser
	Threshold float64 // under which local coding accepts, and so cascade does not send
	AtOnce    int
	Repeats   int
}

// Run codes the rows once and marks the results.
func (c Consultation) Run(ctx context.Context, engine *align.Engine, rows []Row) ([]Outcome, error) {
	terms := Terms(engine.Rules, rows)
	if !slices.Contains(align.Baselines, c.Method) {
		predictions, err := engine.PredictWith(ctx, c.Adviser, c.Method, c.Threshold, c.AtOnce, terms)
		if err != nil {
			return nil, err
		}
		return Mark(engine.System, engine.Dictionary, rows, predictions), nil
	}
	predictions := make([]align.Prediction, len(terms))
	err := align.Each(len(terms), c.AtOnce, func(i int) error {
		advice, err := engine.Baseline(ctx, c.Adviser, c.Method, terms[i])
		if err == nil {
			predictions[i] = answerOf(engine.Dictionary, advice)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return Mark(engine.System, engine.Dictionary, rows, predictions), nil
}

// answerOf gives a made-up code credit for the levels that it gets right, as the paper does.
func answerOf(d *terminology.Dictionary, advice *align.Advice) align.Prediction {
	p := align.Prediction{Advice: advice, Objections: []string{"A baseline gives no probabilities."}}
	id := d.Find(advice.Choice)
	if id == terminology.None {
		id = ancestorByPrefix(d, advice.Choice)
	}
	if id != terminology.None {
		p.Candidates, p.Confidence = []align.Candidate{{Code: d.Concepts[id].Code, Probability: 1}}, 1
	}
	return p
}

// Measure runs as often as asked, and returns the first run's outcomes too.
// One run takes the model's likeliest replies, as coding a study does. Several
// sample them, each with its own seed, as the paper's five do.
func (c Consultation) Measure(ctx context.Context, engine *align.Engine, rows []Row) (ModelReport, []Outcome, error) {
	var r ModelReport
	var first []Outcome
	accuracies := make([][]float64, engine.System.CodingLevel+1)
	for repeat := range max(c.Repeats, 1) {
		if c.Repeats > 1 {
			c.Adviser.Seed = repeat + 1
		}
		outcomes, err := c.Run(ctx, engine, rows)
		if err != nil {
			return r, nil, err
		}
		if repeat == 0 {
			first = outcomes
			r = ModelReport{Report: Summarise(engine.System, outcomes, c.Threshold), Method: c.Method, Model: c.Adviser.Model}
			r.count(engine, outcomes)
		}
		for level := range accuracies {
			accuracies[level] = append(accuracies[level], accuracy(outcomes, level))
		}
	}
	if c.Repeats > 1 {
		r.Repeats = c.Repeats
		for _, runs := range accuracies {
			r.Spread = append(r.Spread, spreadOf(runs))
		}
	}
	return r, first, nil
}

// ModelReport is a Report of the first run, with what the model added and cost.
type ModelReport struct {
	Report
	Method  string   `json:"method"`
	Model   string   `json:"model"`
	Repeats int      `json:"repeats,omitempty"`
	Spread  []Spread `json:"accuracy_over_repeats,omitempty"` // at each level

	Sent     int       `json:"terms_sent"`
	Unusable int       `json:"unusable_replies"`
	Dropped  int       `json:"codes_not_in_dictionary"`
	Usage    llm.Usage `json:"usage"` // cached replies included
	Sources  []Insight `json:"sources,omitempty"`
}

// Spread is a mean with its sample standard deviation.
type Spread struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

func spreadOf(values []float64) (s Spread) {
	for _, v := range values {
		s.Mean += v / float64(len(values))
	}
	for _, v := range values {
		s.SD += (v - s.Mean) * (v - s.Mean) / float64(len(values)-1)
	}
	s.SD = math.Sqrt(s.SD)
	return s
}

// Insight is one source's line in the paper's Table S4, over the candidates that the model checked.
type Insight struct {
	Source     align.Source `json:"source"`
	Candidates int          `json:"candidates"`
	// Found and Alone are shares of the terms that were coded right: those whose
	// code this source found, and those whose code no other source found.
	Found   float64 `json:"found_right_code"`
	Alone   float64 `json:"found_right_code_alone"`
	Pruned  float64 `json:"pruned"`
	Overlap float64 `json:"overlap_with_llm"` // the model proposed the code too
}

func (r *ModelReport) count(engine *align.Engine, outcomes []Outcome) {
	var checks, winners []align.Check
	for _, o := range outcomes {
		advice := o.Prediction.Advice
		if advice == nil {
			continue
		}
		r.Sent, r.Dropped, checks = r.Sent+1, r.Dropped+len(advice.Dropped), append(checks, advice.Checks...)
		r.Usage.Add(advice.Usage)
		if advice.Failure != "" {
			r.Unusable++
		}
		for _, check := range advice.Checks {
			if check.Code == o.Prediction.Suggestion() && o.Right[engine.System.ScoringLevel] {
				winners = append(winners, check)
			}
		}
	}
	for _, source := range []align.Source{
		align.SourceModel, align.SourceAlias, align.SourceModelDense, align.SourceRules, align.SourceBM25, align.SourceGrams, align.SourceDense,
	} {
		tally := func(among []align.Check, also func(align.Check) bool) (n int) {
			for _, check := range among {
				if slices.Contains(check.Sources, source) && (also == nil || also(check)) {
					n++
				}
			}
			return n
		}
		if n := tally(checks, nil); n > 0 {
			r.Sources = append(r.Sources, Insight{
				Source: source, Candidates: n,
				Found:   ratio(tally(winners, nil), len(winners)),
				Alone:   ratio(tally(winners, func(c align.Check) bool { return len(c.Sources) == 1 }), len(winners)),
				Pruned:  ratio(tally(checks, func(c align.Check) bool { return !c.Fits }), n),
				Overlap: ratio(tally(checks, func(c align.Check) bool { return slices.Contains(c.Sources, align.SourceModel) }), n),
			})
		}
	}
}

// String lays the report out for a terminal.
func (r ModelReport) String() string {
	text := r.Report.String() + "\n" + table([][]string{
		{"Method", r.Method + " with " + r.Model},
		{"Auto-accepted, above", "as if a lead had set that threshold for this model"},
		{"Terms sent", fmt.Sprint(r.Sent)},
		{"  with an unusable reply", fmt.Sprint(r.Unusable)},
		{"Codes not in the dictionary", fmt.Sprint(r.Dropped)},
		{"Calls", fmt.Sprintf("%d, with %d tokens in and %d out", r.Usage.Calls, r.Usage.In, r.Usage.Out)},
		{"Cost of a run", llm.Dollars(r.Usage.Cost) + ", or " + llm.Dollars(r.Usage.Cost/float64(r.Terms)) + " a term"},
	})
	if len(r.Sources) > 0 {
		rows := [][]string{{"Source", "Checked", "Found the right code", "Alone", "Pruned", "Overlap with llm"}}
		for _, s := range r.Sources {
			rows = append(rows, []string{string(s.Source), fmt.Sprint(s.Candidates), percent(s.Found), percent(s.Alone), percent(s.Pruned), percent(s.Overlap)})
		}
		text += "\n" + table(rows)
	}
	if r.Repeats > 1 {
		row := []string{"Mean ± SD"}
		for _, s := range r.Spread {
			row = append(row, fmt.Sprintf("%.1f ± %.1f", 100*s.Mean, 100*s.SD))
		}
		text += "\n" + table([][]string{append([]string{fmt.Sprintf("Accuracy over %d runs", r.Repeats)}, r.Levels...), row})
	}
	return text
}
