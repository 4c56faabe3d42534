package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"time"
)

const (
	manyRows  = 1_000_000
	fewTerms  = 2_000
	rowsLimit = "under 300 MB"
)

var rowsHeader = []string{"STUDYID", "DOMAIN", "USUBJID", "CMSEQ", "CMTRT", "CMINDC", "CMDOSE", "CMDOSU", "CMDOSFRQ", "CMROUTE", "CMSTDTC", "CMSTDY"}

// manyRecords times a large file on its way in, again a week later, and out in each format.
// It has few distinct terms, so that coding them is a small part of the import.
func manyRecords(b *bench) {
	d := b.atc()
	b.load(d)
	made, name := terms(b.random(1), d.names, d.style, fewTerms), "rows "+time.Now().String()
	write := func(edited int) string {
		random := b.random(7)
		return b.writeCSV("cm.csv", rowsHeader, manyRows, func(i int) []string {
			day := random.IntN(700)
			if i < edited {
				day++
			}
			return []string{
				"BENCH01", "CM", fmt.Sprintf("01-%03d-%05d", i/5000, i/10), strconv.Itoa(i%10 + 1), pick(random, made).verbatim, "", "10", "mg", "QD", "ORAL",
				time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), strconv.Itoa(day),
			}
		})
	}
	show := func(work, target string, c cost) {
		b.report(work, target+rowsLimit, "%.1f s, %d MB", c.time.Seconds(), c.memory)
	}
	show("Import and code a million rows of 12 columns", "under 20 s, ", b.rubric("deliver", write(0), "--study", name))
	show("Compare and apply its next delivery", "", b.rubric("deliver", write(1000), "--study", name))
	for _, format := range []string{"csv", "xpt", "json", "parquet", "xlsx"} {
		show("Export a million rows with their codes as "+format, "under 10 s, ", b.rubric("export", name, "--out", filepath.Join(b.work, "pooled."+format)))
	}
}
