package align

import (
	"cmp"
	"context"
	"slices"

	"rubric/internal/llm"
	"rubric/internal/terminology"
	"rubric/internal/uncertainty"
)

const (
	maxAliases   = 2
	maxProposals = 3
	// perAlias candidates are taken from a search for each of the model's names:
	// the best, and a second if the local ranker gives it aliasFloor.
	perAlias   = 2
	aliasFloor = 0.1

	proposeTokens = 140
	// A text is kept up to maxKept characters from a server that enforces no limits.
	maxKept = 300
)

var proposalSchema = llm.Object(
	llm.Field{Name: "about", Schema: llm.Text(100)},
	llm.Field{Name: "names", Schema: llm.List(maxAliases, llm.Text(50))},
	llm.Field{Name: "reason", Schema: llm.Text(100)},
	llm.Field{Name: "codes", Schema: llm.List(maxProposals, llm.Text(10))},
)

// propose is the model's part of stage 1. Whatever it adds is judged by the
// system's rules against the original term, like any other candidate.
func (k *consultation) propose(ctx context.Context) error {
	reply, err := k.ask(ctx, llm.Question{
		Instructions: k.instructions("propose"), Material: showTerm(k.c.Term), Schema: proposalSchema, MaxTokens: proposeTokens,
	})
	if err != nil {
		return err
	}
	var proposal struct {
		About        string
		Names, Codes []string
	}
	if reply.Decode(&proposal) != nil || proposal.Names == nil && proposal.Codes == nil {
		return malformed
	}
	k.advice.Description = clip(proposal.About, maxKept)

	for _, code := range tidy(proposal.Codes, maxProposals) {
		if id := k.Dictionary.Find(code); id != terminology.None && k.Dictionary.Concepts[id].Codable {
			k.add(id, SourceModel)
		} else {
			k.advice.Dropped = append(k.advice.Dropped, code)
		}
	}
	k.advice.Names = tidy(proposal.Names, maxAliases)
	aliases := make([]terminology.Term, len(k.advice.Names))
	for i, name := range k.advice.Names {
		aliases[i] = k.c.Term
		aliases[i].Verbatim = name
	}
	found, err := k.Predict(ctx, aliases)
	if err != nil {
		return err
	}
	for _, p := range found {
		for rank, candidate := range p.Candidates[:min(len(p.Candidates), perAlias)] {
			if candidate.Probability >= aliasFloor || rank == 0 && p.Suggestion() != "" {
				k.add(k.Dictionary.Find(candidate.Code), SourceAlias)
			}
		}
	}

	if k.adviser.Dense != nil {
		hits, err := k.adviser.Dense.Nearest(ctx, []string{clip(k.c.Term.Verbatim, maxField)}, maxProposals)
		if err != nil {
			return err
		}
		for _, hit := range hits[0] {
			k.add(hit.Concept, SourceModelDense)
		}
	}

	// More candidates must not talk the rules out of an objection.
	before := k.c.Objections
	k.c.Judgement = k.c.Reading.Judge(k.c.Evidence)
	for _, objection := range before {
		if !slices.Contains(k.c.Objections, objection) {
			k.c.Objections = append(k.c.Objections, objection)
		}
	}
	return nil
}

// tidy returns the first few distinct texts that are not blank.
func tidy(texts []string, limit int) []string {
	var kept []string
	for _, text := range texts {
		if text = clip(text, maxKept); text != "" && len(kept) < limit && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

func (k *consultation) add(id terminology.ID, source Source) {
	k.c.candidate(id)
	if unit := k.unit(id); !slices.Contains(k.added[unit], source) {
		k.added[unit] = append(k.added[unit], source)
	}
}

// The model checks at most maxChecked candidates, since each costs tokens. The
// local ranker's first minLocal always have a place, and then the model's own.
// A spare place goes to one that has spareFloor of the candidates' probability.
const (
	maxChecked = 7
	minLocal   = 3
	spareFloor = 0.02
)

// shortlist picks the candidates worth the model's time. They are in the order
// of their codes, so that their place tells the model nothing.
func (k *consultation) shortlist() []option {
	options := k.ranked()
	if len(options) == 0 {
		return nil
	}
	var scores []float64
	for _, o := range options {
		scores = append(scores, o.score)
	}
	p := uncertainty.Softmax(scores, 1)
	var sure, spare []option
	for rank, o := range options {
		if rank < minLocal || k.added[k.unit(k.concept(o))] != nil {
			sure = append(sure, o)
		} else if p[rank] >= spareFloor {
			spare = append(spare, o)
		}
	}
	list := append(sure, spare...)
	list = list[:min(len(list), maxChecked)]
	slices.SortFunc(list, func(a, b option) int { return cmp.Compare(k.code(a), k.code(b)) })
	return list
}

// ranked returns the options that are not pruned, in the local ranker's order.
func (k *consultation) ranked() []option {
	options := k.options(k.c)
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(b.score, a.score) })
	return options
}
