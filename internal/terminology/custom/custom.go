// Package custom makes a dictionary of any table of codes and names, and codes
// to it by the rules for conditions.
package custom

import (
	"rubric/internal/terminology"
	"rubric/internal/terminology/condition"
)

// The levels. A table may be of any depth, so they tell only the top and the bottom from the rest.
const (
	levelTop = iota
	levelGroup
	levelEntry
)

// System is a team's own dictionary.
var System = &terminology.System{
	Kind:  "custom",
	Title: "Custom",
	Help: "Any table with the columns code and name. A parent column gives each entry's parent code, " +
		"and a synonyms column its other names, separated by | or ;. Each import is a version of the one custom dictionary.",
	Levels:       []terminology.Level{{Name: "Top group", Column: "top"}, {Name: "Group", Column: "group"}, {Name: "Entry", Column: "entry"}},
	CodingLevel:  levelEntry,
	ScoringLevel: levelEntry,
	Threshold:    0.5,
	Read:         read,
	Rules:        rules,
	Weights:      condition.Weights,
	Prior:        condition.Prior,
}

// rules lets side and severity count, as nothing says that the table ignores them.
func rules(d, _ *terminology.Dictionary) (terminology.Rules, error) {
	return condition.NewRules(d, condition.Scheme{Entries: condition.Entries(d), CodingLevel: levelEntry, Detailed: true}), nil
}
