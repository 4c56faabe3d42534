package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"rubric/internal/embed"
	"rubric/internal/install"
)

// usualTerms is the number of distinct terms in a pool of trials.
const usualTerms = 20_000

func codeICD(b *bench)    { b.compare(b.icd()) }
func codeMedDRA(b *bench) { b.compare(b.meddra()) }
func codeATC(b *bench)    { b.compare(b.atc()) }

// compare times loading a dictionary and coding terms to it, then the peer on the same.
func (b *bench) compare(d *dictionary) {
	made := terms(b.random(1), d.names, d.style, usualTerms)
	file := b.writeTerms("terms.csv", made)
	loading := b.load(d)
	coding, best := b.code(d, file)
	load := fmt.Sprintf("%.0f s", loading.time.Seconds())
	code := fmt.Sprintf("%.0f terms/s, %d MB, top-1 %.1f%%", usualTerms/coding.time.Seconds(), coding.memory, topOne(made, best))
	if b.python != "" {
		p := b.peer(d, file)
		load += fmt.Sprintf("; peer %.0f s: **%.1f×**", p.Index, p.Index/loading.time.Seconds())
		code += fmt.Sprintf("; peer %.0f terms/s, top-1 %.1f%%: **%.1f×**", usualTerms/p.Search, topOne(made, p.Best), p.Search/coding.time.Seconds())
	}
	b.report(fmt.Sprintf("Load %s, %s names", d.title, humanize.Comma(int64(len(d.names)))), "2× the peer", "%s", load)
	b.report(fmt.Sprintf("Code %s terms to %s", humanize.Comma(usualTerms), d.title), "2× the peer", "%s", code)
}

// code runs `rubric code` on a new study, and returns its best code for each row.
func (b *bench) code(d *dictionary, file string) (c cost, best []string) {
	out := filepath.Join(b.work, "coded.csv")
	c = b.rubric("code", file, "--dict", d.system.Kind, "--out", out, "--study", time.Now().String())
	f := must(os.Open(out))
	defer f.Close()
	rows := must(csv.NewReader(f).ReadAll())
	column := slices.Index(rows[0], "rubric_suggestion")
	for _, row := range rows[1:] {
		best = append(best, d.scored(d.content.Find(row[column])))
	}
	return c, best
}

// topOne is the percentage of the terms with a right code that got one.
func topOne(made []term, best []string) float64 {
	right, all := 0.0, 0.0
	for i, t := range made {
		if len(t.gold) > 0 {
			all++
		}
		if slices.Contains(t.gold, best[i]) {
			right++
		}
	}
	return 100 * right / all
}

// peerResult is what peer.py prints. Times are in seconds.
type peerResult struct {
	Index, Search float64
	Best          []string
}

func (b *bench) peer(d *dictionary, terms string) (result peerResult) {
	names := b.writeCSV("names.csv", []string{"name", "code"}, len(d.names), func(i int) []string { return []string{d.names[i].text, d.names[i].code} })
	cmd := exec.CommandContext(b.ctx, b.python, "bench/peer.py", filepath.Join(must(install.CacheDir()), "models", embed.Default), names, terms)
	cmd.Stderr = os.Stderr
	check(json.Unmarshal(must(cmd.Output()), &result))
	return result
}
