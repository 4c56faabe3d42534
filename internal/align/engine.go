// Package align is the coding pipeline of Seedat et al.'s ALIGN: gather
// candidates, verify them, then score the survivors and "none of these".
// It knows no SQL and no HTTP.
package align

import (
	"context"
	"strings"

	"rubric/internal/learn"
	"rubric/internal/retrieve"
	"rubric/internal/terminology"
)

// Dense finds the concepts nearest in meaning to each text.
type Dense interface {
	Nearest(ctx context.Context, texts []string, k int) ([][]retrieve.Hit, error)
}

// Engine codes terms to one dictionary version. It is safe for concurrent
// use, and cheap to copy in order to vary a field.
type Engine struct {
	System     *terminology.System
	Dictionary *terminology.Dictionary
	Rules      terminology.Rules
	Lexical    *retrieve.Lexical
	Dense      Dense // nil codes lexically
	Ranker     *learn.Ranker
	Memory     *learn.Memory // nil has learned nothing
	Level      int           // the level that confidence and entropy refer to
	Without    []Source      // sources left out, to measure what each adds
}

// New builds a lexical engine with the shipped ranker. supplement may be nil.
func New(system *terminology.System, d, supplement *terminology.Dictionary) (*Engine, error) {
	rules, err := system.Rules(d, supplement)
	if err != nil {
		return nil, err
	}
	ranker, err := learn.ParseRanker(system.Weights)
	if err != nil {
		return nil, err
	}
	return &Engine{
		System: system, Dictionary: d, Rules: rules, Ranker: ranker, Level: system.CodingLevel,
		Lexical: retrieve.NewLexical(rules.Names(), rules.Tokens),
	}, nil
}

// Predict runs the three stages. A term's prediction does not depend on the
// others in the batch.
func (e *Engine) Predict(ctx context.Context, terms []terminology.Term) ([]Prediction, error) {
	cases, err := e.Examine(ctx, terms)
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, len(cases))
	for i, c := range cases {
		predictions[i] = e.Revise(c.Term, e.Score(c), nil)
	}
	return predictions, nil
}

// Case is a term with its verified candidates, ready to be scored or learned from.
type Case struct {
	Term     terminology.Term
	Name     string // what lessons are looked up by
	Reading  terminology.Reading
	Evidence []terminology.Evidence
	terminology.Judgement
}

// Examine runs the first two stages: candidates and verification.
func (e *Engine) Examine(ctx context.Context, terms []terminology.Term) ([]*Case, error) {
	cases := make([]*Case, len(terms))
	for i, term := range terms {
		cases[i] = &Case{Term: term, Reading: e.Rules.Read(readable(term))}
	}
	if err := e.gather(ctx, cases); err != nil {
		return nil, err
	}
	for _, c := range cases {
		c.Judgement = c.Reading.Judge(c.Evidence)
		if readable(c.Term) != c.Term {
			c.Objections = append(c.Objections, "The text is too long for one term, so only its start was read.")
		}
	}
	return cases, nil
}

// maxText is how much of a verbatim or its context is read, in bytes: five times SDTM's limit.
const maxText = 1000

func readable(t terminology.Term) terminology.Term {
	for _, text := range []*string{&t.Verbatim, &t.Route, &t.Indication, &t.Form, &t.Dose} {
		if len(*text) > maxText {
			*text = strings.ToValidUTF8((*text)[:maxText], "")
		}
	}
	return t
}
