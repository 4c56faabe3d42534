package align

import (
	"context"
	"errors"
	"slices"

	"rubric/internal/llm"
	"rubric/internal/terminology"
)

// The sources of candidates that a language model adds.
const (
	SourceModel      Source = "llm"        // it proposed the code
	SourceAlias      Source = "llm-name"   // a name that it gave led to the code
	SourceModelDense Source = "llm-vector" // its server's embedding model found the code
)

// Chat is a language model. An error means that it cannot be asked for now.
type Chat interface {
	Ask(ctx context.Context, q llm.Question) (llm.Reply, error)
}

// Adviser is a language model's part in the three stages.
type Adviser struct {
	Chat        Chat
	Model       string
	Temperature float64 // of the softmax over the letters
	Seed        int     // see llm.Question
	Dense       Dense   // search by the server's embedding model, or nil
}

// Advice is what a language model said about a term. Its texts are the
// model's, and are shown as such. It is stored as JSON inside a Prediction.
type Advice struct {
	Model       string   `json:"model"`
	Prompts     string   `json:"prompts"`
	Description string   `json:"description,omitempty"`
	Names       []string `json:"names,omitempty"`
	Dropped     []string `json:"dropped,omitempty"` // proposed codes that the dictionary version does not have
	Checks      []Check  `json:"checks,omitempty"`
	Reasoning   string   `json:"reasoning,omitempty"`
	Choice      string   `json:"choice,omitempty"` // the code that it chose; "" for none
	// Scored says that the prediction's probabilities are the model's, so that
	// only a threshold meant for that model applies to them.
	Scored     bool      `json:"scored,omitempty"`
	LetterMass float64   `json:"letter_mass,omitempty"` // the probability that it gave to answering with a letter
	Failure    string    `json:"failure,omitempty"`
	Usage      llm.Usage `json:"usage"` // cached replies included
}

// Check is the model's verdict on one candidate.
type Check struct {
	Code    string   `json:"code"`
	Sources []Source `json:"sources"`
	Fits    bool     `json:"fits"`
	Reason  string   `json:"reason"`
}

// consultation is one term on its way through the model's stages.
type consultation struct {
	*Engine
	adviser Adviser
	c       *Case
	local   Prediction // what the pipeline concludes without the model
	advice  *Advice
	// added holds the model's candidates, by their ancestor at the coding level.
	added map[terminology.ID][]Source
}

// unusable is a reply that defers its term. It is a sentence for the coder.
type unusable string

func (u unusable) Error() string { return string(u) }

const malformed unusable = "The language model's reply was malformed."

// Advise runs the three stages with a language model, in at most four calls:
// one proposes, one verifies and reasons, and two ask the closing question with
// its options in different orders. If a reply is unusable, the term keeps its
// local candidates and is deferred.
func (e *Engine) Advise(ctx context.Context, adviser Adviser, term terminology.Term) (Prediction, error) {
	cases, err := e.Examine(ctx, []terminology.Term{term})
	if err != nil {
		return Prediction{}, err
	}
	k := &consultation{
		Engine: e, adviser: adviser, c: cases[0], local: e.Score(cases[0]), added: map[terminology.ID][]Source{},
		advice: &Advice{Model: adviser.Model, Prompts: PromptVersion()},
	}
	p, err := k.run(ctx)
	if reason, ok := errors.AsType[unusable](err); ok {
		k.advice.Failure = string(reason)
		p = k.local
		p.Objections = append(p.Objections, string(reason))
	} else if err != nil {
		return Prediction{}, err
	}
	p.Advice = k.advice
	return e.Revise(term, p, nil), nil
}

func (k *consultation) run(ctx context.Context) (Prediction, error) {
	if err := k.propose(ctx); err != nil {
		return Prediction{}, err
	}
	survivors, err := k.verify(ctx, k.shortlist())
	if err != nil {
		return Prediction{}, err
	}
	p, err := k.choose(ctx, survivors)
	for _, candidates := range [][]Candidate{p.Candidates, p.Pruned} {
		for i := range candidates {
			c := &candidates[i]
			c.Sources = slices.Concat(c.Sources, k.added[k.unit(k.Dictionary.Find(c.Code))])
		}
	}
	return p, err
}

func (k *consultation) unit(id terminology.ID) terminology.ID {
	return k.Dictionary.At(id, k.System.CodingLevel)
}

func (k *consultation) concept(o option) terminology.ID { return k.c.Evidence[o.candidate].Concept }

func (k *consultation) code(o option) string { return k.Dictionary.Concepts[k.concept(o)].Code }

func (k *consultation) ask(ctx context.Context, q llm.Question) (llm.Reply, error) {
	q.Seed = k.adviser.Seed
	reply, err := k.adviser.Chat.Ask(ctx, q)
	k.advice.Usage.Add(reply.Usage)
	if err == nil && reply.Failure != "" {
		err = unusable(reply.Failure)
	}
	return reply, err
}
