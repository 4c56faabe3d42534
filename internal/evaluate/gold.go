package evaluate

import (
	"slices"
	"strings"

	"rubric/internal/terminology"
)

// Gold is a row's acceptable codes, placed in a dictionary.
type Gold struct {
	system     *terminology.System
	dictionary *terminology.Dictionary
	concepts   []terminology.ID
	// ancestors stand in for codes that the dictionary lacks, such as those of
	// another year's ATC. They vouch only for their own level and those above.
	ancestors []terminology.ID
}

// NewGold looks the codes up.
func NewGold(system *terminology.System, d *terminology.Dictionary, codes []string) Gold {
	g := Gold{system: system, dictionary: d}
	for _, code := range codes {
		if id := d.Find(code); id != terminology.None {
			g.concepts = append(g.concepts, id)
		} else if id := ancestorByPrefix(d, code); id != terminology.None {
			g.ancestors = append(g.ancestors, id)
		}
	}
	return g
}

// ancestorByPrefix finds the lowest concept above a missing code, in systems
// whose codes spell out their path.
func ancestorByPrefix(d *terminology.Dictionary, code string) terminology.ID {
	for end := len(code) - 1; end > 0; end-- {
		id := d.Find(code[:end])
		if id == terminology.None {
			continue
		}
		if children := d.Children(id); len(children) > 0 && strings.HasPrefix(d.Concepts[children[0]].Code, d.Concepts[id].Code) {
			return id
		}
	}
	return terminology.None
}

// Known reports whether any code could be right at the scoring level.
func (g Gold) Known() bool {
	level := g.system.ScoringLevel
	precise := func(id terminology.ID) bool {
		return g.dictionary.Concepts[id].Level >= level || g.dictionary.Concepts[id].Codable
	}
	return slices.ContainsFunc(g.concepts, precise) ||
		slices.ContainsFunc(g.ancestors, func(id terminology.ID) bool { return g.vouches(id, level) })
}

func (g Gold) vouches(ancestor terminology.ID, level int) bool {
	return level <= g.dictionary.Concepts[ancestor].Level && level < g.system.CodingLevel
}

// Accepts reports whether a concept agrees with an acceptable code at a level.
// A label that stops at the scoring level accepts everything beneath it.
func (g Gold) Accepts(id terminology.ID, level int) bool {
	if id == terminology.None {
		return false
	}
	d := g.dictionary
	for _, gold := range g.concepts {
		if at := min(level, max(d.Concepts[gold].Level, g.system.ScoringLevel)); d.At(gold, at) == d.At(id, at) {
			return true
		}
	}
	return slices.ContainsFunc(g.ancestors, func(gold terminology.ID) bool {
		return g.vouches(gold, level) && d.At(gold, level) == d.At(id, level)
	})
}
