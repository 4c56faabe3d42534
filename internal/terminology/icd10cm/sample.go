package icd10cm

import (
	_ "embed"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/cms"
	"rubric/internal/words"
)

//go:embed sample.txt
var sampleList string

// sample builds a release from sample.txt, whose first lines give its layout.
func sample() (*terminology.Dictionary, error) {
	var r release
	var items []tabularItem
	for _, line := range words.Lines(sampleList) {
		fields := strings.Split(line, " | ")
		code, title, _ := strings.Cut(fields[0], " ")
		bare := strings.ReplaceAll(code, ".", "")
		if n := len(r.order); n > 0 && strings.HasPrefix(bare, r.order[n-1].Code) {
			r.order[n-1].Billable = false
		}
		r.order = append(r.order, cms.Line{Code: bare, Billable: true, Title: title})
		item := tabularItem{Name: code}
		notes := map[string]*[]string{Excludes1: &item.Excludes1, CodeFirst: &item.CodeFirst, UseAdditional: &item.UseAdditional}
		for _, field := range fields[1:] {
			if label, note, ok := strings.Cut(field, ": "); ok {
				*notes[label] = append(*notes[label], note)
			} else {
				place(&r.index.Diseases, strings.Split(field, " > ")).Code = code
			}
		}
		items = append(items, item)
	}
	r.tabular.Chapters = []tabularItem{{Sections: []tabularItem{{Codes: []tabularItem{{Codes: items}}}}}}
	return r.dictionary()
}

// place returns the term at the end of a path, adding those that are missing.
func place(terms *[]*Term, path []string) *Term {
	title, modifiers, bracketed := strings.Cut(path[0], " (")
	at := slices.IndexFunc(*terms, func(t *Term) bool { return t.Title == title })
	if at < 0 {
		at, *terms = len(*terms), append(*terms, &Term{Title: title})
	}
	t := (*terms)[at]
	if bracketed {
		t.Modifiers = "(" + modifiers
	}
	if len(path) == 1 {
		return t
	}
	return place(&t.Terms, path[1:])
}
