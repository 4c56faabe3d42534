package atc

import "rubric/internal/terminology"

// variables is SDTM's for CM. The levels have no standard variables, so they take sdtm.oak's names.
// A substance often has several codes, which the sponsor's classes tell apart.
var variables = []terminology.Variable{
	{Suffix: "DECOD", Label: "Standardized Medication Name", Level: substanceLevel, Required: true, Given: true},
	{
		Suffix: "CLAS", Label: "Medication Class", Level: chemicalGroup, Narrows: true,
		After: []string{"CAT", "SCAT", "PRESP", "OCCUR", "STAT", "REASND", "INDC"},
	},
	{Suffix: "CLASCD", Label: "Medication Class Code", Level: chemicalGroup, Code: true, Given: true, Narrows: true},
	{Suffix: "ATC1", Label: "ATC Level 1 Text", Level: 0},
	{Suffix: "ATC1CD", Label: "ATC Level 1 Code", Level: 0, Code: true},
	{Suffix: "ATC2", Label: "ATC Level 2 Text", Level: 1},
	{Suffix: "ATC2CD", Label: "ATC Level 2 Code", Level: 1, Code: true},
	{Suffix: "ATC3", Label: "ATC Level 3 Text", Level: 2},
	{Suffix: "ATC3CD", Label: "ATC Level 3 Code", Level: 2, Code: true},
	{Suffix: "ATC4", Label: "ATC Level 4 Text", Level: chemicalGroup},
	{Suffix: "ATC4CD", Label: "ATC Level 4 Code", Level: chemicalGroup, Code: true, Given: true, Narrows: true},
	{Suffix: "ATC5", Label: "ATC Level 5 Text", Level: substanceLevel},
	{Suffix: "ATC5CD", Label: "ATC Level 5 Code", Level: substanceLevel, Code: true, Given: true},
}
