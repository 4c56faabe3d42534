// Package llm talks to a language model over the OpenAI protocol, which
// OpenAI, Azure OpenAI, llama.cpp, vLLM and Ollama all speak.
//
// What a server says about an error is never passed on, since it can quote the
// key or the prompt. A failure that concerns one question comes back in its
// Reply; one that concerns the server is a fault, and should pause the work.
package llm

import (
	"fmt"
	"math"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"rubric/internal/fault"
)

// Config names a server and says how to use it.
type Config struct {
	BaseURL string
	Model   string
	Key     string

	PriceIn, PriceOut float64 // US dollars per million tokens
	// InFlight is how many calls one process keeps open. More than the server
	// can run at once only makes them wait there, and time out.
	InFlight int
	// PerMinute limits the calls of all processes together.
	PerMinute int
	Timeout   time.Duration // for one attempt
	// Backoff is the wait before the first retry. It doubles each time.
	Backoff time.Duration
	// Temperature scales the letters' log-probabilities. Above 1, it tempers a
	// model that is too sure of itself.
	Temperature float64

	EmbeddingModel string // "" if the server is not used for embeddings
	Dimensions     int    // 0 for the model's own
	PriceEmbedding float64

	problem error
}

// Check says why the server cannot be used, if it cannot. A bad setting is
// reported only here, so that it never stops local coding.
func (c Config) Check() error {
	if c.BaseURL == "" || c.Model == "" {
		return fault.Invalid("No language model is set up. Set RUBRIC_LLM_BASE_URL and RUBRIC_LLM_MODEL, and RUBRIC_LLM_API_KEY if the server needs a key.")
	}
	return c.problem
}

// FromEnvironment reads the RUBRIC_LLM_ settings. It calls nothing.
func FromEnvironment() Config {
	text := func(name string) string { return strings.TrimSpace(os.Getenv("RUBRIC_LLM_" + name)) }
	var problem error
	number := func(name string, otherwise, least float64) float64 {
		if text(name) == "" {
			return otherwise
		}
		n, err := strconv.ParseFloat(text(name), 64)
		if err != nil || !(n >= least && n < math.MaxInt32) {
			problem = fault.Invalid("RUBRIC_LLM_%s must be a number, %g or more.", name, least)
			return otherwise
		}
		return n
	}
	c := Config{
		BaseURL: strings.TrimRight(text("BASE_URL"), "/"), Model: text("MODEL"), Key: text("API_KEY"),
		// The default prices are those of the paper's models: GPT-4o-mini and text-embedding-3-large.
		PriceIn: number("PRICE_IN", 0.15, 0), PriceOut: number("PRICE_OUT", 0.60, 0), PriceEmbedding: number("PRICE_EMBEDDING", 0.13, 0),
		InFlight: int(number("IN_FLIGHT", 8, 1)), PerMinute: int(number("CALLS_PER_MINUTE", 500, 1)),
		Timeout:        time.Duration(number("TIMEOUT_SECONDS", 120, 0.01) * float64(time.Second)),
		Backoff:        time.Duration(number("BACKOFF_SECONDS", 1, 0) * float64(time.Second)),
		Temperature:    number("SOFTMAX_TEMPERATURE", 1, 0.1),
		EmbeddingModel: text("EMBEDDING_MODEL"), Dimensions: int(number("EMBEDDING_DIMENSIONS", 0, 0)),
	}
	if u, err := url.Parse(c.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
		problem = fault.Invalid("RUBRIC_LLM_BASE_URL must look like https://api.openai.com/v1, with no key or query in it. For Azure it ends in /openai/v1.")
	}
	c.problem = problem
	return c
}

// Server is the address that text is sent to. It leaves out the path, where
// some gateways put a key.
func (c Config) Server() string {
	u, err := url.Parse(c.BaseURL)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// String names all that bears on the answers, so a change in it needs a lead's
// consent and a new calibration. It also keeps the key out of whatever prints a Config.
func (c Config) String() string {
	name := c.Model + " at " + c.Server()
	if c.EmbeddingModel != "" {
		name += ", with " + c.EmbeddingModel
	}
	if c.Temperature != 1 {
		name += fmt.Sprintf(", softmax temperature %g", c.Temperature)
	}
	return name
}

// Usage counts what calls took.
type Usage struct {
	Calls int     `json:"calls"`
	In    int     `json:"tokens_in"`
	Out   int     `json:"tokens_out"`
	Cost  float64 `json:"cost"` // US dollars
}

// Dollars writes a cost in cents, or to two significant figures if it is less than ten of them.
func Dollars(cost float64) string {
	decimals := 2
	if cost >= 5e-7 && cost < 0.1 {
		decimals = 1 - int(math.Floor(math.Log10(cost)))
	}
	return fmt.Sprintf("$%.*f", decimals, cost)
}

// Add counts other's calls too.
func (u *Usage) Add(other Usage) {
	u.Calls += other.Calls
	u.In += other.In
	u.Out += other.Out
	u.Cost += other.Cost
}

// Price returns the usage of one call.
func (c Config) Price(in, out int) Usage {
	return Usage{Calls: 1, In: in, Out: out, Cost: (float64(in)*c.PriceIn + float64(out)*c.PriceOut) / 1e6}
}
