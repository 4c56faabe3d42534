package align

import (
	"cmp"
	"context"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/llm"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Baselines lists the methods that the paper compares ALIGN with: asking the
// model outright, or for the best of dense search's hits, each with and without
// a chain of thought. They are for measurement and never code a study.
var Baselines = []string{"llm", "llm-cot", "rag", "rag-cot"}

// Baseline asks once. The advice's Choice may be a code that does not exist.
func (e *Engine) Baseline(ctx context.Context, adviser Adviser, baseline string, term terminology.Term) (*Advice, error) {
	kind, thinks := strings.CutSuffix(baseline, "-cot")
	prompts := []string{"baseline-" + kind}
	fields := []llm.Field{{Name: "code", Schema: llm.Text(10)}, {Name: "name", Schema: llm.Text(120)}}
	q := llm.Question{Material: showTerm(term), MaxTokens: 100, Seed: adviser.Seed}
	if thinks {
		prompts, q.MaxTokens = append(prompts, "baseline-cot"), 500 // the paper's cap
		fields = append([]llm.Field{{Name: "reasoning", Schema: llm.Text(600)}}, fields...)
	}
	q.Instructions, q.Schema = e.instructions(prompts...), llm.Object(fields...)
	if kind == "rag" {
		dense := cmp.Or(adviser.Dense, e.Dense)
		if dense == nil {
			return nil, fault.Conflict("The %s baseline needs an embedding model, and none is loaded.", baseline)
		}
		hits, err := dense.Nearest(ctx, []string{clip(term.Verbatim, maxField)}, perSource)
		if err != nil {
			return nil, err
		}
		for _, hit := range hits[0] {
			q.Material += e.showEntry(hit.Concept, checkedAncestors) + e.showFacts(hit.Concept) + "\n"
		}
	}

	reply, err := adviser.Chat.Ask(ctx, q)
	if err != nil {
		return nil, err
	}
	advice := &Advice{Model: adviser.Model, Prompts: PromptVersion(), Failure: reply.Failure, Usage: reply.Usage}
	var answer struct{ Reasoning, Code, Name string }
	if advice.Failure == "" && reply.Decode(&answer) != nil {
		advice.Failure = string(malformed)
	}
	advice.Reasoning, advice.Choice = clip(answer.Reasoning, maxKept), clip(answer.Code, maxKept)
	if advice.Failure == "" && e.Dictionary.Find(answer.Code) == terminology.None {
		advice.Dropped = []string{advice.Choice}
		// Models know MedDRA's names far better than its numbers.
		for _, hit := range e.Lexical.BM25(answer.Name, perSource) {
			if concept := e.Dictionary.Concepts[hit.Concept]; words.Key(concept.Name) == words.Key(answer.Name) {
				advice.Choice = concept.Code
				break
			}
		}
	}
	return advice, nil
}
