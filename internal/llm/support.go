package llm

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"rubric/internal/fault"
)

// Dialect is the set of parameters that a model accepts.
type Dialect string

// The dialects, in the order in which they are tried.
const (
	Plain        Dialect = "plain"
	ThinkingOff  Dialect = "thinking off"  // an open model that thinks unless told not to
	ReasoningOff Dialect = "reasoning off" // a hosted reasoning model that can be told not to
	Reasoning    Dialect = "reasoning"     // one that cannot
)

// Support is what a server was seen to do. It is stored as JSON.
type Support struct {
	Dialect     Dialect `json:"dialect"`
	TopLogProbs int     `json:"top_logprobs"` // 0 if it gives no log-probabilities
	Bias        Bias    `json:"bias,omitempty"`
	Schemas     bool    `json:"schemas"`              // it enforces a JSON schema
	Limits      bool    `json:"limits"`               // and the lengths in one
	Dimensions  int     `json:"dimensions,omitempty"` // of its embeddings, if they are used
}

// Sentences describes the server to a lead.
func (s Support) Sentences() []string {
	say := func(yes bool, then, otherwise string) string {
		if yes {
			return then
		}
		return otherwise
	}
	sentences := []string{
		say(s.TopLogProbs > 0, fmt.Sprintf("Log-probabilities: yes, for the top %d tokens.", s.TopLogProbs),
			"Log-probabilities: no, so its answers can only be suggestions."),
		say(s.Bias != "", "Logit bias: yes.", "Logit bias: no."),
		say(s.Schemas, "JSON schemas: enforced.", "JSON schemas: not enforced, so more replies may be malformed."),
	}
	if s.Dialect == Reasoning {
		sentences = append(sentences, "The model always reasons before it answers, which costs more.")
	}
	if s.Dimensions > 0 {
		sentences = append(sentences, fmt.Sprintf("Embeddings: yes, of %d dimensions.", s.Dimensions))
	}
	return sentences
}

var letterQuestion = Question{
	Instructions: "Answer with one letter.", Material: "Which is a colour?\nA. blue\nB. seven", Letters: "AB", MaxTokens: 1,
}

// Probe finds out what the server supports, from what it does rather than what
// it accepts: some ignore a setting in silence. It sends no clinical text.
func (c *Client) Probe(ctx context.Context) (Support, error) {
	var fatal error
	// works reports whether a question, asked in a certain way, gets a good reply.
	works := func(s Support, q Question, good func(Reply) bool) bool {
		if fatal != nil {
			return false
		}
		reply, err := c.chat(ctx, c.request(s, q))
		// Some servers answer 500 to a setting that they lack, but only one that has answered before is believed.
		if f := asFailure(err); f == nil || !f.rejected() && (f.status != http.StatusInternalServerError || q == letterQuestion && s.TopLogProbs == 0) {
			fatal = err
		}
		return err == nil && good(reply)
	}

	var s Support
	for _, dialect := range []Dialect{Plain, ThinkingOff, ReasoningOff, Reasoning} {
		if works(Support{Dialect: dialect}, letterQuestion, func(r Reply) bool { return r.Text != "" && !strings.HasPrefix(r.Text, "<") }) {
			s.Dialect = dialect
			break
		}
	}
	if s.Dialect == "" && fatal == nil {
		fatal = fault.Conflict("The server at %s gave no answer to a simple question. Check that %s is the name of a chat model there.", c.Server(), c.Model)
	}
	for _, top := range []int{20, 5} { // some Azure deployments allow only 5
		if works(Support{Dialect: s.Dialect, TopLogProbs: top}, letterQuestion, func(r Reply) bool { return len(r.Top) > 0 }) {
			s.TopLogProbs = top
			break
		}
	}
	// Only a bias that takes effect makes a model answer Q to this question.
	forced := letterQuestion
	forced.Letters = "Q"
	for _, bias := range []Bias{ByID, ByText} {
		if works(Support{Dialect: s.Dialect, Bias: bias}, forced, func(r Reply) bool { return r.Text == "Q" }) {
			s.Bias = bias
			break
		}
	}
	// The prompt does not name the field, so only an enforced schema produces it.
	shaped := Question{
		Instructions: "Answer briefly, in JSON.", Material: "Name a colour.", MaxTokens: 60,
		Schema: Object(Field{"hues", List(1, Text(12))}),
	}
	for _, limits := range []bool{true, false} {
		if works(Support{Dialect: s.Dialect, Schemas: true, Limits: limits}, shaped, func(r Reply) bool { return strings.Contains(r.Text, `"hues"`) }) {
			s.Schemas, s.Limits = true, limits
			break
		}
	}
	if fatal != nil || c.EmbeddingModel == "" {
		return s, c.explain(fatal)
	}
	vectors, _, err := c.Embed(ctx, []string{"blue"})
	if err != nil {
		return s, err
	}
	if s.Dimensions = len(vectors[0]); s.Dimensions > maxDimensions {
		return s, fault.Invalid("pgvector cannot index more than %d dimensions. Set RUBRIC_LLM_EMBEDDING_DIMENSIONS.", maxDimensions)
	}
	return s, nil
}

const maxDimensions = 4000
