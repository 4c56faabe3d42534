package study

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// sampleMark fills a column of every export that rests on a sample dictionary.
const sampleMark = "SAMPLE: coded to a sample dictionary, not for real use"

// codingColumns is the columns that an export adds to the delivered ones.
type codingColumns struct {
	version catalog.Version
	content *terminology.Dictionary
}

func (c codingColumns) columns() []dataset.Column {
	names := []string{"state", "code", "term", "suggestion", "confidence", "entropy"}
	for _, level := range c.version.System.Levels {
		names = append(names, level.Column+"_code", level.Column+"_name")
	}
	names = append(names, "decided_by", "decided_at", "dictionary", "dictionary_version")
	if c.version.Sample {
		names = append(names, "sample")
	}
	columns := make([]dataset.Column, len(names))
	for i, name := range names {
		columns[i].Name = "rubric_" + name
	}
	return columns
}

// cells returns a term's values for those columns. A split's are joined by |.
func (c codingColumns) cells(t store.DeliveredTermsRow) []string {
	// each returns the code and the name of every accepted concept, or of its ancestor at a level.
	each := func(level int) []string {
		var codes, names []string
		for _, code := range t.Codes {
			var concept terminology.Concept
			if id := c.content.Find(code); id != terminology.None && level < 0 {
				concept = c.content.Concepts[id]
			} else if id != terminology.None && c.content.Concepts[c.content.At(id, level)].Level == level {
				concept = c.content.Concepts[c.content.At(id, level)]
			}
			codes, names = append(codes, concept.Code), append(names, concept.Name)
		}
		return []string{strings.Join(codes, "|"), strings.Join(names, "|")}
	}
	cells := []string{t.State, strings.Join(t.Codes, "|"), each(-1)[1], t.Suggestion, "", ""}
	// A score says nothing about a code that a person chose instead.
	if t.Predicted && (t.DecidedBy == "" || slices.Equal(t.Codes, []string{t.Suggestion})) {
		cells[4], cells[5] = strconv.FormatFloat(t.Confidence, 'f', 4, 64), strconv.FormatFloat(t.Entropy, 'f', 4, 64)
	}
	for level := range c.version.System.Levels {
		cells = append(cells, each(level)...)
	}
	var by, at string
	if t.DecidedAt != nil {
		by = cmp.Or(t.DecidedBy, store.Machine)
	}
	if t.DecidedBy != "" {
		at = t.DecidedAt.UTC().Format(time.RFC3339)
	}
	cells = append(cells, by, at, c.version.Kind, c.version.Version)
	if c.version.Sample {
		cells = append(cells, sampleMark)
	}
	return cells
}
