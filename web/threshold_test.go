package web

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/study"
	"rubric/templates"
)

func TestALeadCalibratesFromAFileAndAppliesTheResult(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	labels := s.Labels(150)
	d := s.Code("Trial", "atc", apptest.LabelledCSV(labels[:20])+"white tablet,\n")
	s.SetThreshold(d, 0)
	s.User("lena", account.Lead, d)
	labels[0].Code = labels[149].Code
	coded := strings.Replace(apptest.LabelledCSV(labels), "verbatim,gold", "CMTRT,ATC", 1) + strings.Repeat("metformin,A10BA02\n", 700) + "little blue pill,G04BE03\n"

	b := s.browse().signIn("lena").open(templates.DatasetURL(d.ID, "/threshold")).see("not measured yet").see("no pace measured yet")
	b.fill("error", "5").see("There are no labels yet.* at least 59").shoot("threshold-empty")
	b.MustElement("[name=file]").MustSetFiles(apptest.File(t, "coded.csv", coded).Path)
	b.fill("code-column", "ATC").follow("Measure").see("Measured on 151 labelled terms").see("2 disagreements")
	b.fill("error", "1").see("too few labels to promise at most 1% wrong")
	b.fill("error", "5").see("and 20 would leave it").see(`of those wrong \(1 of 150\)`).shoot("threshold-labelled")
	b.fill("reason", "Agreed with the sponsor").follow("Apply").see("at most 5% wrong, with 95% confidence. 20 terms moved")

	if state := s.Term(d, labels[1].Verbatim).State; state != study.Auto || !s.Scope(d).Current.Guaranteed() {
		t.Errorf("a term is %s under %+v", state, s.Scope(d).Current)
	}
	b.open(fmt.Sprintf("/datasets/%d/history?row=2", d.ID)).see("Agreed with the sponsor").see("Waiting for a coder +→ Auto-accepted").shoot("history")
}

// BenchmarkThresholdPage times the page over HTTP, on 100,000 terms with 5,000
// labels. The predictions are made up: the page reads only their numbers.
func BenchmarkThresholdPage(b *testing.B) {
	s := newSite(b)
	d := s.Code("Trial", "atc", "verbatim\nmetformin\n")
	s.AddLabels(s.Scope(d), "verbatim,gold\nmetformin,A10BA02\n")
	for _, statement := range []string{`
		INSERT INTO terms (dataset_id, key, verbatim, route, indication, form, dose, records, state, codes, snapshot_id, suggestion, confidence, entropy, eligible)
		SELECT 1, sha256(n::text::bytea), 'some medicine 20 mg, number ' || n, 'ORAL', 'some complaint', '', '', 1 + 5000 / n,
			CASE WHEN auto THEN 'auto' ELSE 'deferred' END, CASE WHEN auto THEN '{A10BA02}' ELSE '{}' END::text[], 1, 'A10BA02', 1 - entropy / 4, entropy, n % 8 > 0
		FROM generate_series(1, 100000) n, LATERAL (SELECT 2 * (n * 7919 % 99991 / 99991.0) ^ 3 AS entropy) e, LATERAL (SELECT n % 8 > 0 AND entropy < 0.6 AS auto) a`, `
		INSERT INTO labels (set_id, key, term, records, codes)
		SELECT 1, key, jsonb_build_object('verbatim', verbatim), records, '{N02BE01}' FROM terms WHERE id > 1 AND lot(key, 'audit') < 0.05`, `
		INSERT INTO trials SELECT l.id, 1, t.suggestion, t.confidence, t.entropy, 1 - t.confidence, t.eligible, false, lot(t.key, 'second') > t.entropy / 20, true, t.confidence, false
		FROM labels l JOIN terms t USING (key) WHERE l.id > 1`,
		`VACUUM ANALYZE`,
	} {
		apptest.Must(s.DB.Pool.Exec(b.Context(), statement))
	}
	s.User("lena", account.Lead, d)
	lena := s.visit("lena")
	for _, query := range []string{"", "by=entropy&threshold=0.3", "by=share&share=40", "by=error&error=2&confidence=95&coverage=95"} {
		b.Run(cmp.Or(strings.Split(query, "&")[0], "page"), func(b *testing.B) {
			for b.Loop() {
				if _, page := lena.get(templates.DatasetURL(d.ID, "/threshold?"+query)); !strings.Contains(page, "of those wrong") || strings.Contains(page, "present setting") {
					b.Fatal(page)
				}
			}
		})
	}
}
