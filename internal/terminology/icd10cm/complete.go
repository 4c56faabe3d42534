package icd10cm

import (
	"slices"
	"strings"
	"sync"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Completer adds the characters that a code needs to be billable. It is safe for concurrent use.
type Completer struct {
	d       *terminology.Dictionary
	choices sync.Map // a concept's ID to its []choice
}

// choice is a child, with what its title says beyond its parent's.
type choice struct {
	id       terminology.ID
	details  []string
	fallback int // how plainly it is the choice for a text without detail
}

// NewCompleter returns a Completer for a dictionary.
func NewCompleter(d *terminology.Dictionary) *Completer { return &Completer{d: d} }

// Complete descends from a concept to a billable code. At each step it takes the
// child whose details the text has, and else the unspecified one. It returns
// None for None, and for a concept with nothing billable under it.
func (c *Completer) Complete(id terminology.ID, text string) terminology.ID {
	id, _ = c.complete(id, text)
	return id
}

// complete also reports whether it had to take a child with a detail that the text lacks.
func (c *Completer) complete(id terminology.ID, text string) (_ terminology.ID, guessed bool) {
	if id == terminology.None || c.d.Concepts[id].Codable {
		return id, false
	}
	said := words.Tokens(text)
	for id != terminology.None && !c.d.Concepts[id].Codable {
		best, most := terminology.None, 0
		for _, ch := range c.choicesUnder(id) {
			if score := ch.score(said); best == terminology.None || score > most {
				best, most = ch.id, score
			}
		}
		id, guessed = best, guessed || most < 0
	}
	return id, guessed
}

func (ch choice) score(said []string) int {
	score := ch.fallback
	for _, detail := range ch.details {
		if slices.Contains(said, detail) || slices.Contains(said, strings.TrimSuffix(detail, "s")) {
			score += 6
		} else {
			score -= 2
		}
	}
	return score
}

// presumed are the words that add no detail, or that the guidelines say to assume.
var presumed = strings.Fields("unspecified uncomplicated initial encounter closed displaced of for the and or in with to at due s site part type side")

// affirmed returns a title's words without the clauses that say what is absent, and counts those.
func affirmed(title string) (tokens []string, absences int) {
	for clause := range strings.SplitSeq(title, ",") {
		said := words.Tokens(clause)
		if i := slices.IndexFunc(said, func(t string) bool { return t == "without" || t == "not" }); i >= 0 {
			said, absences = said[:i], absences+1
		}
		tokens = append(tokens, said...)
	}
	return tokens, absences
}

func (c *Completer) choicesUnder(id terminology.ID) []choice {
	if known, ok := c.choices.Load(id); ok {
		return known.([]choice)
	}
	parent := words.Tokens(c.d.Concepts[id].Name)
	var choices []choice
	for _, child := range c.d.Children(id) {
		concept := c.d.Concepts[child]
		tokens, absences := affirmed(concept.Name)
		ch := choice{id: child, fallback: 3 * absences}
		for _, t := range tokens {
			if !slices.Contains(parent, t) && !slices.Contains(presumed, t) && !slices.Contains(ch.details, t) {
				ch.details = append(ch.details, t)
			}
		}
		switch other := slices.Contains(tokens, "other"); {
		case strings.Contains(concept.Name, "with unspecified compl"):
		case !other && len(ch.details)+absences == 0, count(tokens, "unspecified") > count(parent, "unspecified"):
			ch.fallback += 5
		case other:
			ch.fallback += 3
		}
		// "Ascites NOS" under "Other ascites" says where the tabular list wants the bare heading.
		if slices.ContainsFunc(concept.Names, func(name string) bool {
			bare, ok := strings.CutSuffix(name, " NOS")
			return ok && !slices.ContainsFunc(words.Tokens(bare), func(t string) bool { return !slices.Contains(parent, t) })
		}) {
			ch.fallback += 8
		}
		choices = append(choices, ch)
	}
	c.choices.Store(id, choices)
	return choices
}

func count(tokens []string, word string) (n int) {
	for _, t := range tokens {
		if t == word {
			n++
		}
	}
	return n
}
