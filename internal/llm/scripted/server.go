// Package scripted is a stand-in for a language model's server, on loopback.
// It tests the protocol and the faults. It knows no medicine, so it can say
// nothing about accuracy.
package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"rubric/internal/llm"
)

// Key is the only API key that the server accepts.
const Key = "sk-scripted-0123456789"

// Script says how the server behaves. The zero value is a well-behaved OpenAI
// that proposes nothing, finds that everything fits, and prefers no option.
type Script struct {
	Names, Codes []string
	Fits         func(entry string) bool
	// Weight gives the odds of an option, from its letter and its text.
	Weight func(letter byte, option string) float64

	NoLogProbs  bool
	MaxTop      int      // refuses a higher top_logprobs; 0 for 20
	Bias        llm.Bias // how it names tokens; "" for ByID. It ignores any other bias.
	NoSchemas   bool     // ignores response_format
	NoLimits    bool     // refuses maxLength and maxItems
	Thinks      bool     // opens with <think> unless told not to
	NoMaxTokens bool     // refuses max_tokens, as reasoning models do

	Delay time.Duration
	// Fault may answer a call itself, and then returns true.
	Fault func(w http.ResponseWriter, call Call) bool
}

// Call is a request that the server received.
type Call struct {
	openai.ChatCompletionRequest
	At       time.Time `json:"-"`
	Stage    string    // probe, propose, verify, choose, baseline or embed
	Material string    // the user's message
	Input    []string  `json:"input"` // of an embedding request
	Width    int       `json:"dimensions"`
	// Temperature tells 0 from unsaid, which the embedded field cannot.
	Temperature *float64 `json:"temperature"`
}

// Server records what it is sent.
type Server struct {
	URL   string
	Close func()

	mu     sync.Mutex
	script Script
	calls  []Call
}

// Start runs a server until the test ends.
func Start(t testing.TB, script Script) *Server {
	s := New(script)
	t.Cleanup(s.Close)
	return s
}

// New runs a server until it is closed.
func New(script Script) *Server {
	s := &Server{script: script}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL, s.Close = server.URL+"/v1", server.Close
	return s
}

// Config points a client at the server, with waits short enough for a test.
func (s *Server) Config() llm.Config {
	return llm.Config{
		BaseURL: s.URL, Model: "scripted", Key: Key, PriceIn: 0.15, PriceOut: 0.60, PriceEmbedding: 0.13,
		InFlight: 8, PerMinute: 6_000_000, Timeout: time.Minute, Backoff: time.Millisecond, Temperature: 1,
	}
}

// Rewrite changes the script for the calls to come.
func (s *Server) Rewrite(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Calls returns the calls so far, other than those that test the connection.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Stage == "probe" })
}

