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
	at := func(o option, level int) terminology.ID {
		return e.Dictionary.At(c.Evidence[o.candidate].Concept, level)
	}
	mass := func(of option, level int) (sum float64) {
		for _, o := range options {
			if at(o, level) == at(of, level) {
				sum += o.p
			}
		}
		return min(sum, 1)
	}
	masses, spread := map[terminology.ID]float64{}, []float64{none}
	for _, o := range options {
		if _, seen := masses[at(o, e.Level)]; !seen {
			masses[at(o, e.Level)] = mass(o, e.Level)
			spread = append(spread, masses[at(o, e.Level)])
		}
	}
	slices.SortStableFunc(options, func(a, b option) int {
		return cmp.Or(cmp.Compare(masses[at(b, e.Level)], masses[at(a, e.Level)]), cmp.Compare(b.p, a.p))
	})

	p := Prediction{None: none, Entropy: uncertainty.Entropy(spread), Objections: slices.Clone(c.Objections)}
	for _, o := range options[:min(len(options), keptSurvivors)] {
		p.Candidates = append(p.Candidates, e.candidate(c, o.candidate, o.p))
	}
	for i, verdict := range c.Verdicts {
		if verdict.Pruned != "" && len(p.Pruned) < keptPruned {
			p.Pruned = append(p.Pruned, e.candidate(c, i, 0))
		}
	}
	if len(options) > 0 {
		best := options[0]
		p.Confidence = masses[at(best, e.Level)]
		for _, answer := range p.Answers(e.Dictionary, e.Level)[1:] {
			p.Rival = max(p.Rival, answer.Probability)
		}
		for level := range e.System.CodingLevel + 1 {
			p.Levels = append(p.Levels, mass(best, level))
		}
		if objection := c.Verdicts[best.candidate].Objection; objection != "" {
			p.Objections = append(p.Objections, objection)
		}
	}
	return p
}

func (e *Engine) candidate(c *Case, i int, probability float64) Candidate {
	verdict := c.Verdicts[i]
	return Candidate{
		Code: e.Dictionary.Concepts[c.Evidence[i].Concept].Code, Probability: probability,
		Sources: sources(c.Evidence[i]), Matched: verdict.Matched, Unmatched: verdict.Unmatched,
		Reason: cmp.Or(verdict.Pruned, verdict.Objection),
	}
}
