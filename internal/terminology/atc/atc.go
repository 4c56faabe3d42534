// Package atc is the WHO's Anatomical Therapeutic Chemical classification: the
// readers of its index, and the rules that take a verbatim to its code.
package atc

import (
	_ "embed"

	"rubric/internal/terminology"
)

//go:embed weights.json
var weights []byte

//go:embed prior.json
var prior []byte

// The levels that a term may be coded to, as positions in System.Levels.
const (
	chemicalGroup  = 3
	substanceLevel = 4
)

// System is the ATC classification.
var System = &terminology.System{
	Kind:  "atc",
	Title: "ATC",
	Help: "The WHO ATC/DDD index (atcddd.fhi.no) as a table of codes and names, as BioPortal's CSV, as an OMOP CONCEPT table, " +
		"or as a workbook with columns for each level. The lists of combination products and of alterations may come with it.",
	Levels: []terminology.Level{
		{Name: "Anatomical group", Column: "atc1"},
		{Name: "Therapeutic group", Column: "atc2"},
		{Name: "Pharmacological group", Column: "atc3"},
		{Name: "Chemical group", Column: "atc4"},
		{Name: "Substance", Column: "atc5"},
	},
	CodingLevel:  substanceLevel,
	ScoringLevel: chemicalGroup,
	Threshold:    1,
	Domains:      []string{"CM"},
	Variables:    variables,
	Read:         read,
	Sample:       sample,
	Rules:        indexRules,
	Successors:   successors,
	Weights:      weights,
	Prior:        prior,
}