// Refuse answers with an error that quotes the key, as real servers do.
func Refuse(w http.ResponseWriter, status int, kind, code string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"message":"Trouble with key %s","type":%q,"code":%q}}`, Key, kind, code)
	return true
}

// Answer sends one choice, charged at 100 tokens in and 10 out.
func Answer(w http.ResponseWriter, choice openai.ChatCompletionChoice) bool {
	send(w, openai.ChatCompletionResponse{Choices: []openai.ChatCompletionChoice{choice}, Usage: openai.Usage{PromptTokens: 100, CompletionTokens: 10}})
	return true
}

// Say is a choice that holds only text.
func Say(text string) openai.ChatCompletionChoice {
	return openai.ChatCompletionChoice{Message: openai.ChatCompletionMessage{Content: text}, FinishReason: openai.FinishReasonStop}
}

func send(w http.ResponseWriter, v any) { _ = json.NewEncoder(w).Encode(v) }

func read(r *http.Request) (call Call, schema string, err error) {
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil || len(call.Messages) == 0 {
		call.Stage = "embed"
		return call, "", err
	}
	if call.ResponseFormat != nil {
		schema = marshal(call.ResponseFormat.JSONSchema.Schema)
	}
	call.Material = call.Messages[1].Content
	switch instructions := call.Messages[0].Content; {
	case !strings.HasPrefix(call.Material, "Term: "):
		call.Stage = "probe"
	case strings.Contains(instructions, "names:"):
		call.Stage = "propose"
	case strings.Contains(instructions, `"fits"`):
		call.Stage = "verify"
	case strings.Contains(instructions, "letter"):
		call.Stage = "choose"
	default:
		call.Stage = "baseline"
	}
	return call, schema, nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	call, schema, err := read(r)
	s.mu.Lock()
	call.At = time.Now()
	s.calls = append(s.calls, call)
	script := s.script
	s.mu.Unlock()
	time.Sleep(script.Delay)
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Key:
		Refuse(w, http.StatusUnauthorized, "invalid_request_error", "invalid_api_key")
	case script.Fault != nil && script.Fault(w, call):
	case err != nil, call.TopLogProbs > cmp.Or(script.MaxTop, 20), script.NoMaxTokens && call.MaxTokens > 0,
		script.NoLimits && strings.Contains(schema, "maxLength"):
		Refuse(w, http.StatusBadRequest, "invalid_request_error", "unsupported_parameter")
	case call.Stage == "embed":
		send(w, embeddings(call))
	case script.Thinks && call.ChatTemplateKwargs == nil:
		Answer(w, Say("<think>"))
	case lettered.MatchString(call.Material):
		Answer(w, script.choose(call))
	case call.Stage == "probe" && script.NoSchemas:
		Answer(w, Say("Blue."))
	case script.NoSchemas:
		Answer(w, Say("Here it is:\n```json\n"+marshal(script.reply(call))+"\n```"))
	default:
		Answer(w, Say(marshal(script.reply(call))))
	}
}

func marshal(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

var (
	numbered = regexp.MustCompile(`(?m)^(\d+)\. (.*)$`)
	lettered = regexp.MustCompile(`(?m)^([A-Z])\. (.*)$`)
)

func (s Script) reply(call Call) map[string]any {
	switch call.Stage {
	case "propose":
		return map[string]any{"about": "A scripted description.", "names": append([]string{}, s.Names...), "reason": "", "codes": s.Codes}
	case "verify":
		reply := map[string]any{"reasoning": "Some scripted reasoning."}
		for _, entry := range numbered.FindAllStringSubmatch(call.Material, -1) {
			reply[entry[1]] = map[string]any{"why": "a scripted reason", "fits": s.Fits == nil || s.Fits(entry[2])}
		}
		return reply
	case "baseline":
		return map[string]any{"code": strings.Join(s.Codes, ""), "name": strings.Join(s.Names, "")}
	}
	return map[string]any{"hues": []string{"blue"}}
}

// Prefer is a Weight that is all but sure of the options that hold a text.
func Prefer(text string) func(byte, string) float64 {
	return func(_ byte, option string) float64 {
		if strings.Contains(option, text) {
			return 1
		}
		return 1e-5
	}
}

func (s Script) choose(call Call) openai.ChatCompletionChoice {
	var top []openai.TopLogProbs
	total := 0.0
	for _, option := range lettered.FindAllStringSubmatch(call.Material, -1) {
		weight := 1.0
		if s.Weight != nil {
			weight = s.Weight(option[1][0], option[2])
		}
		top, total = append(top, openai.TopLogProbs{Token: option[1], LogProb: math.Log(weight)}), total+weight
	}
	for i := range top {
		top[i].LogProb -= math.Log(total)
	}
	slices.SortStableFunc(top, func(a, b openai.TopLogProbs) int { return cmp.Compare(b.LogProb, a.LogProb) })
	choice := Say(top[0].Token)
	choice.FinishReason = openai.FinishReasonLength
	if q := map[llm.Bias]string{llm.ByID: "48", llm.ByText: "Q"}[cmp.Or(s.Bias, llm.ByID)]; call.LogitBias[q] > 0 {
		choice.Message.Content = "Q"
	}
	if call.LogProbs && !s.NoLogProbs {
		choice.LogProbs = &openai.LogProbs{Content: []openai.LogProb{{Token: top[0].Token, TopLogProbs: top[:min(len(top), call.TopLogProbs)]}}}
	}
	return choice
}

// embeddings hashes each word to a dimension, and lists the vectors last first.
func embeddings(call Call) openai.EmbeddingResponse {
	response := openai.EmbeddingResponse{Usage: openai.Usage{PromptTokens: 5 * len(call.Input)}}
	for i, text := range slices.Backward(call.Input) {
		vector := make([]float32, cmp.Or(call.Width, 64))
		for word := range strings.SplitSeq(strings.ToLower(text), " ") {
			hash := fnv.New32a()
			hash.Write([]byte(word))
			vector[int(hash.Sum32())%len(vector)] += 2
		}
		response.Data = append(response.Data, openai.Embedding{Index: i, Embedding: vector})
	}
	return response
}
