package align

import (
	"slices"

	"rubric/internal/terminology"
)

// Answer is one thing that a term may turn out to be, at some level.
type Answer struct {
	// Concept is terminology.None for "a code that is not among the candidates".
	Concept     terminology.ID
	Probability float64
}

// Answers lists the candidates' ancestors at a level, the best first, and last
// of all the rest of the dictionary. One of them is therefore always right,
// which is what lets a conformal set keep its promise when retrieval misses.
func (p Prediction) Answers(d *terminology.Dictionary, level int) []Answer {
	var answers []Answer
	rest := 1.0
	for _, c := range p.Candidates {
		id := d.Find(c.Code)
		if id == terminology.None {
			continue
		}
		id = d.At(id, level)
		at := slices.IndexFunc(answers, func(a Answer) bool { return a.Concept == id })
		if at < 0 {
			at, answers = len(answers), append(answers, Answer{Concept: id})
		}
		answers[at].Probability += c.Probability
		rest -= c.Probability
	}
	return append(answers, Answer{terminology.None, max(rest, 0)})
}

// Set is the conformal prediction set: the answers that reach a floor.
func (p Prediction) Set(d *terminology.Dictionary, level int, floor float64) []Answer {
	return slices.DeleteFunc(p.Answers(d, level), func(a Answer) bool { return a.Probability < floor })
}
