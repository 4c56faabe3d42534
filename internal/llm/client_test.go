package llm_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"rubric/internal/fault"
	"rubric/internal/llm"
	"rubric/internal/llm/scripted"
)

func noLimit(context.Context, time.Duration) (time.Duration, error) { return 0, nil }

var (
	full     = llm.Support{Dialect: llm.Plain, TopLogProbs: 20, Bias: llm.ByID, Schemas: true, Limits: true}
	question = llm.Question{Instructions: "Give a letter.", Material: "Term: x\nA. one\nB. two", Letters: "AB", MaxTokens: 1}
)

func TestProbeFindsWhatAServerDoes(t *testing.T) {
	for name, c := range map[string]struct {
		script scripted.Script
		model  string
		change func(*llm.Support)
	}{
		"like OpenAI":    {change: func(*llm.Support) {}},
		"like Azure":     {script: scripted.Script{MaxTop: 5, NoLimits: true}, change: func(s *llm.Support) { s.TopLogProbs, s.Limits = 5, false }},
		"like llama.cpp": {script: scripted.Script{Bias: llm.ByText}, change: func(s *llm.Support) { s.Bias = llm.ByText }},
		"like Ollama, with a thinking model": {
			script: scripted.Script{Bias: "ignored", Thinks: true}, change: func(s *llm.Support) { s.Bias, s.Dialect = "", llm.ThinkingOff },
		},
		"one that ignores settings": {
			script: scripted.Script{NoLogProbs: true, NoSchemas: true}, change: func(s *llm.Support) { s.TopLogProbs, s.Schemas, s.Limits = 0, false, false },
		},
		"a model that can stop reasoning": {script: scripted.Script{NoMaxTokens: true}, change: func(s *llm.Support) { s.Dialect = llm.ReasoningOff }},
		"a model that cannot":             {model: openai.GPT6Astra, change: func(s *llm.Support) { s.Dialect, s.TopLogProbs = llm.Reasoning, 0 }},
	} {
		t.Run(name, func(t *testing.T) {
			config := scripted.Start(t, c.script).Config()
			config.Model = c.model
			want := full
			c.change(&want)
			if got, err := llm.NewClient(config, noLimit).Probe(t.Context()); err != nil || got != want {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
}

func TestAQuestionCarriesItsSettingsAndIsPriced(t *testing.T) {
	server := scripted.Start(t, scripted.Script{Fault: func(w http.ResponseWriter, _ scripted.Call) bool {
		choice := scripted.Say("A")
		choice.FinishReason = openai.FinishReasonLength
		choice.LogProbs = &openai.LogProbs{Content: []openai.LogProb{{TopLogProbs: []openai.TopLogProbs{
			{Token: "A", LogProb: math.Log(0.5)}, {Token: " A", LogProb: math.Log(0.25)}, {Token: "B", LogProb: -9999},
		}}}}
		return scripted.Answer(w, choice)
	}})
	reply, err := llm.NewClient(server.Config(), noLimit).Ask(t.Context(), full, question)
	if err != nil || reply.Failure != "" || len(reply.Top) != 1 || math.Abs(reply.Top["A"]-0.75) > 1e-9 {
		t.Errorf("got %+v, %v", reply, err)
	}
	if math.Abs(reply.Usage.Cost-0.000021) > 1e-12 {
		t.Errorf("100 tokens in and 10 out cost %v", reply.Usage.Cost)
	}
	call := server.Calls()[0]
	if call.LogitBias["32"] != 100 || call.LogitBias["33"] != 100 || call.MaxTokens != 1 || call.Temperature == nil || *call.Temperature != 0 {
		t.Errorf("sent %+v", call)
	}
}

type faultFunc = func(http.ResponseWriter, scripted.Call) bool

func status(code int, kind, detail string) faultFunc {
	return func(w http.ResponseWriter, _ scripted.Call) bool { return scripted.Refuse(w, code, kind, detail) }
}

func hang(http.ResponseWriter, scripted.Call) bool {
	time.Sleep(400 * time.Millisecond)
	return true
}

func TestPassingFaultsAreRetriedUnderTheRateLimit(t *testing.T) {
	limited := func(header, value string) faultFunc {
		return func(w http.ResponseWriter, _ scripted.Call) bool {
			w.Header().Set(header, value)
			return scripted.Refuse(w, http.StatusTooManyRequests, "requests", "rate_limit_exceeded")
		}
	}
	for name, c := range map[string]struct {
		fault   faultFunc
		holdOff time.Duration
	}{
		"500": {fault: status(500, "", "")}, "503": {fault: status(503, "", "")}, "408": {fault: status(408, "", "")},
		"timeout":         {fault: hang},
		"dropped":         {fault: func(http.ResponseWriter, scripted.Call) bool { panic(http.ErrAbortHandler) }},
		"not JSON":        {fault: func(w http.ResponseWriter, _ scripted.Call) bool { fmt.Fprint(w, "<html>"); return true }},
		"429 in seconds":  {limited("Retry-After", "7"), 7 * time.Second},
		"429 in ms":       {limited("retry-after-ms", "1500"), 1500 * time.Millisecond},
		"429 with a date": {fault: limited("Retry-After", "Wed, 21 Oct 2015 07:28:00 GMT")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			config := scripted.Start(t, scripted.Script{Fault: func(w http.ResponseWriter, call scripted.Call) bool {
				return calls.Add(1) == 1 && c.fault(w, call)
			}}).Config()
			if name == "timeout" {
				config.Timeout = 200 * time.Millisecond
			}
			var turns []time.Duration
			reply, err := llm.NewClient(config, func(_ context.Context, after time.Duration) (time.Duration, error) {
				turns = append(turns, after)
				return 0, nil
			}).Ask(t.Context(), full, question)
			if err != nil || reply.Text != "A" || len(turns) < 2 || turns[1] != c.holdOff {
				t.Errorf("got %+v, %v after turns %v", reply, err, turns)
			}
		})
	}
}

func TestAServersFaultStopsTheWorkAndHidesTheKey(t *testing.T) {
	for want, c := range map[string]struct {
		fault faultFunc
		calls int
	}{
		"run out of credit":  {status(429, "insufficient_quota", "credit_balance_exhausted"), 1},
		"RUBRIC_LLM_API_KEY": {status(401, "", "invalid_api_key"), 1},
		"model's name":       {status(404, "", "model_not_found"), 1},
		"CALLS_PER_MINUTE":   {status(429, "", ""), 5},
		"502 Bad Gateway":    {status(502, "", ""), 5},
		"400 Bad Request":    {status(400, "", ""), 1},
		"307": {func(w http.ResponseWriter, _ scripted.Call) bool {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(http.StatusTemporaryRedirect)
			return true
		}, 1},
	} {
		t.Run(want, func(t *testing.T) {
			server := scripted.Start(t, scripted.Script{Fault: c.fault})
			client := llm.NewClient(server.Config(), noLimit)
			_, err := client.Ask(t.Context(), full, question)
			if fault.From(err) == nil || !strings.Contains(err.Error(), want) || len(server.Calls()) != c.calls {
				t.Errorf("got %v after %d calls", err, len(server.Calls()))
			}
			_, probeErr := client.Probe(t.Context())
			if fault.From(probeErr) == nil || strings.Contains(fmt.Sprintf("%v %v %+v", err, probeErr, client.Config), scripted.Key) {
				t.Errorf("the probe gave %v", probeErr)
			}
		})
	}
}

func TestATermsFaultConcernsOnlyThatTerm(t *testing.T) {
	answer := func(choice openai.ChatCompletionChoice) faultFunc {
		return func(w http.ResponseWriter, _ scripted.Call) bool { return scripted.Answer(w, choice) }
	}
	for want, fault := range map[string]faultFunc{
		"refused":         answer(openai.ChatCompletionChoice{Message: openai.ChatCompletionMessage{Refusal: "No."}}),
		"content filter":  answer(openai.ChatCompletionChoice{FinishReason: openai.FinishReasonContentFilter}),
		"filter blocked":  status(400, "", "content_filter"),
		"cut off":         answer(openai.ChatCompletionChoice{FinishReason: openai.FinishReasonLength}),
		"400 Bad Request": status(400, "", "context_length_exceeded"),
		"500 Internal":    status(500, "", ""),
		"no reply":        func(w http.ResponseWriter, _ scripted.Call) bool { fmt.Fprint(w, "{}"); return true },
	} {
		t.Run(want, func(t *testing.T) {
			server := scripted.Start(t, scripted.Script{Fault: func(w http.ResponseWriter, call scripted.Call) bool {
				return call.Stage != "probe" && fault(w, call)
			}})
			reply, err := llm.NewClient(server.Config(), noLimit).Ask(t.Context(), full, llm.Question{Material: "Term: x", MaxTokens: 9})
			if err != nil || !strings.Contains(reply.Failure, want) {
				t.Errorf("got %+v, %v", reply, err)
			}
		})
	}
}

func TestEmbeddingsComeBackInOrderAsUnitVectors(t *testing.T) {
	config := scripted.Start(t, scripted.Script{}).Config()
	config.EmbeddingModel, config.Dimensions = "text-embedding-3-large", 1536
	client := llm.NewClient(config, noLimit)
	vectors, usage, err := client.Embed(t.Context(), []string{"fever", "", "rash"})
	if err != nil || usage.In != 15 {
		t.Fatal(usage, err)
	}
	alone, _, err := client.Embed(t.Context(), []string{"fever"})
	if err != nil || len(alone[0]) != 1536 || slices.Max(alone[0]) != 1 || !slices.Equal(alone[0], vectors[0]) || slices.Equal(alone[0], vectors[2]) {
		t.Errorf("wrong vectors (error %v)", err)
	}
}

func TestSettings(t *testing.T) {
	set := func(t *testing.T, name, value string) (llm.Config, error) {
		t.Setenv("RUBRIC_LLM_BASE_URL", " http://127.0.0.1:1/secret/v1/ ")
		t.Setenv("RUBRIC_LLM_MODEL", "m")
		t.Setenv("RUBRIC_LLM_"+name, value)
		c := llm.FromEnvironment()
		return c, c.Check()
	}
	if c, err := set(t, "PRICE_IN", "0"); err != nil || c.PriceIn != 0 || c.PriceOut != 0.6 || c.String() != "m at http://127.0.0.1:1" {
		t.Errorf("got %v, %v", c, err)
	}
	for name, value := range map[string]string{"MODEL": "", "IN_FLIGHT": "0", "PRICE_OUT": "NaN", "PRICE_IN": "0,15", "BASE_URL": "http://me:secret@127.0.0.1/v1"} {
		t.Run(name, func(t *testing.T) {
			if _, err := set(t, name, value); fault.From(err) == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v", err)
			}
		})
	}
}
