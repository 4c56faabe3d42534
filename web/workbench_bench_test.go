package web

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/localdb"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
)

const (
	waitingTerms = 100_000
	benchCoders  = 20
	// thinking is a coder's mean time for a term: 1,800 terms an hour, several times a person's pace.
	thinking = 2 * time.Second
)

var (
	decideAction = regexp.MustCompile(`id="decide"[^>]*action="([^"]+)"`)
	firstCode    = regexp.MustCompile(`name="accept" value="([^"]+)"`)
)

// BenchmarkWorkbench has 20 coders work a queue of 100,000 terms over HTTP, with
// fsync on and the workers learning behind them. An iteration is one term for
// each coder: a search, typed in three steps, and an accept. Use -benchtime 30x.
func BenchmarkWorkbench(b *testing.B) {
	s, names := crowdedSite(b)
	var mu sync.Mutex
	timings := map[string][]time.Duration{}
	timed := func(what string, ask func() (int, string)) string {
		began := time.Now()
		status, page := ask()
		mu.Lock()
		defer mu.Unlock()
		if timings[what] = append(timings[what], time.Since(began)); status != http.StatusOK {
			b.Errorf("%s gave %d", what, status)
		}
		return page
	}
	coders, pages := make([]*visitor, benchCoders), make([]string, benchCoders)
	for i := range coders {
		coders[i] = s.visit(fmt.Sprint("coder-", i))
		coders[i].Transport = &http.Transport{}
		b.Cleanup(coders[i].CloseIdleConnections)
		_, pages[i] = coders[i].get("/review")
	}
	for b.Loop() {
		var all sync.WaitGroup
		for i, v := range coders {
			all.Go(func() {
				action, name := decideAction.FindStringSubmatch(pages[i])[1], names[rand.IntN(len(names))]
				var found string
				for _, typed := range []string{name[:len(name)/3+1], name[:2*len(name)/3+1], name} {
					time.Sleep(rand.N(thinking / 2))
					found = timed("search", func() (int, string) {
						return v.get(strings.Replace(action, "?", "/choices?q="+url.QueryEscape(typed)+"&", 1))
					})
				}
				form := hiddenFields(pages[i], `id="decide"`)
				form.Set("accept", firstCode.FindStringSubmatch(pages[i] + found)[1])
				time.Sleep(rand.N(thinking / 2))
				pages[i] = timed("submit", func() (int, string) { return v.post(action, form) })
			})
		}
		all.Wait()
	}
	for what, all := range timings {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, what+"-p50-ms")
		b.ReportMetric(all[len(all)*95/100].Seconds()*1000, what+"-p95-ms")
	}
	b.ReportMetric(0, "ns/op")
}

// crowdedSite serves the ATC index with the registers, and a study of unknown
// brands beside known substances. It also returns the substances' names.
func crowdedSite(b *testing.B) (*site, []string) {
	ctx := b.Context()
	index, registers := testbed.Shared(b, "data/atc/atc-2026.csv"), testbed.Shared(b, "data/products")
	dir := apptest.Must(os.MkdirTemp("", "rubric-bench-")) //nolint:usetesting // Postgres's user cannot enter a test's folder
	b.Cleanup(func() { apptest.Check(b, os.RemoveAll(dir)) })
	server := apptest.Must(localdb.Start(ctx, dir))
	b.Cleanup(func() { apptest.Check(b, server.Close()) })
	r := apptest.Open(b, app.Config{DatabaseURL: server.URL()})
	r.StartWorkers()
	v := apptest.Must(r.Catalog.Import(ctx, r.System, "atc", "2026", []dataset.File{{Name: "atc.csv", Path: index}}, nil))
	apptest.Must(r.Catalog.Import(ctx, r.System, "products", "", []dataset.File{{Name: "products", Path: registers}}, nil))

	var names []string
	for _, c := range slices.DeleteFunc(slices.Clone(apptest.Must(r.Catalog.Content(ctx, v.ID)).Concepts), func(c terminology.Concept) bool {
		return !c.Codable || strings.ContainsAny(c.Name, " ,")
	}) {
		names = append(names, c.Name)
	}
	var csv strings.Builder
	csv.WriteString("USUBJID,CMTRT,CMROUTE\n")
	random := rand.New(rand.NewPCG(1, 2))
	for i := range waitingTerms / 4 {
		brand := make([]byte, 0, 8)
		for range 4 {
			brand = append(brand, "bdfgklmnprstvz"[random.IntN(14)], "aeiou"[random.IntN(5)])
		}
		for _, rest := range []string{" 10 mg tablet", " 20 mg tablet", " injection", " " + names[random.IntN(len(names))]} {
			fmt.Fprintf(&csv, "S-%d,%s%s,\n", i, brand, rest)
		}
	}
	d := r.Code("Crowded", "atc", csv.String())
	apptest.Must(r.DB.Pool.Exec(ctx, "VACUUM ANALYZE"))
	b.Logf("%d terms wait", r.Count(`SELECT count(*) FROM terms WHERE state = 'deferred'`))
	for i := range benchCoders {
		r.User(fmt.Sprint("coder-", i), account.Coder, d)
	}
	return serveSite(b, r, Config{}), names
}
