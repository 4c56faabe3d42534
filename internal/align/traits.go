package align

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/learn"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// nameOf returns a query's words as the verbatim spelt them. Were the rules'
// corrections kept, a lesson about an unknown drug would land on its look-alike.
func nameOf(verbatim, query string) string {
	written, name := words.Tokens(verbatim), words.Tokens(query)
	if len(name) == 0 {
		return strings.Join(written, " ")
	}
	for i, word := range name {
		if len(word) < 4 || slices.Contains(written, word) {
			continue
		}
		// A correction is near in spelling. An expansion or a synonym is not, and stays.
		least := len(word) + 1
		for _, w := range written {
			limit := 2
			if w[0] == word[0] {
				limit = max(limit, len(word)/2)
			}
			if edits := words.Edits(w, word, limit); edits <= limit && edits < least && !slices.Contains(name, w) {
				name[i], least = w, edits
			}
		}
	}
	return strings.Join(name, " ")
}

// Traits reads a term for a lesson. It uses the rules alone, so that neither
// the ranker nor a model can change it.
func (e *Engine) Traits(term terminology.Term) learn.Traits {
	term = readable(term)
	return e.traits(term, e.Rules.Read(term))
}

func (e *Engine) traits(term terminology.Term, reading terminology.Reading) learn.Traits {
	plan := reading.Plan()
	t := learn.Traits{Name: nameOf(term.Verbatim, plan.Query), Setting: plan.Setting}
	if t.Setting == "" {
		t.Setting = learn.Wording(strings.Join(contextOf(term), "|"))
	}
	t.Setting += strings.Map(keepSign, strings.TrimRight(term.Verbatim, " -"))
	if strings.HasSuffix(strings.TrimSpace(term.Verbatim), "-") {
		t.Setting += "-"
	}
	t.Numbers = strings.ReplaceAll(strings.Join(quantity.FindAllString(words.Fold(term.Verbatim+" "+term.Dose), -1), "|"), " ", "")

	var leader []terminology.Evidence
	if len(plan.Proposals) > 0 {
		leader = append(leader, terminology.Evidence{Concept: plan.Proposals[0], Proposed: true})
		t.Leader = e.Dictionary.Concepts[e.Dictionary.At(plan.Proposals[0], e.System.CodingLevel)].Code
	}
	judged := reading.Judge(leader)
	for _, v := range judged.Verdicts {
		judged.Objections = append(judged.Objections, cmp.Or(v.Pruned, v.Objection))
		t.Remarks = slices.DeleteFunc(words.Tokens(strings.Join(v.Unmatched, " ")), func(word string) bool {
			return slices.Contains(strings.Fields(t.Name), word)
		})
	}
	for _, doubt := range judged.Objections {
		if doubt != "" {
			t.Doubts = append(t.Doubts, words.Key(doubt))
		}
	}
	return t
}

// quantity is a number with its unit, if it has one.
var quantity = regexp.MustCompile(`\d+([.,]\d+)? ?(%|[mµμnk]?[gl]\b|m[ci]\pL+|i?u\b|unit)?`)

// keepSign keeps the symbols that say something, and that no name holds.
func keepSign(r rune) rune {
	if strings.ContainsRune("+?<>≤≥↑↓", r) {
		return r
	}
	return -1
}

func contextOf(t terminology.Term) []string { return []string{t.Route, t.Indication, t.Form, t.Dose} }

// Lesson describes a decision. Its codes must be in the dictionary.
func (e *Engine) Lesson(term terminology.Term, codes []string) learn.Lesson {
	l := learn.Lesson{Term: term, Traits: e.Traits(term), Codes: codes}
	for _, code := range codes {
		l.Names = append(l.Names, e.Dictionary.Concepts[e.Dictionary.Find(code)].Name)
	}
	return l
}

// Applies reports whether a lesson's codes can be chosen in this dictionary, and mean the same.
func (e *Engine) Applies(l *learn.Lesson) bool {
	for i, code := range l.Codes {
		id := e.Dictionary.Find(code)
		if id == terminology.None || !e.Dictionary.Concepts[id].Codable {
			return false
		}
		if name := e.Dictionary.Concepts[id].Name; name != l.Names[i] && words.Key(name) != words.Key(l.Names[i]) {
			return false
		}
	}
	return true
}

// hasTwin reports whether the dictionary has a code's name under another code
// too, as ATC has finasteride. A strength may then be what chooses.
func (e *Engine) hasTwin(code string) bool {
	id := e.Dictionary.Find(code)
	if id == terminology.None {
		return false
	}
	concept := e.Dictionary.Concepts[id]
	return slices.ContainsFunc(e.Rules.Read(terminology.Term{Verbatim: concept.Name}).Plan().Proposals, func(other terminology.ID) bool {
		return e.Dictionary.Concepts[other].Name == concept.Name && e.unitOf(e.Dictionary.Concepts[other].Code) != e.unitOf(code)
	})
}

// unitOf returns a code's ancestor at the system's coding level.
func (e *Engine) unitOf(code string) terminology.ID {
	id := e.Dictionary.Find(code)
	if id == terminology.None {
		return id
	}
	return e.Dictionary.At(id, e.System.CodingLevel)
}
