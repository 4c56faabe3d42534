package gate_test

import (
	"context"
	"flag"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiktoken-go/tokenizer/codec"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/evaluate"
	"rubric/internal/evaluate/gate"
	"rubric/internal/llm"
	"rubric/internal/llm/scripted"
	"rubric/internal/testbed"
)

var costEvery = flag.Int("cost-every", 20, "price one in this many of the terms that cascade sends")

type plainChat struct{ client *llm.Client }

func (c plainChat) Ask(ctx context.Context, q llm.Question) (llm.Reply, error) {
	return c.client.Ask(ctx, llm.Support{Dialect: llm.Plain, TopLogProbs: 20, Schemas: true, Limits: true}, q)
}

// The prompts are the real ones, counted with GPT-4o-mini's tokenizer. The
// script is the dearest model there could be: it fills the list of candidates,
// prunes none, and every reply is priced at its cap.
func TestCascadeCostsAQuarterOfThePaper(t *testing.T) {
	const (
		target  = 0.00018 // US dollars per distinct term; the paper spends 0.0007
		framing = 11      // tokens that OpenAI adds to two messages
		notes   = 50      // for the model's longest notes, which the closing question repeats
	)
	ctx, data := t.Context(), testbed.Shared(t, "data")
	loaded, err := (&gate.Folder{Path: data}).Load(ctx, "atc")
	if err != nil {
		t.Fatal(err)
	}
	engine, o200k := loaded.Engine, codec.NewO200kBase()
	for _, name := range []string{"atc-pbs", "atc-faers"} {
		rows, err := evaluate.Read(ctx, dataset.File{Name: name + ".csv", Path: filepath.Join(data, "labelled", name+".csv")})
		if err != nil {
			t.Fatal(err)
		}
		terms := evaluate.Terms(engine.Rules, rows)
		local, err := engine.Predict(ctx, terms)
		if err != nil {
			t.Fatal(err)
		}
		server := scripted.Start(t, scripted.Script{Names: []string{"hydrocortisone", "metformin"}, Codes: strings.Fields("N02BE01 C10AA05 J01CA04")})
		chat := plainChat{llm.NewClient(server.Config(), func(context.Context, time.Duration) (time.Duration, error) { return 0, nil })}
		sent, priced := 0, 0
		for i, term := range terms {
			if !align.Sends(align.Cascade, local[i], engine.System.Threshold) {
				continue
			}
			if sent++; sent%*costEvery == 0 {
				priced++
				if p, err := engine.Advise(ctx, align.Adviser{Chat: chat, Temperature: 1}, term); err != nil || p.Advice.Usage.Calls > 4 {
					t.Fatal(p.Advice, err)
				}
			}
		}
		in, out := 0, 0
		for _, call := range server.Calls() {
			text := call.Messages[0].Content + call.Material
			if call.ResponseFormat != nil {
				schema, _ := call.ResponseFormat.JSONSchema.Schema.MarshalJSON()
				text += string(schema)
			} else {
				in += notes
			}
			tokens, _ := o200k.Count(text)
			in, out = in+tokens+framing, out+call.MaxTokens
		}
		in, out = in/priced, out/priced
		cost := server.Config().Price(in, out).Cost * float64(sent) / float64(len(terms))
		t.Logf("%s: sends %d of %d terms, at %d tokens in and %d out: $%.6f per distinct term", name, sent, len(terms), in, out, cost)
		if cost > target || in > align.TermTokensIn || out > align.TermTokensOut {
			t.Errorf("%s is over the target, or over the estimate that a lead is shown", name)
		}
	}
}
