package notes

import (
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Entry is a code, or the first characters of one, in the tabular list.
type Entry struct {
	Code
	Title    string
	Concept  terminology.ID // the nearest at or above it
	Billable bool

	title    []key
	side     side
	plain    string // the title without its side
	category Code
	rules    []rule
}

func bare(code string) string {
	return strings.ToUpper(strings.Trim(strings.ReplaceAll(code, ".", ""), " \t-"))
}

// categoryLength is that of an ICD-10 category and of an ICD-10-PCS table.
const categoryLength = 3

// Entry finds a code however it is spelt. It returns nil unless some billable code begins with it.
func (l *Library) Entry(code Code) *Entry {
	if known, ok := l.entries.Load(code); ok {
		return known.(*Entry)
	}
	v, spelt := l.volumes[code.Kind], bare(code.Value)
	for n := len(spelt); v != nil && n >= categoryLength && len(spelt) <= len("S000XXA"); n-- {
		id := v.Dictionary.Find(spelt[:n])
		if id == terminology.None {
			continue
		}
		concept := v.Dictionary.Concepts[id]
		e := &Entry{Code: Code{code.Kind, concept.Code}, Title: concept.Name, Concept: id, Billable: concept.Codable}
		if n < len(spelt) {
			under := v.billable(id, spelt, 1)
			if len(under) == 0 {
				return nil
			}
			full := v.Dictionary.Concepts[under[0]].Code
			e.Value = full[:len(spelt)+strings.Count(full, ".")]
		} else if concept.Level == 0 {
			return nil
		}
		l.describe(e, v)
		known, _ := l.entries.LoadOrStore(e.Code, e)
		return known.(*Entry)
	}
	return nil
}

func (l *Library) entryOf(v *volume, id terminology.ID) *Entry {
	if id == terminology.None {
		return nil
	}
	return l.Entry(Code{v.System.InNotes, v.Dictionary.Concepts[id].Code})
}

func (l *Library) describe(e *Entry, v *volume) {
	e.category = Code{e.Kind, e.Value[:min(len(e.Value), categoryLength)]}
	e.plain, e.side = splitSide(e.Title)
	for _, w := range words.Tokens(withoutAbsence(bracketed.ReplaceAllString(e.Title, " "))) {
		if k := hash(stem(w)); !cues.joining[w] && !cues.unsaid[w] && !cues.residual[w] && !slices.Contains(e.title, k) {
			e.title = append(e.title, k)
		}
	}
	e.rules = rulesOf(v.Dictionary, e.Concept)
}

// billable lists up to limit billable codes under a concept that begin with prefix.
func (v *volume) billable(id terminology.ID, prefix string, limit int) []terminology.ID {
	var found []terminology.ID
	if c := v.Dictionary.Concepts[id]; c.Codable && strings.HasPrefix(bare(c.Code), prefix) {
		found = append(found, id)
	}
	for _, child := range v.Dictionary.Children(id) {
		if len(found) < limit {
			found = append(found, v.billable(child, prefix, limit-len(found))...)
		}
	}
	return found
}

// Completions lists up to limit billable codes that begin with an entry's code.
func (l *Library) Completions(e *Entry, limit int) []*Entry {
	v := l.volumes[e.Kind]
	var entries []*Entry
	for _, id := range v.billable(e.Concept, bare(e.Value), limit) {
		if under := l.entryOf(v, id); under != nil {
			entries = append(entries, under)
		}
	}
	return entries
}

type side uint8

const (
	noSide side = iota
	leftSide
	rightSide
	bothSides
)

var sides = map[string]side{"left": leftSide, "right": rightSide, "bilateral": bothSides, "both": bothSides, "bilaterally": bothSides}

type sidedTitle struct {
	plain  string
	side   side
	length int // of the code, since a stem may share its title with a code under it
}

func splitSide(title string) (plain string, s side) {
	var kept []string
	for _, w := range words.Tokens(title) {
		if sides[w] != noSide {
			s = sides[w]
		} else if w != "unspecified" && w != "side" && w != "eye" && w != "ear" && w != "unilateral" {
			kept = append(kept, strings.TrimSuffix(w, "s"))
		}
	}
	return strings.Join(kept, " "), s
}

func sidedTitles(d *terminology.Dictionary) map[sidedTitle]terminology.ID {
	sided := map[sidedTitle]terminology.ID{}
	for i, c := range d.Concepts {
		if strings.Contains(c.Name, "eft") || strings.Contains(c.Name, "ight") || strings.Contains(c.Name, "ilateral") {
			plain, s := splitSide(c.Name)
			sided[sidedTitle{plain, s, len(c.Code)}] = terminology.ID(i)
		}
	}
	return sided
}

// onSide returns the code that differs from e only in being on a side, or nil.
func (l *Library) onSide(e *Entry, s side) *Entry {
	v := l.volumes[e.Kind]
	for _, length := range []int{len(e.Value), len(e.Value) + 1} {
		if id, ok := v.sided[sidedTitle{e.plain, s, length}]; ok && s != noSide {
			return l.entryOf(v, id)
		}
	}
	return nil
}
