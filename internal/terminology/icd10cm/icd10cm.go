// Package icd10cm reads ICD-10-CM as the CDC and CMS publish it, and codes short
// phrases to it by title, inclusion term and path through the alphabetic index.
package icd10cm

import (
	_ "embed"

	"rubric/internal/terminology"
	"rubric/internal/terminology/condition"
)

// The levels of the hierarchy. Everything under a category is at the last.
const (
	LevelChapter = iota
	LevelCategory
	LevelCode
)

//go:embed weights.json
var weights []byte

// System is ICD-10-CM.
var System = &terminology.System{
	Kind:  "icd10cm",
	Title: "ICD-10-CM",
	Help: "From the CDC or CMS: the order file (in the zip of code descriptions) and, for much better coding, " +
		"the XML of the index and the tabular list. Import the zips together, as they are. Their years may differ.",
	Levels: []terminology.Level{
		{Name: "Chapter", Column: "chapter"}, {Name: "Category", Column: "category"}, {Name: "Code", Column: "icd10cm"},
	},
	CodingLevel:  LevelCode,
	ScoringLevel: LevelCode,
	Threshold:    0.5,
	Sources: []terminology.Source{
		{Name: "icd10cm-2027-order.zip", URL: "https://www.cms.gov/files/zip/2027-code-descriptions-tabular-order.zip"},
		{Name: "icd10cm-2027-tables.zip", URL: "https://www.cms.gov/files/zip/2027-code-tables-tabular-index.zip"},
	},
	Read:    read,
	Sample:  sample,
	InNotes: terminology.Diagnosis,
	Book:    book,
	Rules:   rules,
	Meaning: meaning,
	Weights: weights,
	Prior:   condition.Prior,
}
