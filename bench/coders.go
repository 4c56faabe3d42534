package main

import (
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"sync"
	"time"
)

const (
	// thinking is a coder's mean time for a term: 1,800 terms an hour, several times a person's pace.
	thinking = 2 * time.Second
	shift    = 20 * time.Second
)

var (
	decideForm = regexp.MustCompile(`(?s)id="decide"[^>]* action="([^"?]+)([^"]*)".*?name="revision" value="(\d+)"`)
	firstCode  = regexp.MustCompile(`name="accept" value="([^"]+)"`)
)

// review times coders at the queue that the earlier cases left: by themselves, and beside a run.
func review(b *bench) {
	s := b.serve()
	defer s.stop()
	admin := b.admin(s)
	admin.codeNow("atc", "wobbly knees") // loads the dictionaries, as the day's first visit would
	admin.codeNow("meddra", "wobbly knees")
	admin.codeNow("icd10cm", "wobbly knees")
	coders := make([]*client, 50)
	for i := range coders {
		coders[i] = s.join(admin.post("/users/invite", url.Values{"role": {"admin"}}))
	}
	var waiting int
	b.query("SELECT count(*) FROM terms WHERE state = 'deferred'", nil, &waiting)
	next, search := b.together(coders[:20])
	b.report(fmt.Sprintf("20 coders, %d terms waiting", waiting), "p95 under 50 and 30 ms",
		"submit to next term %.0f ms, search %.0f ms", next.p95(), search.p95())

	d := b.atc()
	file := must(os.ReadFile(b.writeTerms("busy.csv", terms(b.random(4), d.names, d.style, 5*usualTerms))))
	reply := admin.send(http.MethodPost, fmt.Sprint("/api/v1/deliveries?dictionary=atc&study=busy", time.Now().Unix()), "text/csv", string(file))
	dataset := "/api/v1/datasets/" + regexp.MustCompile(`"id":(\d+)`).FindStringSubmatch(reply)[1]
	next, _ = b.together(coders)
	if !regexp.MustCompile(`"state":"running"`).MatchString(admin.get(dataset)) {
		panic("the run ended before the coders did")
	}
	admin.send(http.MethodPost, dataset+"/cancel", "", "")
	b.report("50 coders, while a run keeps the workers busy", "p95 under 100 ms", "submit to next term %.0f ms", next.p95())
}

// together has each coder search once for each term and accept its first candidate, for a shift.
func (b *bench) together(coders []*client) (next, search latencies) {
	var group sync.WaitGroup
	var merge sync.Mutex
	for i, c := range coders {
		group.Go(func() {
			n, s := c.work(b.random(uint64(100 + i)))
			merge.Lock()
			defer merge.Unlock()
			next, search = append(next, n...), append(search, s...)
		})
	}
	group.Wait()
	return next, search
}

func (c *client) work(random *rand.Rand) (next, search latencies) {
	pause := func() { time.Sleep(time.Duration(random.Int64N(int64(thinking)))) }
	pause()
	page := c.get("/review")
	for end := time.Now().Add(shift); time.Now().Before(end); {
		form := decideForm.FindStringSubmatch(page)
		pause()
		search.time(func() {
			c.get(form[1] + "/choices?q=" + pick(random, []string{"pain", "parac", "acute+renal+f", "metf"}))
		})
		pause()
		answer := url.Values{"revision": {form[3]}, "outcome": {"uncodable"}}
		if code := firstCode.FindStringSubmatch(page); code != nil {
			answer = url.Values{"revision": {form[3]}, "accept": {code[1]}}
		}
		next.time(func() { page = c.post(form[1]+html.UnescapeString(form[2]), answer) })
	}
	return next, search
}
