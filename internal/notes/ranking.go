package notes

import (
	"cmp"
	"math"
	"slices"

	"rubric/internal/terminology"
)

// The positions of the features of a code for a whole note.
const (
	bestMention = iota
	secondMention
	mentionTotal
	mentionCount
	mentionRival
	noteCategory // the best mention of another code in its category
	noteBlock    // and of one with the same first two characters
	timesCoded
	phraseHeld // the largest share of one of its phrases that the note holds anywhere
	titleHeld
	leadHeld
	similarNotes
	company
	isProcedure
	isIncomplete
	noteLength
	optionFeatures
)

// option is a code for a whole note.
type option struct {
	*Entry
	candidates []*candidate // best first
	features   [optionFeatures]float32
}

// start is the log odds from which the ranker's trees begin. A code that is mentioned again gains a little.
func (o *option) start() float64 {
	const unmentioned = -7
	if len(o.candidates) == 0 {
		return unmentioned
	}
	return max(o.candidates[0].logit, unmentioned) + 0.7*float64(o.features[secondMention])
}

// options gathers the judged candidates by code.
func (s *search) options(tail bool) []*option {
	var options []*option
	byCode := map[Code]*option{}
	keep := func(e *Entry) *option {
		if byCode[e.Code] == nil {
			byCode[e.Code] = &option{Entry: e}
			options = append(options, byCode[e.Code])
		}
		return byCode[e.Code]
	}
	for _, c := range s.candidates {
		o := keep(c.Entry)
		o.candidates = append(o.candidates, c)
	}
	categories, blocks := map[Code][]*option{}, map[Code][]*option{}
	accompanied := make([]float32, len(s.known.Codes))
	for _, o := range options {
		block := Code{o.Kind, o.Value[:2]}
		categories[o.category], blocks[block] = append(categories[o.category], o), append(blocks[block], o)
		if p := float32(o.candidates[0].p); p > 0.1 {
			s.known.companions(o.Code, func(code int32, strength float32) { accompanied[code] += p * strength })
		}
	}
	for i := 0; tail && i < len(s.known.Codes); i++ {
		if e := s.Entry(s.known.Codes[i].Code); e != nil {
			keep(e)
		}
	}
	phrases, leads := s.phrasesHeld()
	similar := s.similarLessons()
	for _, o := range options {
		f := &o.features
		o.describeMentions()
		f[noteCategory], f[noteBlock] = o.bestOther(categories[o.category]), o.bestOther(blocks[Code{o.Kind, o.Value[:2]}])
		if i, ok := s.known.position[o.Code]; ok {
			f[timesCoded] = logarithm(s.known.count(o.Code))
			f[phraseHeld], f[leadHeld], f[similarNotes], f[company] = phrases[i], leads[i], similar[i], accompanied[i]
		}
		f[titleHeld], f[noteLength] = s.titleHeld(o.Entry), logarithm(len(s.tokens))
		f[isProcedure], f[isIncomplete] = flag(o.Kind == terminology.Procedure), flag(!o.Billable)
	}
	return options
}

func (o *option) describeMentions() {
	for n, c := range o.candidates {
		if n == 0 {
			o.features[mentionRival] = c.features[rivalBest]
		}
		if n <= secondMention {
			o.features[n] = float32(c.p)
		}
		o.features[mentionTotal] += float32(c.p)
		o.features[mentionCount]++
	}
}

func (o *option) bestOther(bestFirst []*option) float32 {
	for _, other := range bestFirst {
		if other != o {
			return float32(other.candidates[0].p)
		}
	}
	return 0
}

func (s *search) titleHeld(e *Entry) float32 {
	var held, whole float32
	for _, k := range e.title {
		rarity := s.rarity(k)
		if whole += rarity; s.places[k] != nil {
			held += rarity * s.places[k][0].weight
		}
	}
	return held / (whole + 0.3)
}

// phrasesHeld returns, by known code, how much of a phrase the note holds, and how surely it holds a lead term.
func (s *search) phrasesHeld() (phrases, leads []float32) {
	k := s.known
	phrases, leads = make([]float32, len(k.Codes)), make([]float32, len(k.Codes))
	seen := make([]bool, len(k.Phrases))
	for _, w := range s.distinctKeys() {
		for _, i := range k.byWord[w] {
			if seen[i] {
				continue
			}
			seen[i] = true
			p := &k.Phrases[i]
			var held, whole float32
			for n, keys := range p.slots {
				rarity := k.rarity(p.Words[n])
				if whole += rarity; s.places[keys[0]] != nil {
					held += rarity
				} else if s.places[keys[len(keys)-1]] != nil {
					held += 0.7 * rarity
				}
			}
			code := k.position[p.Code]
			phrases[code] = max(phrases[code], held/(whole+1))
			if places := s.places[p.Words[0]]; places != nil {
				leads[code] = max(leads[code], s.tags[places[0].token][leadTag(p.Code.Kind)]/float32(1+len(k.byWord[p.Words[0]])/8))
			}
		}
	}
	return phrases, leads
}

func (d *document) distinctKeys() []key {
	keys := make([]key, 0, len(d.tokens))
	for _, t := range d.tokens {
		if !t.joining && t.word >= "a" {
			keys = append(keys, t.key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// similarLessons returns, by known code, its share among the lessons nearest to the note by TF-IDF cosine.
func (s *search) similarLessons() []float32 {
	const neighbours = 40
	k := s.known
	cosines, order := make([]float32, k.Lessons), make([]int, k.Lessons)
	for _, w := range s.distinctKeys() {
		rarity := k.rarity(w)
		for _, lesson := range k.Holders[w] {
			cosines[lesson] += rarity * rarity
		}
	}
	for i := range cosines {
		cosines[i], order[i] = cosines[i]/k.Norms[i], i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cosines[b], cosines[a]) })
	order = order[:min(len(order), neighbours)]
	total := float32(math.SmallestNonzeroFloat32)
	for _, lesson := range order {
		total += cosines[lesson] * cosines[lesson]
	}
	shares := make([]float32, len(k.Codes))
	for _, lesson := range order {
		for _, code := range k.charts[lesson] {
			shares[code] += cosines[lesson] * cosines[lesson] / total
		}
	}
	return shares
}
