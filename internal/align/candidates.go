package align

import (
	"context"
	"fmt"
	"slices"

	"rubric/internal/retrieve"
	"rubric/internal/terminology"
)

// Source names where a candidate came from.
type Source string

// The local sources of candidates.
const (
	SourceRules Source = "rules"
	SourceBM25  Source = "bm25"
	SourceGrams Source = "ngram"
	SourceDense Source = "vector"
)

// perSource is how many candidates each search adds, as in the paper.
const perSource = 10

func (e *Engine) uses(s Source) bool { return !slices.Contains(e.Without, s) }

// gather is stage 1. Dense search takes the whole batch in one call.
func (e *Engine) gather(ctx context.Context, cases []*Case) error {
	var open []*Case
	var queries []string
	for _, c := range cases {
		plan := c.Reading.Plan()
		c.Name = nameOf(readable(c.Term).Verbatim, plan.Query)
		if e.uses(SourceRules) {
			for _, id := range plan.Proposals {
				c.candidate(id).Proposed = true
			}
			if plan.Settled {
				continue
			}
		}
		if plan.Query == "" {
			continue
		}
		if !plan.Lexical || !e.uses(SourceRules) {
			open, queries = append(open, c), append(queries, plan.Query)
		}
		if e.uses(SourceBM25) {
			for _, hit := range e.Lexical.BM25(plan.Query, perSource) {
				c.named(hit).BM25 = hit.Score
			}
		}
		if e.uses(SourceGrams) {
			for _, hit := range e.Lexical.Grams(plan.Query, perSource) {
				c.named(hit).Gram = hit.Score
			}
		}
	}
	if e.Dense == nil || !e.uses(SourceDense) || len(open) == 0 {
		return nil
	}
	found, err := e.Dense.Nearest(ctx, queries, perSource)
	if err != nil {
		return fmt.Errorf("dense search: %w", err)
	}
	for i, c := range open {
		for _, hit := range found[i] {
			if hit.Score > 0 {
				c.candidate(hit.Concept).Dense = hit.Score
			}
		}
	}
	return nil
}

// candidate returns the evidence for a concept, adding it if it is new.
func (c *Case) candidate(id terminology.ID) *terminology.Evidence {
	for i := range c.Evidence {
		if c.Evidence[i].Concept == id {
			return &c.Evidence[i]
		}
	}
	c.Evidence = append(c.Evidence, terminology.Evidence{Concept: id})
	return &c.Evidence[len(c.Evidence)-1]
}

func (c *Case) named(hit retrieve.Hit) *terminology.Evidence {
	evidence := c.candidate(hit.Concept)
	if !slices.Contains(evidence.Names, hit.Name) {
		evidence.Names = append(evidence.Names, hit.Name)
	}
	return evidence
}

func sources(e terminology.Evidence) []Source {
	var found []Source
	if e.Proposed {
		found = append(found, SourceRules)
	}
	if e.BM25 > 0 {
		found = append(found, SourceBM25)
	}
	if e.Gram > 0 {
		found = append(found, SourceGrams)
	}
	if e.Dense > 0 {
		found = append(found, SourceDense)
	}
	return found
}
