package notes

import (
	"math"
	"slices"
)

// phrase is evidence that a coder gave for a code, as words in any order.
type phrase struct {
	Words []key // the lead term first
	Code  Code
	// Lessons counts those that gave it. It is 0 for a phrase that was put
	// together from a lead term and another word, each given for this code.
	Lessons int
	// Seen counts the lessons that hold the phrase in each way, and Right those that code it there.
	Seen, Right [closenesses]int32

	slots []slot
}

// The ways in which a note may hold a phrase.
const (
	unbroken   = iota
	swallowed  // unbroken, within a longer phrase
	inSentence // with other words between
	scattered  // over sentences
	closenesses
)

// A phrase's words lie within phraseReach words of its lead term: a site is often named sentences before.
const phraseReach = 70

type phraseMatch struct {
	match
	*phrase
	closeness int
}

// addPhrases remembers each label's evidence, then pairs each code's lead terms with its other words.
func (k *knowledge) addPhrases(lessons []*lesson) {
	const longest, mostPaired = 12, 30
	type identity struct {
		code  Code
		words key
	}
	at, lastLesson := map[identity]int{}, map[int]*lesson{}
	keep := func(code Code, words []key) int {
		id := identity{code: code}
		for _, w := range words {
			id.words += w.mix(1)
		}
		if _, ok := at[id]; !ok {
			at[id], k.Phrases = len(k.Phrases), append(k.Phrases, phrase{Words: words, Code: code})
		}
		return at[id]
	}
	for _, l := range lessons {
		for _, m := range l.marks {
			words := []key{l.tokens[m.lead].key}
			for _, i := range m.tokens {
				if w := l.tokens[i].key; !slices.Contains(words, w) {
					words = append(words, w)
				}
			}
			if len(words) > longest {
				continue
			}
			if i := keep(m.Code, words); lastLesson[i] != l {
				lastLesson[i] = l
				k.Phrases[i].Lessons++
			}
		}
	}
	leads, others := map[Code][]key{}, map[Code][]key{}
	note := func(list []key, w key) []key {
		if len(list) < mostPaired && !slices.Contains(list, w) {
			return append(list, w)
		}
		return list
	}
	for _, p := range k.Phrases {
		leads[p.Code] = note(leads[p.Code], p.Words[0])
		for _, w := range p.Words[1:] {
			others[p.Code] = note(others[p.Code], w)
		}
	}
	for _, c := range k.Codes {
		for _, lead := range leads[c.Code] {
			for _, other := range others[c.Code] {
				if !slices.Contains(leads[c.Code], other) {
					keep(c.Code, []key{lead, other})
				}
			}
		}
	}
}

// indexPhrases lets a word that has the same gloss stand in for each word of a phrase.
func (k *knowledge) indexPhrases() {
	const leastGloss = 0.3
	k.byLead, k.byWord = map[key][]*phrase{}, map[key][]int32{}
	for i := range k.Phrases {
		p := &k.Phrases[i]
		p.slots = make([]slot, len(p.Words))
		for n, w := range p.Words {
			p.slots[n] = slot{w}
			if senses := k.Glossary[w]; len(senses) > 0 && senses[0].Weight >= leastGloss {
				p.slots[n] = append(p.slots[n], senses[0].Key)
			}
			if p.Lessons > 0 {
				k.byWord[w] = append(k.byWord[w], int32(i))
			}
		}
		for _, w := range p.slots[0] {
			k.byLead[w] = append(k.byLead[w], p)
		}
	}
}

// matchPhrases finds the remembered phrases in a note.
func (s *search) matchPhrases() []phraseMatch {
	var matches []phraseMatch
	longest := make([]int, len(s.tokens)) // the longest unbroken phrase that each token is in
	for i, senses := range s.senses {
		first := len(matches)
		for n, sense := range senses {
			for _, p := range s.known.byLead[sense.Key] {
				if n > 0 && (p.Words[0] == s.tokens[i].key || slices.ContainsFunc(matches[first:], func(m phraseMatch) bool { return m.phrase == p })) {
					continue
				}
				if m, ok := s.fill(p.slots, 0, place{i, sense.Weight}, phraseReach); ok {
					found := s.describeMatch(m, p)
					if found.closeness == scattered && found.weakest < 1 && p.Lessons == 0 {
						continue
					}
					matches = append(matches, found)
					for _, t := range found.tokens {
						if found.closeness == unbroken && p.Lessons > 0 {
							longest[t] = max(longest[t], len(found.tokens))
						}
					}
				}
			}
		}
	}
	for i, m := range matches {
		if m.closeness == unbroken && longest[m.tokens[0]] > len(m.tokens) {
			matches[i].closeness = swallowed
		}
	}
	return matches
}

func (s *search) describeMatch(m match, p *phrase) phraseMatch {
	found := phraseMatch{m, p, scattered}
	for n, i := range m.tokens {
		if s.tokens[i].key != p.Words[n] {
			found.weakest = min(found.weakest, 0.9)
		}
	}
	if found.distinct(); s.gap(found.tokens) <= 0 {
		found.closeness = unbroken
	} else if s.tokens[slices.Min(found.tokens)].sentence == s.tokens[slices.Max(found.tokens)].sentence {
		found.closeness = inSentence
	}
	return found
}

// countPhrases measures how often each phrase is coded where it stands.
func (k *knowledge) countPhrases(l *Library, lessons []*lesson) {
	type way struct {
		*phrase
		closeness int
	}
	for _, lesson := range lessons {
		right := map[way]bool{}
		for _, m := range l.newSearch(lesson.document, k, lesson.english).matchPhrases() {
			if m.weakest == 1 {
				w := way{m.phrase, m.closeness}
				right[w] = right[w] || lesson.codesAt(m.Code, m.tokens[:1])
			}
		}
		for w, yes := range right {
			w.Seen[w.closeness]++
			w.Right[w.closeness] += int32(flag(yes))
		}
	}
}

// proposePhrases adds the candidates that remembered phrases lead to.
func (s *search) proposePhrases() {
	const leastLead = 0.01
	for _, m := range s.matchPhrases() {
		e := s.Entry(m.Code)
		exact := m.weakest == 1 && m.Lessons > 0 && m.closeness <= swallowed
		if e == nil || !exact && !s.untaught() && s.tags[m.tokens[0]][leadTag(e.Kind)] < leastLead {
			continue
		}
		var seen, right int32
		for way := range closenesses {
			seen, right = seen+m.Seen[way], right+m.Right[way]
		}
		precision := (float32(m.Right[m.closeness]) + []float32{0.5, 0.2, 0.2, 0.05}[m.closeness]) / float32(m.Seen[m.closeness]+1)
		gap := logarithm(max(s.gap(m.tokens), 0))
		fit := m.weakest * (precision + 0.3) * float32(math.Sqrt(float64(len(m.tokens)))) / (1 + gap)
		c, at := s.candidate(m.tokens[0], e), phraseFeatures
		if m.Lessons == 0 {
			at = pairFeatures
		} else {
			fit *= 2
		}
		c.features[phraseVotes] += precision / (1 + gap)
		if fit > c.features[at] {
			copy(c.features[at:], []float32{
				fit, precision, logarithm(int(m.Seen[m.closeness])), (float32(right) + 0.2) / float32(seen+1),
				float32(len(m.tokens)), m.weakest, gap, float32(m.closeness),
			})
			c.features[phraseLessons] = max(c.features[phraseLessons], logarithm(m.Lessons))
			c.offer(m.tokens, fit)
		}
	}
}

func logarithm(count int) float32 { return float32(math.Log1p(float64(count))) }
