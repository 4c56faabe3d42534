package learn

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"rubric/internal/words"
)

// Rarity says how much a word tells about a name, and whether the dictionary uses it.
type Rarity func(word string) (weight float64, known bool)

// Match is the lessons of a name that is like the one sought.
type Match struct {
	Lessons []*Lesson // oldest first
	// Likeness is the geometric mean of the shares of each name, by rarity,
	// that the other accounts for. It is 1 for the same words.
	Likeness float64
	Same     bool // the names are equal
	Head     bool // their first words match
	// Novel says that the names begin with one word that the dictionary lacks,
	// give or take a typing error, and that one name holds all of the other.
	Novel bool
}

const (
	typoCredit    = 0.9 // what a word with one typing error counts for
	leastLikeness = 0.3
	// novelLikeness is the least that a novel match counts as: a brand says
	// more about a medicine than the words after it.
	novelLikeness = 0.75
	shortlisted   = 40
	mostMatches   = 12
)

// overlap is what a topic shares with the name sought.
type overlap struct {
	*topic
	weight float64
	own    uint32 // bits of the sought name's words that it has
	theirs uint32 // and of its own words that matched
	typos  uint32 // of those, the ones with an error
	head   bool   // the first words match
}

// Near returns the names that are like one, the closest first.
func (m *Memory) Near(name string, rarity Rarity) []Match {
	m.archive.mu.RLock()
	defer m.archive.mu.RUnlock()
	if len(m.archive.lessons) == 0 {
		return nil
	}
	sought := distinctWords(name)
	overlaps, total, novelHead := m.overlaps(sought, rarity)
	var matches []Match
	for _, o := range overlaps {
		match := Match{Lessons: m.known(o.lessons), Same: o.name == name, Head: o.head}
		if len(match.Lessons) == 0 {
			continue
		}
		matched, all := 0.0, 0.0
		for i, word := range o.words {
			weight, _ := rarity(word)
			if all += weight; o.typos&(1<<i) != 0 {
				matched += weight * typoCredit
			} else if o.theirs&(1<<i) != 0 {
				matched += weight
			}
		}
		match.Likeness = math.Sqrt(o.weight / total * matched / all)
		if match.Novel = novelHead && o.head && (o.own == 1<<len(sought)-1 || o.theirs == 1<<len(o.words)-1); match.Novel {
			match.Likeness = max(match.Likeness, novelLikeness)
		}
		if matches = append(matches, match); len(matches) == shortlisted {
			break
		}
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool { return m.Likeness < leastLikeness })
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Likeness, a.Likeness) })
	return matches[:min(len(matches), mostMatches)]
}

// overlaps returns the topics that share enough with the words, those that share most first.
func (m *Memory) overlaps(sought []string, rarity Rarity) (list []overlap, total float64, novelHead bool) {
	spellings := make([][]string, len(sought))
	for i, word := range sought {
		spellings[i] = m.archive.spellings(word)
		if slices.ContainsFunc(spellings[i], func(s string) bool { return s != word }) {
			// A word of the dictionary is no misspelling: clonidine is not clopidine.
			if _, known := rarity(word); known {
				spellings[i] = slices.DeleteFunc(spellings[i], func(s string) bool { return s != word })
			}
		}
	}
	if !slices.ContainsFunc(spellings, func(s []string) bool { return len(s) > 0 }) {
		return nil, 0, false
	}
	at := map[*topic]int{}
	for i, word := range sought {
		weight, known := rarity(word)
		total, novelHead = total+weight, novelHead || i == 0 && !known
		for _, spelling := range spellings[i] {
			for _, t := range m.archive.byWord[spelling] {
				n, seen := at[t]
				if !seen {
					n, at[t], list = len(list), len(list), append(list, overlap{topic: t})
				}
				list[n].add(i, slices.Index(t.words, spelling), weight, spelling != word)
			}
		}
	}
	list = slices.DeleteFunc(list, func(o overlap) bool { return !o.head && o.weight < leastLikeness*leastLikeness*total })
	slices.SortFunc(list, func(a, b overlap) int {
		if a.weight != b.weight {
			return cmp.Compare(b.weight, a.weight)
		}
		return cmp.Or(cmp.Compare(len(a.words), len(b.words)), strings.Compare(a.name, b.name))
	})
	return list, total, novelHead
}

func (o *overlap) add(own, theirs int, weight float64, typo bool) {
	if o.own&(1<<own) != 0 || o.theirs&(1<<theirs) != 0 {
		return
	}
	o.own, o.theirs, o.head = o.own|1<<own, o.theirs|1<<theirs, o.head || own == 0 && theirs == 0
	if typo {
		o.typos, weight = o.typos|1<<theirs, weight*typoCredit
	}
	o.weight += weight
}

// spellings returns the archive's words that are this one, first, or one typing error from it.
func (a *Archive) spellings(word string) (found []string) {
	for _, end := range ends(word) {
		for _, other := range a.byEnds[end] {
			// In three letters, one letter is another abbreviation: AST and ALT.
			if other != word && max(len(word), len(other)) > 3 && words.Edits(word, other, 1) == 1 {
				found = append(found, other)
			}
		}
	}
	slices.Sort(found)
	if found = slices.Compact(found); a.byWord[word] != nil {
		found = slices.Insert(found, 0, word)
	}
	return found
}
