package terminology

import (
	"context"

	"rubric/internal/dataset"
)

// System describes a coding system. Everything that differs between systems
// is reached through it, so no other package looks at a system's name.
type System struct {
	Kind  string // as typed on the command line
	Title string
	Help  string // which files to import and where they come from, for the import page

	Levels []Level // from the top down
	// CodingLevel is the level that confidence refers to by default.
	// Candidates that agree at this level do not count as disagreement.
	CodingLevel int
	// ScoringLevel is the level at which labelled sets are scored.
	ScoringLevel int
	// Threshold is the default entropy, in bits, under which a term may be auto-accepted.
	Threshold float64
	// Domains lists the SDTM domains that the system codes, such as CM.
	Domains []string
	// Variables lists the SDTM variables that an export fills. If nil, it is --DECOD alone.
	Variables []Variable
	// Sources lists the files of an open dictionary, for it to be fetched.
	Sources []Source

	// Supplements is the kind that this one adds names to, as medicine
	// registers do to ATC. Where that kind has no dictionary, this one stands in.
	Supplements string

	// Read builds a dictionary from a publisher's files. A supplement also
	// gets its previous version, or nil, and keeps what the files do not replace.
	// Bad input is a fault that names the file, the place and the cause.
	Read func(ctx context.Context, files []dataset.File, previous *Dictionary) (*Dictionary, error)
	// Sample builds the small dictionary that ships with Rubric. It may be nil.
	Sample func() (*Dictionary, error)
	// Rules prepares the system's rules for a dictionary. supplement may be nil.
	Rules func(d, supplement *Dictionary) (Rules, error)
	// Successors returns the concepts of d that its publisher says have replaced
	// a code that d no longer has. It may be nil.
	Successors func(d *Dictionary, code string) []ID
	// Meaning returns the text to embed for a concept, or "" to leave it out
	// of dense search. If nil, each codable concept's name is embedded.
	Meaning func(d *Dictionary, id ID) string
	// InNotes is what the system codes in a clinical note, Diagnosis or Procedure, or "" for nothing.
	InNotes string
	// Book prepares a dictionary for coding notes. It is set where InNotes is.
	Book func(d *Dictionary) (*Book, error)
	// Weights is the shipped ranker, as written by `rubric fit`.
	Weights []byte
	// Prior is the ranker that fitting starts from and is pulled towards. Its
	// weights are set by reasoning, never fitted to a labelled set.
	Prior []byte
}

// Source is a file that a publisher offers to anyone.
type Source struct {
	Name string // to save it under, and to ask a mirror for
	URL  string
}

// Level is one tier of a hierarchy.
type Level struct {
	Name   string // for people: "PT"
	Column string // in export column names: "pt"
}

// MeaningOf returns the text that dense search knows a concept by, or "".
func (s *System) MeaningOf(d *Dictionary, id ID) string {
	if s.Meaning != nil {
		return s.Meaning(d, id)
	}
	if d.Concepts[id].Codable {
		return d.Concepts[id].Name
	}
	return ""
}
