package notes

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// sense is a word of the dictionaries that a word of a note may stand for.
type sense struct {
	Key    key
	Weight float32
}

// derivations are the ends of stems by which an adjective differs from its noun.
var derivations = []string{"", "al", "ic", "ar", "ou", "iv", "on", "i", "u", "um", "ac", "ed", "ing", "an", "tic", "si", "ful"}

// cognates finds up to two dictionary words that begin as a stem does and end
// soon after. For a word that the dictionaries have, only its derived forms count.
func (l *Library) cognates(s string, known bool) []sense {
	const shortest, longestEnd, mostScanned = 4, 3, 40
	if len(s) < shortest || s[0] <= '9' {
		return nil
	}
	start := s[:max(shortest, len(s)-longestEnd)]
	at, _ := slices.BinarySearchFunc(l.stems, start, func(w *word, s string) int { return strings.Compare(w.stem, s) })
	var found []sense
	for _, w := range l.stems[at:min(len(l.stems), at+mostScanned)] {
		if !strings.HasPrefix(w.stem, start) {
			break
		}
		n := len(start)
		for n < len(s) && n < len(w.stem) && s[n] == w.stem[n] {
			n++
		}
		weight := float32(2*n) / float32(len(s)+len(w.stem)+1)
		derived := slices.Contains(derivations, s[n:]) && slices.Contains(derivations, w.stem[n:])
		if w.stem != s && len(w.stem)-n <= longestEnd && weight >= 0.68 && (derived || !known) {
			found = append(found, sense{w.key, weight})
		}
	}
	return strongest(found, 2)
}

func strongest(senses []sense, n int) []sense {
	slices.SortFunc(senses, func(a, b sense) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Key, b.Key)) })
	return senses[:min(n, len(senses))]
}

// vocabulary returns the words that the dictionary uses most for a code.
func (l *Library) vocabulary(e *Entry) []sense {
	const most = 14
	v, weights := l.volumes[e.Kind], map[key]float32{}
	paths := v.paths[e.Concept]
	if parent := v.Dictionary.Concepts[e.Concept].Parent; len(paths) < 2 {
		paths = slices.Concat(paths, v.paths[parent])
	}
	for _, i := range paths {
		for _, s := range l.paths[i].slots {
			weights[s[0]] += 1 / float32(len(paths)+1)
		}
	}
	for _, k := range e.title {
		weights[k] += 0.7
	}
	senses := make([]sense, 0, len(weights))
	for k, w := range weights {
		senses = append(senses, sense{k, w})
	}
	return strongest(senses, most)
}

// glossPair is a piece of evidence beside its code's vocabulary.
type glossPair struct {
	words  []token
	senses []sense
}

// learnGlossary aligns the words of evidence with the dictionary's words for
// its code, by IBM Model 1 (Brown et al., 1993), so that notes in any language
// can be looked up in an English index. Cognates start ahead.
func (l *Library) learnGlossary(pairs []glossPair) map[key][]sense {
	const rounds, cognateLead, unaligned, leastWeight = 6, 8, 0.01, 0.1
	type link struct {
		from, to        key
		odds, count, by float32
	}
	var links []link
	var choices [][]int32 // for each word of each pair, its links
	var priors [][]float32
	index := map[[2]key]int32{}
	for _, p := range pairs {
		for _, t := range p.words {
			var choice []int32
			var prior []float32
			for _, s := range p.senses {
				at, ok := index[[2]key{t.key, s.Key}]
				if !ok {
					at = int32(len(links))
					index[[2]key{t.key, s.Key}], links = at, append(links, link{from: t.key, to: s.Key, odds: 0.1, by: 1})
					if w := l.words[s.Key]; w != nil && (w.stem == t.stem || len(t.stem) >= 4 && strings.HasPrefix(w.stem, t.stem[:4])) {
						links[at].by = cognateLead
					}
				}
				choice, prior = append(choice, at), append(prior, s.Weight*links[at].by)
			}
			choices, priors = append(choices, choice), append(priors, prior)
		}
	}
	uses := map[key]float32{}
	for range rounds {
		totals := map[key]float32{}
		clear(uses)
		for i := range links {
			links[i].count = 0
		}
		for n, choice := range choices {
			sum := float32(unaligned)
			for j, at := range choice {
				sum += links[at].odds * priors[n][j]
			}
			for j, at := range choice {
				links[at].count += links[at].odds * priors[n][j] / sum
			}
		}
		for _, k := range links {
			totals[k.to] += k.count
			uses[k.from] += k.count
		}
		for i, k := range links {
			links[i].odds = k.count / (totals[k.to] + 1)
		}
	}
	glossary := map[key][]sense{}
	for _, k := range links {
		if weight := k.count / (uses[k.from] + 0.7); weight >= leastWeight && k.from != k.to {
			glossary[k.from] = append(glossary[k.from], sense{k.to, weight})
		}
	}
	for k := range maps.Keys(glossary) {
		glossary[k] = strongest(glossary[k], 4)
	}
	return glossary
}
