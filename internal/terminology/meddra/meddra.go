// Package meddra reads a MedDRA release and codes adverse events and medical
// history to its current LLTs, following ICH's Term Selection: Points to Consider.
package meddra

import (
	"rubric/internal/terminology"
	"rubric/internal/terminology/condition"
)

// The levels of the hierarchy.
const (
	levelSOC = iota
	levelHLGT
	levelHLT
	levelPT
	levelLLT
)

// System is MedDRA.
var System = &terminology.System{
	Kind:  "meddra",
	Title: "MedDRA",
	Help: "Your licensed MedDRA release from the MSSO or JMO: the MedAscii folder, or a zip of it without a password. " +
		"Rubric reads llt.asc, mdhier.asc and meddra_release.asc.",
	Levels: []terminology.Level{
		{Name: "SOC", Column: "soc"}, {Name: "HLGT", Column: "hlgt"}, {Name: "HLT", Column: "hlt"},
		{Name: "PT", Column: "pt"}, {Name: "LLT", Column: "llt"},
	},
	CodingLevel:  levelPT,
	ScoringLevel: levelPT,
	Threshold:    0.5,
	Domains:      []string{"AE", "MH"},
	Variables:    variables,
	Read:         read,
	Sample:       sample,
	Rules:        rules,
	Weights:      condition.Weights,
	Prior:        condition.Prior,
}

func rules(d, _ *terminology.Dictionary) (terminology.Rules, error) {
	var entries []condition.Entry
	for i, c := range d.Concepts {
		if c.Level != levelLLT {
			continue
		}
		entry := condition.Entry{Text: c.Name, Concept: terminology.ID(i)}
		if !c.Codable {
			// Many LLTs are non-current for being vague or ambiguous, so their
			// wording may point to the PT but must not decide.
			entry.Concept, entry.Kind, entry.Indirect = ownLLT(d, c.Parent), condition.Retired, true
		}
		if entry.Concept != terminology.None {
			entries = append(entries, entry)
		}
	}
	return condition.NewRules(d, condition.Scheme{Entries: entries, CodingLevel: levelPT}), nil
}

// ownLLT returns the current LLT that shares a PT's code, or None.
func ownLLT(d *terminology.Dictionary, pt terminology.ID) terminology.ID {
	if id := d.Find(d.Concepts[pt].Code); d.Concepts[id].Codable && d.Concepts[id].Parent == pt {
		return id
	}
	return terminology.None
}
