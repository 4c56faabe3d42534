package icd10cm

import (
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

// The labels of the facts that the tabular list gives a concept.
const (
	Excludes1        = terminology.Excludes1
	Excludes2        = "Excludes2" // not included here
	CodeFirst        = terminology.CodeFirst
	UseAdditional    = terminology.UseAdditional
	CodeAlso         = "Code also"
	Note             = "Note"
	SeventhCharacter = "7th character" // "A: initial encounter"
)

type tabular struct {
	Version  string        `xml:"version"`
	Chapters []tabularItem `xml:"chapter"`
}

// tabularItem is a chapter, a section or a code.
type tabularItem struct {
	Name          string   `xml:"name"`
	Inclusions    []string `xml:"inclusionTerm>note"`
	Includes      []string `xml:"includes>note"`
	Excludes1     []string `xml:"excludes1>note"`
	Excludes2     []string `xml:"excludes2>note"`
	CodeFirst     []string `xml:"codeFirst>note"`
	UseAdditional []string `xml:"useAdditionalCode>note"`
	CodeAlso      []string `xml:"codeAlso>note"`
	Notes         []string `xml:"notes>note"`
	Sevenths      []struct {
		Character string `xml:"char,attr"`
		Meaning   string `xml:",chardata"`
	} `xml:"sevenChrDef>extension"`
	Sections []tabularItem `xml:"section"`
	Codes    []tabularItem `xml:"diag"`
}

// annotate passes over the codes that the order file lacks. Sections are not
// concepts, so their notes go to each of their categories.
func (t tabular) annotate(concepts []terminology.Concept, ids map[string]terminology.ID) {
	var visit func(item tabularItem, inherited []terminology.Fact) terminology.ID
	visit = func(item tabularItem, inherited []terminology.Fact) terminology.ID {
		for _, child := range item.Codes {
			visit(child, nil)
		}
		id, ok := ids[strings.ReplaceAll(strings.TrimSpace(item.Name), ".", "")]
		if !ok {
			return terminology.None
		}
		concepts[id].Facts = append(item.facts(), inherited...)
		for _, name := range append(item.Inclusions, item.Includes...) {
			concepts[id].Names = append(concepts[id].Names, words.Squeeze(name))
		}
		return id
	}
	for _, chapter := range t.Chapters {
		for _, section := range chapter.Sections {
			for _, category := range section.Codes {
				if id := visit(category, section.facts()); id != terminology.None {
					concepts[concepts[id].Parent].Facts = chapter.facts()
				}
			}
		}
	}
}

func (item tabularItem) facts() []terminology.Fact {
	var facts []terminology.Fact
	add := func(label string, notes ...string) {
		for _, note := range notes {
			facts = append(facts, terminology.Fact{Label: label, Value: words.Squeeze(note)})
		}
	}
	add(Excludes1, item.Excludes1...)
	add(Excludes2, item.Excludes2...)
	add(CodeFirst, item.CodeFirst...)
	add(UseAdditional, item.UseAdditional...)
	add(CodeAlso, item.CodeAlso...)
	add(Note, item.Notes...)
	for _, s := range item.Sevenths {
		add(SeventhCharacter, s.Character+": "+s.Meaning)
	}
	return facts
}
