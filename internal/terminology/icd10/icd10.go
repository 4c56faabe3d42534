// Package icd10 reads the WHO's ICD-10 from ClaML, in any language. It is a
// different dictionary from ICD-10-CM, and has no alphabetic index in that
// format, so titles and inclusion terms stand in for one.
package icd10

import (
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/condition"
	"rubric/internal/terminology/icd10cm"
)

// The levels of the hierarchy. Blocks may nest, as may the codes under a category.
const (
	LevelChapter = iota
	LevelBlock
	LevelCategory
	LevelCode
)

// System is WHO ICD-10.
var System = &terminology.System{
	Kind:  "icd10",
	Title: "WHO ICD-10",
	Help:  "From the WHO: the ClaML file, named like icd102019en.xml, or its zip. This is not ICD-10-CM.",
	Levels: []terminology.Level{
		{Name: "Chapter", Column: "chapter"}, {Name: "Block", Column: "block"},
		{Name: "Category", Column: "category"}, {Name: "Code", Column: "icd10"},
	},
	CodingLevel:  LevelCode,
	ScoringLevel: LevelCode,
	Threshold:    icd10cm.System.Threshold,
	Read:         read,
	Rules:        rules,
	InNotes:      terminology.Diagnosis,
	Book:         book,
	Weights:      condition.Weights,
	Prior:        condition.Prior,
}

func book(d *terminology.Dictionary) (*terminology.Book, error) {
	entries := terminology.TitleEntries(d, func(c terminology.Concept) bool { return c.Level >= LevelCategory })
	return &terminology.Book{Entries: entries, Complete: icd10cm.NewCompleter(d).Complete}, nil
}

// rules also lets a category's names lead to its unspecified code.
func rules(d, _ *terminology.Dictionary) (terminology.Rules, error) {
	entries, completer := condition.Entries(d), icd10cm.NewCompleter(d)
	for _, e := range terminology.TitleEntries(d, func(c terminology.Concept) bool { return c.Level >= LevelCategory && !c.Codable }) {
		if id := completer.Complete(e.Concept, e.Path[0]); id != terminology.None && strings.HasSuffix(d.Concepts[id].Code, "9") {
			entries = append(entries, condition.Entry{Text: e.Path[0], Concept: id, Indirect: true})
		}
	}
	return condition.NewRules(d, condition.Scheme{Entries: entries, CodingLevel: LevelCode}), nil
}
