// Package whodrug reads WHODrug Global in the B3 format, and codes a medicine
// to a drug name and then, by its route and indication, to one of that drug's ATC classes.
//
// A drug is listed under each of its classes, so a code is the drug code and
// the class together: 00002701001-N02BA.
package whodrug

import (
	_ "embed"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/atc"
)

// The levels under ATC's first four.
const (
	levelClass = iota + 3
	levelPreferred
	levelDrug
)

// weights is set by reasoning, as no labelled set is coded to WHODrug.
//
//go:embed weights.json
var weights []byte

// System is WHODrug Global B3.
var System = &terminology.System{
	Kind:  "whodrug",
	Title: "WHODrug",
	Help:  "Your licensed WHODrug Global B3 text files from the Uppsala Monitoring Centre, as a folder or zip. Rubric reads DD.txt, DDA.txt, INA.txt and version.txt.",
	Levels: []terminology.Level{
		{Name: "ATC level 1", Column: "atc1"}, {Name: "ATC level 2", Column: "atc2"}, {Name: "ATC level 3", Column: "atc3"}, {Name: "ATC level 4", Column: "atc4"},
		{Name: "Preferred name", Column: "preferred"}, {Name: "Drug", Column: "drug"},
	},
	CodingLevel:  levelPreferred,
	ScoringLevel: levelPreferred,
	Threshold:    0.5,
	Domains:      []string{"CM"},
	Variables:    variables(),
	Read:         read,
	Rules:        newRules,
	// A trade name has no meaning for vectors to find, and there are half a million.
	Meaning: func(*terminology.Dictionary, terminology.ID) string { return "" },
	Weights: weights,
	Prior:   weights,
}

// variables is ATC's without level 5. The class is the lowest that WHODrug gives, which may be above level 4.
func variables() (all []terminology.Variable) {
	for _, v := range atc.System.Variables {
		switch {
		case v.Required:
			v.Level = levelPreferred
		case v.Level > levelClass:
			continue
		default:
			v.Given, v.Required = false, strings.HasPrefix(v.Suffix, "CLAS")
		}
		all = append(all, v)
	}
	return all
}
