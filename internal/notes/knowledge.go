package notes

import (
	"math"
	"slices"

	"rubric/internal/notes/tagger"
)

// knowledge is what is counted or fitted directly from lessons. The scorers
// that use it are fitted on lessons that it has not seen.
type knowledge struct {
	Lessons  int
	Tagger   *tagger.Tagger
	Glossary map[key][]sense
	Phrases  []phrase
	Codes    []knownCode
	Stems    map[stemHabit]int // how many codes were left incomplete
	Uses     map[key]int       // of words in evidence, alone and with a code's first characters
	Holders  map[key][]int32   // the lessons that hold each word
	Norms    []float32         // of each lesson's TF-IDF vector

	byLead         map[key][]*phrase
	byWord         map[key][]int32 // positions in Phrases
	position       map[Code]int32  // in Codes
	charts         [][]int32       // each lesson's codes
	categories     map[Code]int
	commonestUnder map[Code]Code
}

// What a key of Uses counts, besides a lead term alone and with its code.
const (
	useInCategory key = iota + 1 // a lead term, for a code of a category
	useInBlock                   // any word, for a code with some first two characters
	useAtAll
	useFromLead  // two words, the first a lead term
	useAsOneLead // and both within it
)

type knownCode struct {
	Code    Code
	Lessons []int32
}

type stemHabit struct {
	Kind   string
	Length int
}

func (l *Library) absorb(lessons []*lesson) *knowledge {
	k := &knowledge{Lessons: len(lessons), Stems: map[stemHabit]int{}, Uses: map[key]int{}, Holders: map[key][]int32{}}
	position := map[Code]int{}
	var sentences []tagger.Sentence
	for n, lesson := range lessons {
		for _, e := range lesson.entries {
			if _, ok := position[e.Code]; !ok {
				position[e.Code], k.Codes = len(k.Codes), append(k.Codes, knownCode{Code: e.Code})
				k.Stems[stemHabit{e.Kind, len(e.Value)}] += int(flag(!e.Billable))
			}
			k.Codes[position[e.Code]].Lessons = append(k.Codes[position[e.Code]].Lessons, int32(n))
		}
		for _, w := range lesson.distinctKeys() {
			k.Holders[w] = append(k.Holders[w], int32(n))
		}
		sentences = append(sentences, lesson.tagged...)
	}
	for _, lesson := range lessons {
		square := float32(1)
		for _, w := range lesson.distinctKeys() {
			square += k.rarity(w) * k.rarity(w)
		}
		k.Norms = append(k.Norms, float32(math.Sqrt(float64(square))))
	}
	k.Tagger, k.Glossary = tagger.Train(sentences), l.learnGlossary(k.countUses(lessons))
	k.addPhrases(lessons)
	k.index()
	k.countPhrases(l, lessons)
	return k
}

// countUses also returns each distinct piece of evidence beside its code's vocabulary.
func (k *knowledge) countUses(lessons []*lesson) []glossPair {
	var pairs []glossPair
	paired := map[key]bool{}
	for _, lesson := range lessons {
		for _, m := range lesson.marks {
			lead, identity := lesson.tokens[m.lead].key, hash(m.Value)
			k.Uses[lead]++
			k.Uses[lead.mix(hash(m.Value))]++
			k.Uses[lead.mix(hash(m.category.Value)).mix(useInCategory)]++
			if next := m.lead + 1; next < len(lesson.tokens) {
				two := lead.mix(lesson.tokens[next].key)
				k.Uses[two.mix(useFromLead)]++
				if m.twoWordLead {
					k.Uses[two.mix(useAsOneLead)]++
				}
			}
			pair := glossPair{senses: m.vocabulary}
			for _, i := range m.tokens {
				w := lesson.tokens[i].key
				k.Uses[w.mix(hash(m.Value[:2])).mix(useInBlock)]++
				k.Uses[w.mix(useAtAll)]++
				identity, pair.words = identity.mix(w), append(pair.words, lesson.tokens[i])
			}
			if !paired[identity] {
				paired[identity], pairs = true, append(pairs, pair)
			}
		}
	}
	return pairs
}

// index builds what a stored model leaves out.
func (k *knowledge) index() {
	k.position, k.categories, k.commonestUnder, k.charts = map[Code]int32{}, map[Code]int{}, map[Code]Code{}, make([][]int32, k.Lessons)
	for i, c := range k.Codes {
		k.position[c.Code] = int32(i)
		k.categories[Code{c.Code.Kind, c.Code.Value[:categoryLength]}] += len(c.Lessons)
		for _, lesson := range c.Lessons {
			k.charts[lesson] = append(k.charts[lesson], int32(i))
		}
		for n := categoryLength; n < len(c.Code.Value); n++ {
			if above := (Code{c.Code.Kind, c.Code.Value[:n]}); len(c.Lessons) > k.count(k.commonestUnder[above]) {
				k.commonestUnder[above] = c.Code
			}
		}
	}
	k.indexPhrases()
}

// count is the number of lessons that have a code.
func (k *knowledge) count(code Code) int {
	if i, ok := k.position[code]; ok {
		return len(k.Codes[i].Lessons)
	}
	return 0
}

// rarity is a word's inverse document frequency.
func (k *knowledge) rarity(w key) float32 {
	return float32(math.Log(float64(k.Lessons+1) / (float64(len(k.Holders[w])) + 0.5)))
}

// companions calls do for each time that another code shared a lesson with
// this one. A code's strengths add up to the cosine of the two codes' lessons, shrunk for rare ones.
func (k *knowledge) companions(code Code, do func(other int32, strength float32)) {
	const recent = 500 // bounds the work for a very common code
	i, ok := k.position[code]
	if !ok {
		return
	}
	lessons := k.Codes[i].Lessons
	lessons = lessons[max(len(lessons)-recent, 0):]
	for _, lesson := range lessons {
		for _, other := range k.charts[lesson] {
			if other != i {
				do(other, float32(1/math.Sqrt(float64((len(lessons)+2)*(len(k.Codes[other].Lessons)+2)))))
			}
		}
	}
}

// has reports whether a lesson was given a code.
func (l *lesson) has(code Code) bool {
	return slices.ContainsFunc(l.entries, func(e *Entry) bool { return e.Code == code })
}
