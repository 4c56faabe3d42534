package meddra

import (
	_ "embed"
	"strconv"
	"strings"

	"rubric/internal/terminology"
)

//go:embed sample.txt
var sampleOutline string

// firstSampleCode is outside MedDRA's range, so a sample code never passes for a real one.
const firstSampleCode = 90000001

func sample() (*terminology.Dictionary, error) {
	r := release{version: "sample"}
	next := firstSampleCode
	coin := func(name string) named {
		next++
		return named{strconv.Itoa(next - 1), name}
	}
	type link struct {
		pt  named
		hlt string
	}
	var links []link
	var at [levelPT + 1]named
	groups := map[string][levelPT + 1]named{}
	for line := range strings.Lines(sampleOutline) {
		if line[0] == '#' {
			continue
		}
		level := len(line) - len(strings.TrimLeft(line, " "))
		names := strings.Split(strings.TrimSpace(line), " | ")
		at[level] = coin(names[0])
		if level < levelPT {
			groups[names[0]] = at
			continue
		}
		pt := at[levelPT]
		r.paths = append(r.paths, path{terms: at, primary: true})
		r.llts = append(r.llts, llt{named: pt, pt: pt.code, current: true})
		for _, name := range names[1:] {
			if hlt, ok := strings.CutPrefix(name, "@"); ok {
				links = append(links, link{pt, hlt})
				continue
			}
			name, retired := strings.CutPrefix(name, "~")
			r.llts = append(r.llts, llt{named: coin(name), pt: pt.code, current: !retired})
		}
	}
	for _, l := range links {
		terms := groups[l.hlt]
		terms[levelPT] = l.pt
		r.paths = append(r.paths, path{terms: terms})
	}
	return r.dictionary()
}
