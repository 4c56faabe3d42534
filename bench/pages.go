package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"rubric/internal/localdb"
)

// pages is every page and API call that reads, apart from downloads. {d} is the
// largest dataset, {s} its study, {v} its dictionary and {t} one of its waiting terms.
var pages = strings.Fields(`
	/ /studies/{s} /studies/{s}/audit /studies/{s}/method /studies/{s}/lock /audit /system /users /account
	/datasets/{d} /datasets/{d}?state=auto&page=20 /datasets/{d}/terms /datasets/{d}/terms?q=tab&sort=code
	/datasets/{d}/threshold /datasets/{d}/queries /datasets/{d}/learning /datasets/{d}/sponsor
	/review /review?dataset={d} /terms/{t} /terms/{t}/choices?q=parac /terms/{t}/history /blind
	/oversight /oversight?study={s} /oversight/consistency /oversight/disputes
	/dictionaries /dictionaries/{v} /dictionaries/{v}?q=chronic+pain /dictionaries/{v}/threshold
	/synonyms /exports /exports/new /uploads/new
	/api/v1/datasets /api/v1/datasets/{d} /api/v1/datasets/{d}/terms /api/v1/datasets/{d}/terms?state=deferred
	/api/v1/terms/{t} /api/v1/dictionaries /api/v1/concepts?dictionary=icd10cm&q=fracture+of+femur /api/v1/code`)

const (
	visits     = 20
	pageTarget = 100 // milliseconds
	manyEvents = 1_000_000
)

// browse times a warm start, and then each page on all that the earlier cases stored.
func browse(b *bench) {
	s := b.serve()
	defer s.stop()
	b.report("Warm start until the first page", "under 2 s", "%.1f s", s.startup.Seconds())
	c := b.admin(s)
	for _, kind := range []string{"atc", "meddra", "icd10cm"} {
		c.codeNow(kind, "wobbly knees")
		c.get("/api/v1/concepts?q=pain&dictionary=" + kind)
	}
	b.report("Memory with ATC, MedDRA and ICD-10-CM loaded", "under 1 GB", "%d MB", peakMemory(s.cmd))

	if b.sizes > 1 {
		b.lengthenTrail(c)
	}
	var records, terms, events int64
	var d, study, v, t string
	b.query(`SELECT (SELECT sum(records) FROM deliveries), (SELECT count(*) FROM terms), (SELECT count(*) FROM events),
		d.id::text, d.study_id::text, d.dictionary_id::text, (SELECT min(id)::text FROM terms WHERE dataset_id = d.id AND state = 'deferred')
		FROM datasets d ORDER BY (SELECT count(*) FROM terms WHERE dataset_id = d.id) DESC LIMIT 1`, nil, &records, &terms, &events, &d, &study, &v, &t)
	fill := strings.NewReplacer("{d}", d, "{s}", study, "{v}", v, "{t}", t)
	random := b.random(3)
	p95 := map[string]float64{}
	for _, page := range pages {
		var times latencies
		for range visits {
			times.time(func() {
				if page == "/api/v1/code" {
					c.codeNow("meddra", "sore "+nonsense(random)+" at night")
				} else {
					c.get(fill.Replace(page))
				}
			})
		}
		p95[page] = times.p95()
		log.Printf("%6.0f ms %s", p95[page], page)
	}
	slowest := slices.SortedFunc(slices.Values(pages), func(a, b string) int { return cmp.Compare(p95[b], p95[a]) })
	over := max(slices.IndexFunc(slowest, func(page string) bool { return p95[page] < pageTarget }), 0)
	var named []string
	for _, page := range slowest[:max(over, 1)] {
		named = append(named, fmt.Sprintf("`%s` %.0f ms", page, p95[page]))
	}
	b.report(fmt.Sprintf("%d pages and API calls, with %s records, %s terms and %s events stored",
		len(pages), humanize.Comma(records), humanize.Comma(terms), humanize.Comma(events)),
		"p95 under 100 ms", "%d within target, median p95 %.0f ms; slowest: %s", len(pages)-over, p95[slowest[len(pages)/2]], strings.Join(named, ", "))
}

// lengthenTrail has a lead withdraw and restore datasets' thresholds, which logs
// two events for each auto-accepted term, until there are many.
func (b *bench) lengthenTrail(c *client) {
	for dataset := 1; ; dataset++ {
		var events int
		var threshold string
		b.query("SELECT (SELECT count(*) FROM events), threshold::text FROM datasets WHERE id = $1", []any{dataset}, &events, &threshold)
		if events >= manyEvents {
			return
		}
		for _, bits := range []string{"0", threshold} {
			c.post(fmt.Sprintf("/datasets/%d/threshold", dataset), url.Values{"by": {"entropy"}, "threshold": {bits}, "reason": {"benchmark"}})
		}
	}
}

func (c *client) codeNow(kind, verbatim string) {
	body := must(json.Marshal(map[string]string{"dictionary": kind, "verbatim": verbatim}))
	c.send(http.MethodPost, "/api/v1/code", "application/json", string(body))
}

// query reads one row of the database, to say what a figure was measured on.
func (b *bench) query(sql string, args []any, into ...any) {
	db := must(localdb.Start(b.ctx, b.dataFolder()))
	defer db.Close()
	conn := must(pgx.Connect(b.ctx, db.URL()))
	defer conn.Close(b.ctx)
	check(conn.QueryRow(b.ctx, sql, args...).Scan(into...))
}
