package meddra

import "rubric/internal/terminology"

// variables is SDTM's for AE, which MH shares. The SOC for analysis is the primary one.
var variables = []terminology.Variable{
	{Suffix: "LLT", Label: "Lowest Level Term", Level: levelLLT, Given: true},
	{Suffix: "LLTCD", Label: "Lowest Level Term Code", Level: levelLLT, Code: true, Numeric: true, Given: true},
	{Suffix: "DECOD", Label: "Dictionary-Derived Term", Level: levelPT, Given: true},
	{Suffix: "PTCD", Label: "Preferred Term Code", Level: levelPT, Code: true, Numeric: true, Given: true},
	{Suffix: "HLT", Label: "High Level Term", Level: levelHLT},
	{Suffix: "HLTCD", Label: "High Level Term Code", Level: levelHLT, Code: true, Numeric: true},
	{Suffix: "HLGT", Label: "High Level Group Term", Level: levelHLGT},
	{Suffix: "HLGTCD", Label: "High Level Group Term Code", Level: levelHLGT, Code: true, Numeric: true},
	{Suffix: "BODSYS", Label: "Body System or Organ Class", Level: levelSOC, After: []string{"CAT", "SCAT", "PRESP"}},
	{Suffix: "BDSYCD", Label: "Body System or Organ Class Code", Level: levelSOC, Code: true, Numeric: true},
	{Suffix: "SOC", Label: "Primary System Organ Class", Level: levelSOC},
	{Suffix: "SOCCD", Label: "Primary System Organ Class Code", Level: levelSOC, Code: true, Numeric: true},
}
