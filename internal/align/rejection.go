package align

import (
	"slices"

	"rubric/internal/terminology"
)

// leastDoubt is what "none of these" is taken to have had, when a coder has
// rejected what the engine was sure of.
const leastDoubt = 1e-3

// reject removes the rejected codes, and shares the probability among the
// rest and the candidates that a deeper search brings in.
func (r *recall) reject() {
	before := r.p
	p := r.edit()
	before.Candidates = slices.Clone(before.Candidates)
	p.Candidates = slices.DeleteFunc(p.Candidates, func(c Candidate) bool { return slices.Contains(r.rejected, c.Code) })
	p.None = max(p.None, leastDoubt)

	// The newcomers are part of what "none of these" stood for.
	deeper := r.Score(r.searchDeeper())
	for _, c := range deeper.Candidates {
		c.Probability *= p.None
		p.Candidates = append(p.Candidates, c)
	}
	p.None *= deeper.None
	total := p.None
	for _, c := range p.Candidates {
		total += c.Probability
	}
	p.None /= total
	for i := range p.Candidates {
		p.Candidates[i].Probability /= total
	}
	r.settle(p)
	p.Objections = append(p.withoutGuard(before), "A coder rejected a suggestion.")
}

// searchDeeper finds candidates that the prediction does not have, even where
// the rules saw no need to search.
func (r *recall) searchDeeper() *Case {
	c := &Case{Term: r.term, Reading: r.reading()}
	plan, depth := c.Reading.Plan(), 2*perSource+len(r.rejected)
	for _, id := range plan.Proposals {
		c.candidate(id).Proposed = true
	}
	for _, hit := range r.Lexical.BM25(plan.Query, depth) {
		c.named(hit).BM25 = hit.Score
	}
	for _, hit := range r.Lexical.Grams(plan.Query, depth) {
		c.named(hit).Gram = hit.Score
	}
	c.Evidence = slices.DeleteFunc(c.Evidence, func(e terminology.Evidence) bool {
		code := r.Dictionary.Concepts[e.Concept].Code
		return slices.Contains(r.rejected, code) ||
			slices.ContainsFunc(r.p.Candidates, func(known Candidate) bool { return r.unitOf(known.Code) == r.unitOf(code) })
	})
	c.Judgement = c.Reading.Judge(c.Evidence)
	return c
}
