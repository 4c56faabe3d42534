package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"rubric/internal/llm/scripted"
)

// modelDelay is how long the scripted model takes over each call.
const modelDelay = 500 * time.Millisecond

// addWorkers times `align` against a slow model server, where Rubric's own work should not show.
func addWorkers(b *bench) {
	one, four := b.busyCalls(1, 8), b.busyCalls(4, 8)
	perSecond := func(busy float64) float64 { return busy / modelDelay.Seconds() / 4 } // a term takes four calls
	b.report("Four worker processes against one, 8 calls each to a 500 ms model", "3.5×",
		"%.1f against %.1f terms/s: **%.2f×**", perSecond(four), perSecond(one), four/one)
	b.report("Calls kept busy, of 32 allowed to one process", "29", "%.1f", b.busyCalls(1, 32))
}

// busyCalls codes a study of 16 terms per call slot, and returns how many calls
// the server had open on average, from the first one's start to the last one's end.
func (b *bench) busyCalls(processes, inFlight int) float64 {
	model := scripted.New(scripted.Script{Names: []string{"paracetamol"}, Delay: modelDelay})
	defer model.Close()
	for name, value := range map[string]any{
		"BASE_URL": model.URL, "MODEL": "scripted", "API_KEY": scripted.Key, "IN_FLIGHT": inFlight, "CALLS_PER_MINUTE": 100_000,
	} {
		check(os.Setenv("RUBRIC_LLM_"+name, fmt.Sprint(value)))
		defer os.Unsetenv("RUBRIC_LLM_" + name)
	}
	for range processes - 1 { // `rubric code` is a worker too
		worker := &server{cmd: b.command("worker")}
		worker.cmd.Stderr = os.Stderr
		check(worker.cmd.Start())
		defer worker.stop()
	}
	// Words never used before, so that no reply comes from the cache.
	random := b.random(uint64(time.Now().UnixNano()))
	file := b.writeCSV("unknown.csv", []string{"verbatim"}, 16*processes*inFlight, func(int) []string { return []string{nonsense(random)} })
	b.rubric("code", file, "--dict", "atc@sample", "--method", "align", "--out", filepath.Join(b.work, "coded.csv"), "--study", time.Now().String())

	calls := model.Calls()
	span := calls[len(calls)-1].At.Sub(calls[0].At) + modelDelay
	return float64(len(calls)) * modelDelay.Seconds() / span.Seconds()
}
