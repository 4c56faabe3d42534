package align

import (
	"cmp"
	"slices"

	"rubric/internal/terminology"
	"rubric/internal/uncertainty"
)

// A prediction keeps this many survivors, and this many pruned candidates.
const (
	keptSurvivors = 12
	keptPruned    = 5
)

// option is the best candidate of those that agree at the system's coding level.
type option struct {
	candidate int // position in the case
	score     float64
	p         float64
}

// Score is stage 3. Candidates that agree at the system's coding level, such
// as LLTs of one PT, form one option, and the best of them speaks for it.
func (e *Engine) Score(c *Case) Prediction {
	options := e.options(c)
	scores := make([]float64, 0, len(options)+1)
	for _, o := range options {
		scores = append(scores, o.score)
	}
	p := uncertainty.Softmax(append(scores, e.Ranker.Score(c.None)), 1)
	for i := range options {
		options[i].p = p[i]
	}
	return e.conclude(c, options, p[len(options)])
}

func (e *Engine) options(c *Case) []option {
	var options []option
	var units []terminology.ID
	for i, verdict := range c.Verdicts {
		if verdict.Pruned != "" {
			continue
		}
		o := option{candidate: i, score: e.Ranker.Score(verdict.Features)}
		unit := e.Dictionary.At(c.Evidence[i].Concept, e.System.CodingLevel)
		if at := slices.Index(units, unit); at < 0 {
			options, units = append(options, o), append(units, unit)
		} else if o.score > options[at].score {
			options[at] = o
		}
	}
	return options
}

// conclude turns the options' probabilities into a prediction at the engine's level.
func (e *Engine) conclude(c *Case, options []option, none float64) Prediction {
	p := Prediction{Name: c.Name, None: none, Objections: slices.Clone(c.Objections)}
	for _, o := range options {
		p.Candidates = append(p.Candidates, e.candidate(c, o.candidate, o.p))
	}
	for i, verdict := range c.Verdicts {
		if verdict.Pruned != "" && len(p.Pruned) < keptPruned {
			p.Pruned = append(p.Pruned, e.candidate(c, i, 0))
		}
	}
	if e.settle(&p); len(options) > 0 && p.Candidates[0].Reason != "" {
		p.Objections = append(p.Objections, p.Candidates[0].Reason)
	}
	return p
}

// settle orders a prediction's candidates, and works out its figures from their probabilities.
func (e *Engine) settle(p *Prediction) {
	type placed struct {
		Candidate
		concept, class terminology.ID
	}
	all := make([]placed, len(p.Candidates))
	masses := map[terminology.ID]float64{}
	var classes []terminology.ID
	for i, c := range p.Candidates {
		concept := e.Dictionary.Find(c.Code)
		all[i] = placed{c, concept, e.Dictionary.At(concept, e.Level)}
		if _, seen := masses[all[i].class]; !seen {
			classes = append(classes, all[i].class)
		}
		masses[all[i].class] = min(masses[all[i].class]+c.Probability, 1)
	}
	spread := []float64{p.None}
	for _, class := range classes {
		spread = append(spread, masses[class])
	}
	slices.SortStableFunc(all, func(a, b placed) int {
		return cmp.Or(cmp.Compare(masses[b.class], masses[a.class]), cmp.Compare(b.Probability, a.Probability))
	})
	p.Candidates = p.Candidates[:min(len(all), keptSurvivors)]
	for i := range p.Candidates {
		p.Candidates[i] = all[i].Candidate
	}
	p.Entropy, p.Confidence, p.Rival, p.Levels = uncertainty.Entropy(spread), 0, 0, nil
	if len(all) == 0 {
		return
	}
	p.Confidence = masses[all[0].class]
	for _, answer := range p.Answers(e.Dictionary, e.Level)[1:] {
		p.Rival = max(p.Rival, answer.Probability)
	}
	for level := range e.System.CodingLevel + 1 {
		sum := 0.0
		for _, c := range all {
			if e.Dictionary.At(c.concept, level) == e.Dictionary.At(all[0].concept, level) {
				sum += c.Probability
			}
		}
		p.Levels = append(p.Levels, min(sum, 1))
	}
}

func (e *Engine) candidate(c *Case, i int, probability float64) Candidate {
	verdict := c.Verdicts[i]
	return Candidate{
		Code: e.Dictionary.Concepts[c.Evidence[i].Concept].Code, Probability: probability,
		Sources: sources(c.Evidence[i]), Matched: verdict.Matched, Unmatched: verdict.Unmatched,
		Reason: cmp.Or(verdict.Pruned, verdict.Objection),
	}
}
