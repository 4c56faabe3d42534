// Package notes codes clinical notes to ICD-10 as a coder does (Puts et al.,
// 2025): find a lead term, widen it to its evidence, look it up in the index,
// and finish the code in the tabular list. A review then takes one code at a
// time, and each answer reorders the rest (Gan et al., 2024).
//
// A Library holds what the dictionaries say, a Model what coded notes taught,
// and a Coder joins the two. The package knows no SQL and no HTTP.
package notes

import (
	"fmt"
	"slices"
	"strings"

	"rubric/internal/terminology"
)

// MaxBytes is the size of the longest note. Up to it, time grows in line with length.
const MaxBytes = 2 << 20

// likely is the probability from which a diagnosis or a lead term is put forward
// without being asked for. Procedures are missed more often, so less will do.
// For codes, each gave the best F1 in cross-validation, where the curve is flat.
const likely, likelyProcedure = 0.4, 0.3

// Span is a part of a note. Offsets count characters, and End is exclusive.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Overlaps reports whether two spans share a character.
func (s Span) Overlaps(other Span) bool { return s.Start < other.End && other.Start < s.End }

// Spans is a piece of evidence, which may be discontinuous.
type Spans []Span

// String writes spans as files hold them: "12 20;31 36".
func (spans Spans) String() string {
	parts := make([]string, len(spans))
	for i, s := range spans {
		parts[i] = fmt.Sprint(s.Start, " ", s.End)
	}
	return strings.Join(parts, ";")
}

// Text returns what spans cover, joined by spaces.
func (spans Spans) Text(note []rune) string {
	parts := make([]string, len(spans))
	for i, s := range spans {
		parts[i] = string(note[s.Start:s.End])
	}
	return strings.Join(parts, " ")
}

// Within reports whether every span is a part of a note of the given length.
func (spans Spans) Within(length int) bool {
	return !slices.ContainsFunc(spans, func(s Span) bool { return s.Start < 0 || s.Start >= s.End || s.End > length })
}

// Hull runs from the first start to the last end.
func (spans Spans) Hull() Span {
	if len(spans) == 0 {
		return Span{}
	}
	hull := spans[0]
	for _, s := range spans {
		hull = Span{min(hull.Start, s.Start), max(hull.End, s.End)}
	}
	return hull
}

// Overlaps reports whether any of the spans shares a character with s.
func (spans Spans) Overlaps(s Span) bool { return slices.ContainsFunc(spans, s.Overlaps) }

// Code is a code or its first characters. A diagnosis and a procedure may be spelt alike.
type Code struct {
	Kind  string `json:"kind"` // terminology.Diagnosis or terminology.Procedure
	Value string `json:"code"`
}

// LikelyAt reports whether a probability is enough to put the code forward without its being asked for.
func (c Code) LikelyAt(probability float64) bool { return probability >= c.bar() }

func (c Code) bar() float64 {
	if c.Kind == terminology.Procedure {
		return likelyProcedure
	}
	return likely
}

// Note is a clinical text with the name that its owner knows it by.
type Note struct {
	ID   string
	Text string
}

// Label is a code that a person gave a note. Its spans may be missing.
type Label struct {
	Code
	Spans Spans `json:"spans,omitempty"`
	Lead  Span  `json:"lead,omitzero"`
}

// Lesson is a note with all of its codes.
type Lesson struct {
	Note
	Labels []Label
}

// Mention is a place in a note that speaks for a code.
type Mention struct {
	Spans       Spans   `json:"spans"`
	Lead        Span    `json:"lead,omitzero"`
	Context     Context `json:"context,omitempty"`
	Path        string  `json:"path,omitempty"` // how the code was reached, in a coder's words
	Probability float64 `json:"p"`
}

// Proposal is a code that a note might have. One from the tail has no mention.
type Proposal struct {
	Code
	Probability float64   `json:"p"`
	Mentions    []Mention `json:"mentions,omitempty"` // best first
	Advised     bool      `json:"advised,omitempty"`  // a language model had a say
}

// Lead is a lead term.
type Lead struct {
	Span
	Kind string `json:"kind"`
}

// Reading is what was found in a note.
type Reading struct {
	Leads     []Lead     `json:"leads"`
	Proposals []Proposal `json:"proposals"` // best first
	English   bool       `json:"english"`
}

// Likely returns the proposals that are put forward without being asked for. Each has a mention.
func (r Reading) Likely() []Proposal {
	return slices.DeleteFunc(slices.Clone(r.Proposals), func(p Proposal) bool { return !p.LikelyAt(p.Probability) })
}
