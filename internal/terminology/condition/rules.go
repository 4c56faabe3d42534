// Package condition reads the verbatim of a disease, symptom or test result and
// judges a dictionary's names against it. It serves every system that codes
// conditions; what it knows of medical English is in the files under lists/.
//
// A text is reduced to a set of senses, so that "myalgia", "muscle aches" and
// "sore muscles" are all {muscle, pain}. A name is then judged by which senses
// of the verbatim it leaves out, and which it adds.
package condition

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Weights is the ranker for these rules. Its features hold for any list of
// names, so it also serves dictionaries that have no labelled set.
//
//go:embed weights.json
var Weights []byte

// Prior holds the weights that were set by judgement, from which fitting starts.
//
//go:embed prior.json
var Prior []byte

// Scheme is what a coding system tells the rules about its dictionary.
type Scheme struct {
	Entries     []Entry
	CodingLevel int
	// Detailed says that side and severity can change a code, as in ICD-10-CM.
	Detailed bool
	// Variants lists, for a concept that entries lead to, every concept that
	// shares its names, itself first.
	Variants map[terminology.ID][]Variant
	// Kinds maps a word to a more general phrase, under which it may be suggested.
	Kinds map[string]string
	// Traits describes a concept to the ranker, whatever name led to it. It may be nil.
	Traits func(terminology.ID) []terminology.Feature
}

// Entry is a name of a codable concept. A verbatim may leave out its words in
// brackets, and needs only one of two words that "or" joins.
type Entry struct {
	Text    string
	Concept terminology.ID
	// Kind tells the ranker where the name comes from. It is empty for an ordinary name.
	Kind string
	// Indirect says that the concept was inferred from the name, so a name that states it wins a tie.
	Indirect bool
	// Unlisted keeps the name out of BM25 and n-gram search. The rules still find it.
	Unlisted bool
	// Whole says that the name is found only when typed in full, and then means its concept and no variant.
	Whole bool
}

// The kinds of name that may suggest their concept but never decide.
const (
	Retired    = "retired"    // a non-current term
	Incomplete = "incomplete" // it leads to a group of codes, of which one was guessed
)

// Variant is one of several concepts that differ only in a detail, such as the side.
type Variant struct {
	Concept terminology.ID
	Words   string // that ask for it
	// Assumes is an objection that holds unless the verbatim has one of Words other than a side.
	Assumes string
}

// Entries lists the name and the other names of each codable concept, which
// is all that a plain dictionary needs for its Scheme.
func Entries(d *terminology.Dictionary) []Entry {
	var entries []Entry
	for i, c := range d.Concepts {
		if c.Codable {
			for _, text := range append([]string{c.Name}, c.Names...) {
				entries = append(entries, Entry{Text: text, Concept: terminology.ID(i)})
			}
		}
	}
	return entries
}

type rules struct {
	*lexicon
	dictionary *terminology.Dictionary
	detailed   bool
	traits     func(terminology.ID) []terminology.Feature
	listed     []terminology.Name

	names      []name
	byText     map[uint64][]int32 // names by the hash of their tokens
	byInitials map[string][]int32
	byUnit     [][]int32        // names by their concept at the coding level
	unit       []terminology.ID // each concept's ancestor at the coding level
	base       []terminology.ID // the concept whose names each concept shares
	titles     []int32          // the name that is each unit's own, or -1
	variants   map[terminology.ID][]variant
	postings   [][]posting // by sense
	burdens    []float32   // the cost of all of each name's substantive parts, if a verbatim had none of them
	scratch    sync.Pool
}

// NewRules prepares the rules for a dictionary of conditions.
func NewRules(d *terminology.Dictionary, scheme Scheme) terminology.Rules {
	r := &rules{lexicon: newLexicon(), dictionary: d, detailed: scheme.Detailed, traits: scheme.Traits}
	for _, word := range slices.Sorted(maps.Keys(scheme.Kinds)) {
		r.addRewording(word, scheme.Kinds[word], true)
	}
	r.index(scheme)
	return r
}

func (r *rules) Names() []terminology.Name { return r.listed }

func (r *rules) Tokens(text string) []string {
	tokens := words.Tokens(text)
	kept := make([]string, 0, len(tokens))
	for _, t := range tokens {
		if !r.joining[t] {
			kept = append(kept, singular(respell(t)))
		}
	}
	if len(kept) == 0 {
		return tokens
	}
	return kept
}

// Narrow keeps the verbatim alone: no context changes a condition's code.
func (r *rules) Narrow(t terminology.Term) terminology.Term {
	return terminology.Term{Verbatim: t.Verbatim}
}

// quoted joins words for a message.
func quoted(list []string) string { return `"` + strings.Join(list, " ") + `"` }
