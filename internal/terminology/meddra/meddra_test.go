package meddra

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
)

func newEngine(t testing.TB, d *terminology.Dictionary) *align.Engine {
	t.Helper()
	e, err := align.New(System, d, nil)
	check(t, err)
	return e
}

func predict(t testing.TB, e *align.Engine, verbatims ...string) []align.Prediction {
	t.Helper()
	var terms []terminology.Term
	for _, verbatim := range verbatims {
		terms = append(terms, terminology.Term{Verbatim: verbatim})
	}
	predictions, err := e.Predict(t.Context(), terms)
	check(t, err)
	return predictions
}

func sampleDictionary(t testing.TB) *terminology.Dictionary {
	t.Helper()
	d, err := sample()
	check(t, err)
	return d
}

func openSubset(t *testing.T) *terminology.Dictionary {
	t.Helper()
	files, err := dataset.Unpack([]dataset.File{{Name: "subset", Path: testbed.Shared(t, "data/meddra/open-subset")}}, t.TempDir())
	check(t, err)
	d, err := read(t.Context(), files, nil)
	check(t, err)
	return d
}

func rowsOf(t *testing.T, path string) [][]string {
	t.Helper()
	table, err := dataset.Open(t.Context(), dataset.File{Name: path, Path: path}, dataset.Options{})
	check(t, err)
	defer table.Close()
	var rows [][]string
	for row, err := table.Next(); err == nil; row, err = table.Next() {
		rows = append(rows, slices.Clone(row))
	}
	if len(rows) == 0 {
		t.Fatal("no rows in", path)
	}
	return rows
}

func TestTheTrapsHold(t *testing.T) {
	e := newEngine(t, openSubset(t))
	pt := func(code string) terminology.ID { return e.Dictionary.At(e.Dictionary.Find(code), levelPT) }
	for _, row := range rowsOf(t, testbed.Shared(t, "data/cases/meddra.csv")) {
		verbatim, expect, gold := row[0], row[1], strings.Split(row[2], "|")
		p := predict(t, e, verbatim)[0]
		if expect != "first" && p.Accepted(System.Threshold) != (expect == "auto") {
			t.Errorf("%q: want %s, got %+v", verbatim, expect, p)
		}
		if expect != "defer" && !slices.ContainsFunc(gold, func(code string) bool { return pt(code) == pt(p.Suggestion()) }) {
			t.Errorf("%q: %s leads, want %s", verbatim, p.Suggestion(), gold)
		}
	}
}

func TestEveryCurrentNameRanksFirstOrTies(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *terminology.Dictionary{
		"sample": func(t *testing.T) *terminology.Dictionary { return sampleDictionary(t) }, "open subset": openSubset,
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t)
			e := newEngine(t, d)
			for _, c := range d.Concepts {
				if !c.Codable {
					continue
				}
				first := d.Find(predict(t, e, c.Name)[0].Suggestion())
				if first == terminology.None || !strings.EqualFold(d.Concepts[first].Name, c.Name) {
					t.Errorf("%q gave %+v", c.Name, predict(t, e, c.Name)[0].Candidates[:1])
				}
			}
		})
	}
}

func TestATermIsCodedTheSameAloneAndAmongThousands(t *testing.T) {
	d := sampleDictionary(t)
	verbatims := mixedVerbatims(d, 5000)
	together, fresh := predict(t, newEngine(t, d), verbatims...), newEngine(t, d)
	for i := len(verbatims) - 1; i >= 0; i -= 25 {
		if diff := cmp.Diff(together[i], predict(t, fresh, verbatims[i])[0]); diff != "" {
			t.Fatalf("%q: %s", verbatims[i], diff)
		}
	}
}

func TestTheSampleHasSecondaryPathsAndNeverOffersANonCurrentLLT(t *testing.T) {
	d := sampleDictionary(t)
	e, secondary, retired := newEngine(t, d), 0, 0
	for _, c := range d.Concepts {
		if c.Level == levelPT && len(c.Facts) > 0 {
			if secondary++; strings.HasPrefix(c.Facts[0].Value, " ›") {
				t.Errorf("%s names an HLT that the outline lacks", c.Name)
			}
		}
		if c.Level == levelLLT && !c.Codable {
			retired++
			for _, candidate := range predict(t, e, c.Name)[0].Candidates {
				if !d.Concepts[d.Find(candidate.Code)].Codable {
					t.Errorf("%s is offered", candidate.Code)
				}
			}
		}
	}
	if secondary < 10 || retired < 10 {
		t.Errorf("%d secondary paths and %d non-current LLTs", secondary, retired)
	}
}

func TestTheSampleStudyLeavesAShortQueue(t *testing.T) {
	e, deferred := newEngine(t, sampleDictionary(t)), map[string]bool{}
	for _, row := range rowsOf(t, "../../study/samples/ae.csv") {
		if verbatim := row[3]; verbatim != "" && !predict(t, e, verbatim)[0].Accepted(System.Threshold) {
			deferred[verbatim] = true
		}
	}
	if len(deferred) < 20 || len(deferred) > 32 {
		t.Errorf("%d terms are deferred: %v", len(deferred), deferred)
	}
}

// mixedVerbatims makes names with a qualifier, a dropped letter or a second condition.
func mixedVerbatims(d *terminology.Dictionary, n int) []string {
	random := rand.New(rand.NewPCG(1, 1))
	name := func() string { return d.Concepts[random.IntN(len(d.Concepts))].Name }
	verbatims := make([]string, n)
	for i := range verbatims {
		text := name()
		verbatims[i] = []string{text, "mild " + text, text[:1] + text[2:], text + " and " + name()}[i%4]
	}
	return verbatims
}

// BenchmarkCoding runs the lexical pipeline on a dictionary of MedDRA's real size.
func BenchmarkCoding(b *testing.B) {
	seed := sampleDictionary(b)
	var r release
	for i := range 85_000 {
		site, finding := seed.Concepts[i%len(seed.Concepts)], seed.Concepts[i/len(seed.Concepts)*5%len(seed.Concepts)]
		term := named{strconv.Itoa(i), fmt.Sprint(strings.Fields(site.Name)[0], " ", finding.Name)}
		if i%3 == 0 {
			r.paths = append(r.paths, path{terms: [4]named{{"s", "s"}, {"g", "g"}, {"h", "h"}, term}, primary: true})
		}
		r.llts = append(r.llts, llt{named: term, pt: strconv.Itoa(i - i%3), current: true})
	}
	d, err := r.dictionary()
	check(b, err)
	e, verbatims := newEngine(b, d), mixedVerbatims(d, 1000)
	for i := 0; b.Loop(); i++ {
		predict(b, e, verbatims[i%len(verbatims)])
	}
}
