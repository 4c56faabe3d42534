package medicine

import (
	"cmp"
	"slices"
	"strings"

	"rubric/internal/words"
)

// spelling is a word that a mistyped one may be corrected to.
type spelling struct {
	key, text string
	outline   words.Outline // of the key
	substance Substance     // what the word names by itself, or -1
	brand     bool
}

// Seal prepares the lexicon for reading. Nothing may be added afterwards.
func (x *Lexicon) Seal() {
	seen := map[string]bool{}
	for _, tokens := range x.defined {
		if !x.substances[x.names[bySkeleton(tokens)].Substance].coded {
			continue
		}
		for _, t := range tokens {
			if len(t.key) <= shortWord || t.number || seen[t.key] {
				continue
			}
			seen[t.key] = true
			s := spelling{key: t.key, text: t.text, outline: words.OutlineOf(t.key), substance: -1}
			if g, ok := x.names[phrase(0).with(t.key)]; ok {
				s.substance = g.Substance
			}
			x.spellings = append(x.spellings, s)
		}
	}
	for _, b := range x.Brands() {
		if key := skeleton(b.Name); len(key) > shortWord && !strings.Contains(key, " ") && !seen[key] {
			x.spellings = append(x.spellings, spelling{key, b.Name, words.OutlineOf(key), -1, true})
		}
	}
	slices.SortStableFunc(x.spellings, func(a, b spelling) int { return cmp.Compare(len(a.key), len(b.key)) })
	x.defined = nil
}

func (x *Lexicon) knows(t token) bool {
	isName := x.words[t.key] || x.spelt[t.text]
	_, isSalt := salts()[t.key]
	return t.number || isName || isSalt || common().words[t.key] || x.brandWords[t.text] || x.respelt[phrase(0).with(t.key)] != nil || x.makers[t.text]
}

// uncompound splits the words that Germanic languages, and hurried typists, run
// together: kaliumchloride, Folsäure, metforminhcl.
func (x *Lexicon) uncompound(tokens []token) []token {
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if len(t.text) <= shortWord+1 || len(t.text) > maxWord || x.knows(t) {
			continue
		}
		if parts := x.parts(t.text, 2); parts != nil {
			for j := range parts {
				parts[j].bracket = t.bracket
			}
			parts[0].joined, parts[0].paused = t.joined, t.paused
			tokens = slices.Replace(tokens, i, i+1, parts...)
		}
	}
	return tokens
}

// rejoin mends a name that was typed in two, where the second half may be another
// medicine: es citalopram, pegylated filgrastim. After a maker's prefix, as in
// Apo-Morphine, either could be meant.
func (x *Lexicon) rejoin(tokens []token) []token {
	for i := 0; i+1 < len(tokens); i++ {
		head, tail := tokens[i], tokens[i+1]
		word := strings.Replace(head.text, "pegylated", "peg", 1) + tail.text
		if tail.joined || tail.paused || len(tail.text) <= shortWord || !x.spelt[word] {
			continue
		}
		whole := newToken(word)
		if _, n := x.matchSubstance(tokens[i:]); n > 1 {
			continue
		}
		if head.role() == roleMaker && x.isCoded([]token{tail}) {
			whole.typed, whole.edits, whole.rival = head.text+" "+tail.text, 1, tail.text
		}
		whole.joined, whole.paused, whole.bracket = head.joined, head.paused, head.bracket
		tokens = slices.Replace(tokens, i, i+2, whole)
	}
	return tokens
}

