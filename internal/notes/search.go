package notes

import (
	"slices"
	"strings"

	"rubric/internal/notes/tagger"
)

// search is one note on its way through the pipeline.
type search struct {
	*document
	*Library
	known   *knowledge
	english bool

	senses [][]sense // by token, its own key first
	places map[key][]place
	tags   []tagger.Scores

	found      map[candidateKey]*candidate
	candidates []*candidate // in the order found
}

type place struct {
	token  int
	weight float32
}

func (l *Library) newSearch(d *document, known *knowledge, english bool) *search {
	s := &search{
		document: d, Library: l, known: known, english: english,
		senses: make([][]sense, len(d.tokens)), places: map[key][]place{}, found: map[candidateKey]*candidate{},
	}
	byKey := map[key][]sense{}
	for i, t := range d.tokens {
		if t.joining || t.heading {
			continue
		}
		senses, ok := byKey[t.key]
		if !ok {
			senses = append([]sense{{t.key, 1}}, known.Glossary[t.key]...)
			for _, cognate := range l.cognates(t.stem, english && l.words[t.key] != nil) {
				if at := slices.IndexFunc(senses, func(s sense) bool { return s.Key == cognate.Key }); at < 0 {
					senses = append(senses, cognate)
				} else {
					senses[at].Weight = max(senses[at].Weight, cognate.Weight)
				}
			}
			byKey[t.key] = senses
		}
		s.senses[i] = senses
		for _, sense := range senses {
			s.places[sense.Key] = append(s.places[sense.Key], place{i, sense.Weight})
		}
	}
	return s
}

// isEnglish goes by the commonest English words or, in a terse note, by the dictionaries' own.
func (l *Library) isEnglish(d *document) bool {
	var common, long, listed int
	for _, t := range d.tokens {
		if cues.english[t.word] {
			common++
		}
		if len(t.word) > 3 && t.word[0] > '9' {
			if long++; l.words[t.key] != nil && strings.HasPrefix(l.words[t.key].text, t.word[:2]) && len(t.word)-len(l.words[t.key].text) <= 1 {
				listed++
			}
		}
	}
	return common*40 > len(d.tokens) || listed*10 >= long*6
}

// match is the tokens that fill some slots, in the slots' order.
type match struct {
	tokens  []int
	weakest float32 // the least weight by which a token stood for its word
}

// distance counts the words from one token to another. A sentence's end counts as several.
func (s *search) distance(a, b int) int {
	const sentenceEnd = 6
	x, y := &s.tokens[min(a, b)], &s.tokens[max(a, b)]
	return y.rank - x.rank + sentenceEnd*min(y.sentence-x.sentence, 1)
}

// nearest finds a token for a slot within reach of an anchor, other than those taken. Its weight is 0 if there is none.
func (s *search) nearest(keys slot, anchor, reach int, taken []int) (best place) {
	least := float32(2 * reach)
	for n, k := range keys {
		places := s.places[k]
		at, _ := slices.BinarySearchFunc(places, anchor, func(p place, anchor int) int { return p.token - anchor })
		for _, p := range places[max(at-2, 0):min(at+2, len(places))] {
			distance := s.distance(anchor, p.token)
			cost := float32(distance) + 2*(1-p.weight) + 0.1*float32(n)
			// One foreign word may stand for several English ones, as "nefrectomia" does.
			shared := !s.english && p.weight < 1
			if distance <= reach && (best.weight == 0 || cost < least) && (shared || !slices.Contains(taken, p.token)) {
				best, least = p, cost
			}
		}
	}
	return best
}

// fill finds every slot near an anchor, which itself fills the slot at a position.
func (s *search) fill(slots []slot, position int, anchor place, reach int) (match, bool) {
	for i, keys := range slots {
		if i != position && len(keys) == 1 && s.places[keys[0]] == nil {
			return match{}, false
		}
	}
	var room [16]int
	tokens, weakest := append(room[:0], anchor.token), anchor.weight
	for i, keys := range slots {
		if i != position {
			p := s.nearest(keys, anchor.token, reach, tokens)
			if p.weight == 0 {
				return match{}, false
			}
			tokens, weakest = append(tokens, p.token), min(weakest, p.weight)
		}
	}
	return match{slices.Concat(tokens[1:position+1], tokens[:1], tokens[position+1:]), weakest}, true
}

// distinct drops the repeats of a token that filled several slots.
func (m *match) distinct() {
	all := m.tokens
	m.tokens = all[:0]
	for _, i := range all {
		if !slices.Contains(m.tokens, i) {
			m.tokens = append(m.tokens, i)
		}
	}
}

// gap counts the other words between a match's first token and its last.
func (s *search) gap(tokens []int) int {
	return s.distance(slices.Min(tokens), slices.Max(tokens)) + 1 - len(tokens)
}

// gloss returns the dictionary's word for a token, or the token's own.
func (s *search) gloss(i int) string {
	t := s.tokens[i]
	if s.english || t.joining {
		return t.word
	}
	best, text := float32(0), t.word
	for n, sense := range s.senses[i] {
		// A foreign word may look like a rare English one by chance.
		if n == 0 && len(t.word) < 6 {
			sense.Weight = 0.4
		}
		if w := s.words[sense.Key]; w != nil && sense.Weight > best {
			best, text = sense.Weight, w.text
		}
	}
	return text
}
