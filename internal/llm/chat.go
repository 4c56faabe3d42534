package llm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// Question is one call to the model.
type Question struct {
	Instructions string  // Rubric's words, sent as the system message
	Material     string  // the term and its candidates, sent as the user's
	Schema       *Schema // nil for a reply that is not JSON
	Letters      string  // for a multiple-choice question, its options: "ABC"
	MaxTokens    int
	// Seed 0 asks for the likeliest reply. Any other samples one at the paper's
	// temperature, so that repeated runs differ.
	Seed int
}

// Reply is what came of a question. It is stored as JSON.
type Reply struct {
	Text string `json:"text"`
	// Top holds the probabilities of the likeliest first tokens, with their
	// spacing variants merged. It is nil where the server gives none.
	Top map[string]float64 `json:"top,omitempty"`
	// Failure is a sentence for the coder where there is no usable reply.
	Failure string `json:"failure,omitempty"`
	Usage   Usage  `json:"usage"`
}

const (
	samplingTemperature = 0.7
	// thinkingTokens is allowed on top of a reply's cap to a model that cannot stop thinking.
	thinkingTokens = 2000
	// outsideTop is the log-probability that OpenAI gives for "not among the top".
	outsideTop = -9999
)

// Ask puts a question in the way that the server understands.
func (c *Client) Ask(ctx context.Context, support Support, q Question) (Reply, error) {
	reply, err := c.chat(ctx, c.request(support, q))
	failure := asFailure(err)
	switch {
	case failure == nil:
		if q.Letters != "" && reply.Failure == cutOffSentence {
			reply.Failure = "" // a one-token answer always is
		}
		return reply, err
	case failure.filtered:
		return Reply{Failure: filteredSentence}, nil
	case failure.ofServer():
		return Reply{}, c.explain(failure)
	}
	// If the server can answer the same kind of question about something else,
	// the trouble is this term, and one term must not hold up a run.
	q.Instructions, q.Material, q.MaxTokens = letterQuestion.Instructions, letterQuestion.Material, 1
	if _, err := c.chat(ctx, c.request(support, q)); err != nil {
		return Reply{}, c.explain(err)
	}
	return Reply{Failure: "The language model's server " + failure.Error() + " for this term."}, nil
}

const (
	filteredSentence = "The server's content filter blocked this term."
	cutOffSentence   = "The language model's reply was cut off."
)

// Fingerprint identifies a question as this server would be asked it.
func (c *Client) Fingerprint(support Support, q Question) []byte {
	request, _ := json.Marshal(c.request(support, q))
	sum := sha256.Sum256(append([]byte(c.BaseURL+"\n"), request...))
	return sum[:]
}

// Ceiling is what a question costs if the reply runs to its cap. It counts a
// token for every three bytes, which is high for English.
func (c *Client) Ceiling(support Support, q Question) Usage {
	return c.ceiling(c.request(support, q))
}

func (c *Client) ceiling(request openai.ChatCompletionRequest) Usage {
	const framing = 12 // tokens that mark the messages' roles
	size := len(request.Messages[0].Content) + len(request.Messages[1].Content)
	if request.ResponseFormat != nil {
		schema, _ := request.ResponseFormat.JSONSchema.Schema.MarshalJSON()
		size += len(schema)
	}
	return c.Price(size/3+framing, max(request.MaxTokens, request.MaxCompletionTokens))
}

func (c *Client) request(s Support, q Question) openai.ChatCompletionRequest {
	r := openai.ChatCompletionRequest{
		Model: c.Model,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: q.Instructions},
			{Role: openai.ChatMessageRoleUser, Content: q.Material},
		},
		Temperature: zero,
	}
	if q.Seed != 0 {
		r.Seed = &q.Seed
		if q.Letters == "" {
			r.Temperature = samplingTemperature
		}
	}
	switch s.Dialect {
	case Plain:
		r.MaxTokens = q.MaxTokens
	case ThinkingOff:
		r.MaxTokens, r.ReasoningEffort = q.MaxTokens, openai.ReasoningEffortNone
		r.ChatTemplateKwargs = map[string]any{"enable_thinking": false}
	case ReasoningOff:
		// These models refuse a cap that leaves no room for their own markers.
		r.MaxCompletionTokens, r.ReasoningEffort, r.Temperature = q.MaxTokens+16, openai.ReasoningEffortNone, 0
	case Reasoning:
		r.MaxCompletionTokens, r.ReasoningEffort, r.Temperature = q.MaxTokens+thinkingTokens, openai.ReasoningEffortLow, 0
	}
	if q.Schema != nil && s.Schemas {
		r.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Strict: true, Schema: q.Schema.render(s.Limits)},
		}
	}
	if q.Letters != "" {
		r.LogProbs, r.TopLogProbs, r.LogitBias = s.TopLogProbs > 0, s.TopLogProbs, s.Bias.towards(q.Letters)
	}
	return r
}

// Bias is how a server names the tokens of a logit bias.
type Bias string

// The ways of naming a letter's token.
const (
	ByText Bias = "text" // llama.cpp
	ByID   Bias = "id"   // tokenizers in which A to Z are 32 to 57, as in OpenAI's
)

// towards raises the letters equally, by the paper's amount, which leaves their odds as they were.
func (b Bias) towards(letters string) map[string]int {
	if b == "" {
		return nil
	}
	bias := map[string]int{}
	for _, letter := range letters {
		if b == ByID {
			bias[strconv.Itoa(int(letter-'A')+32)] = 100
		} else {
			bias[string(letter)] = 100
		}
	}
	return bias
}

func (c *Client) chat(ctx context.Context, request openai.ChatCompletionRequest) (Reply, error) {
	var response openai.ChatCompletionResponse
	err := c.retry(ctx, func(ctx context.Context) (header http.Header, err error) {
		response, err = c.api.CreateChatCompletion(ctx, request)
		return response.Header(), err
	})
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{Usage: c.Price(response.Usage.PromptTokens, response.Usage.CompletionTokens)}
	if response.Usage.PromptTokens <= 0 {
		reply.Usage = c.ceiling(request) // so that a spending cap still holds
	}
	if len(response.Choices) == 0 {
		reply.Failure = "The language model's server sent no reply."
		return reply, nil
	}
	choice := response.Choices[0]
	reply.Text = choice.Message.Content
	switch {
	case choice.Message.Refusal != "":
		reply.Failure = "The language model refused to answer."
	case choice.FinishReason == openai.FinishReasonContentFilter:
		reply.Failure = filteredSentence
	case choice.FinishReason == openai.FinishReasonLength:
		reply.Failure = cutOffSentence
	}
	if choice.LogProbs != nil && len(choice.LogProbs.Content) > 0 {
		reply.Top = merge(choice.LogProbs.Content[0].TopLogProbs)
	}
	return reply, nil
}

func merge(top []openai.TopLogProbs) map[string]float64 {
	if len(top) == 0 {
		return nil
	}
	merged := map[string]float64{}
	for _, t := range top {
		if t.LogProb > outsideTop {
			// vLLM can give a token as its vocabulary spells it, with Ġ or ▁ for a space.
			merged[strings.Trim(t.Token, " \n\t(*Ġ▁")] += math.Exp(min(t.LogProb, 0))
		}
	}
	return merged
}