// parts splits a word in at most cuts places, or returns nil.
func (x *Lexicon) parts(word string, cuts int) []token {
	for _, stem := range acidStems(word) {
		if parts := []token{newToken(stem), newToken("acid")}; x.isCoded(parts) {
			return parts
		}
	}
	// Short pieces match by chance, and "nor" or "des" before a name makes another substance.
	piece := func(t token) bool {
		if _, isSalt := salts()[t.key]; isSalt {
			return len(t.text) >= 3
		}
		r := t.role()
		return len(t.text) >= 3 && (r == roleForm || r == roleRoute || r == roleHydrate) || len(t.text) > shortWord && x.isCoded([]token{t})
	}
	for at := len(word) - 3; at >= 3; at-- {
		head := newToken(word[:at])
		if !piece(head) {
			continue
		}
		if tail := newToken(word[at:]); piece(tail) {
			return []token{head, tail}
		}
		if cuts > 1 {
			if rest := x.parts(word[at:], cuts-1); rest != nil {
				return append([]token{head}, rest...)
			}
		}
	}
	return nil
}

func (x *Lexicon) isCoded(tokens []token) bool {
	g, ok := x.names[bySkeleton(tokens)]
	return ok && x.substances[g.Substance].coded
}

// Lengths of skeleton from which a word may be corrected.
const (
	twoErrors     = 8 // by two edits rather than one
	besideAnother = 7 // although the verbatim already names a medicine
)

// correct replaces an unknown word by the nearest name, and notes a look-alike
// that is nearly as close. Beside a name that was spelt right, it is stricter.
func (x *Lexicon) correct(t token, beside bool) (token, bool) {
	limit := 1
	if len(t.key) >= twoErrors && (!beside || t.joined) {
		limit = 2
	}
	if len(t.key) <= shortWord || len(t.key) > maxWord || beside && len(t.key) < besideAnother || isCondition(t.text) {
		return t, false
	}
	if whole, ok := x.complete(t); ok && len(whole.text) > len(t.text)+1 {
		return whole, true
	}
	found := x.near(t, limit, beside)
	if len(found) == 0 || found[0].brand && found[0].typed > limit {
		return t, false
	}
	if found[0].edits == limit && len(t.key) >= besideAnother {
		found = x.near(t, limit+1, beside) // a look-alike may be one edit further
	}
	best := found[0]
	t.typed, t.text, t.key, t.edits = t.text, best.text, best.key, max(best.typed, 1)
	for _, other := range found[1:] {
		if other.edits <= best.edits+1 && other.substance != best.substance && (other.substance >= 0 || other.edits == best.edits) {
			t.rival = other.text
			break
		}
	}
	return t, true
}

// neighbour is a spelling with its distance from a typed word: the lesser of
// the two distances, and that between the words as they are spelt.
type neighbour struct {
	spelling
	edits, typed int
}

// near returns the spellings within reach edits of a word's skeleton, nearest first.
func (x *Lexicon) near(t token, reach int, substancesOnly bool) []neighbour {
	var found []neighbour
	outline := words.OutlineOf(t.key)
	from, _ := slices.BinarySearchFunc(x.spellings, len(t.key)-reach, func(s spelling, n int) int { return cmp.Compare(len(s.key), n) })
	for i := from; i < len(x.spellings) && len(x.spellings[i].key) <= len(t.key)+reach; i++ {
		s := &x.spellings[i]
		if outline.LeastEdits(s.outline) > reach || substancesOnly && s.brand {
			continue
		}
		if edits := words.Edits(t.key, s.key, reach); edits <= reach {
			typed := words.Edits(t.text, s.text, maxWord)
			found = append(found, neighbour{*s, min(edits, typed), typed})
		}
	}
	slices.SortStableFunc(found, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(a.edits, b.edits), cmp.Compare(a.typed, b.typed))
	})
	return found
}

// complete reads a word as the start of a substance's name, as a narrow field
// cuts it: "metoclopram". The shortest such name wins, and another is its look-alike.
func (x *Lexicon) complete(t token) (token, bool) {
	const least = 6
	if len(t.text) < least {
		return t, false
	}
	whole := t
	for _, s := range x.spellings {
		if s.substance < 0 || !strings.HasPrefix(s.text, t.text) {
			continue
		}
		if whole.typed != "" {
			whole.rival = s.text
			break
		}
		whole.typed, whole.text, whole.key, whole.edits = t.text, s.text, s.key, 2
	}
	return whole, whole.typed != ""
}
