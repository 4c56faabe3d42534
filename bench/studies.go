package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// The size of the job in the ALIGN paper.
const (
	studies      = 22
	usualRecords = 500_000
)

// pool is generated studies on disk.
type pool struct {
	folder string
	names  []string
}

// domain is one of the two files that each generated study has.
type domain struct {
	name       string
	dictionary *dictionary
	columns    []string
}

func (b *bench) domains() []domain {
	return []domain{
		{"cm", b.atc(), []string{"STUDYID", "USUBJID", "CMSEQ", "CMTRT", "CMROUTE", "CMSTDTC", "CMENDTC", "EPOCH"}},
		{"ae", b.meddra(), []string{"STUDYID", "USUBJID", "AESEQ", "AETERM", "AEACNOTH", "AESTDTC", "AEENDTC", "EPOCH"}},
	}
}

// writeStudies makes n studies that share their verbatims as trials do: every
// term is used once, and the other records follow Zipf's law.
func (b *bench) writeStudies(label string, domains []domain, n, records, distinct int) pool {
	p := pool{folder: filepath.Join(b.work, label)}
	for i := range n {
		p.names = append(p.names, fmt.Sprintf("%s-%d-%02d", label, time.Now().Unix(), i+1))
		check(os.MkdirAll(filepath.Join(p.folder, p.names[i]), 0o700))
	}
	for _, d := range domains {
		random := b.random(uint64(records + distinct))
		made := terms(random, d.dictionary.names, d.dictionary.style, distinct/len(domains))
		zipf := rand.NewZipf(random, 1.3, 4, uint64(len(made)-1))
		for i, name := range p.names {
			b.writeCSV(filepath.Join(label, name, d.name+".csv"), d.columns, records/n/len(domains), func(row int) []string {
				t := made[zipf.Uint64()]
				if own := row*n + i; own < len(made) {
					t = made[own]
				}
				day := time.Date(2020, 1, 1+random.IntN(900), 0, 0, 0, 0, time.UTC)
				return []string{
					name, fmt.Sprintf("%s-%06d", name, row/10), strconv.Itoa(row%10 + 1), t.verbatim, t.route,
					day.Format(time.DateOnly), day.AddDate(0, 0, random.IntN(60)).Format(time.DateOnly), "TREATMENT",
				}
			})
		}
	}
	return p
}

// harmonise delivers and codes a pool, then exports it as one dataset for each domain.
func (b *bench) harmonise(p pool) (in, out cost) {
	target := filepath.Join(b.work, "pooled")
	defer os.RemoveAll(p.folder)
	defer os.RemoveAll(target)
	return b.rubric("deliver", p.folder), b.rubric(append([]string{"export", "--out", target}, p.names...)...)
}

func describe(in, out cost) string {
	return fmt.Sprintf("%.0f s: %.0f s and %d MB to import and code, %.0f s and %d MB to export",
		(in.time + out.time).Seconds(), in.time.Seconds(), in.memory, out.time.Seconds(), out.memory)
}

// wholeJob times the paper's job, and then one with ten times the records and the terms.
func wholeJob(b *bench) {
	domains := b.domains()
	for _, d := range domains {
		b.load(d.dictionary)
	}
	var usual time.Duration
	for _, times := range []int{1, 10}[:b.sizes] {
		in, out := b.harmonise(b.writeStudies("trial", domains, studies, times*usualRecords, times*usualTerms))
		work := fmt.Sprintf("%d studies, %s records, %s distinct terms, from import to pooled export",
			studies, humanize.Comma(int64(times*usualRecords)), humanize.Comma(int64(times*usualTerms)))
		if times == 1 {
			usual = in.time + out.time
			b.report(work, "under 90 s", "%s", describe(in, out))
		} else {
			b.report(work, "12× the time, flat memory", "%s: **%.1f×**", describe(in, out), float64(in.time+out.time)/float64(usual))
		}
	}
}
