package notes

import (
	"math"
	"math/bits"
	"slices"

	"rubric/internal/notes/boost"
	"rubric/internal/notes/tagger"
	"rubric/internal/terminology"
)

// The tagger's tags. Each kind of code has one for its lead terms, followed by one for the rest of its evidence.
const (
	outside = iota
	diagnosisLead
	diagnosisEvidence
	procedureLead
	procedureEvidence
)

func leadTag(kind string) int {
	if kind == terminology.Procedure {
		return procedureLead
	}
	return diagnosisLead
}

// tagFeatures describes each token by its spelling, its neighbours and its standing in the index.
func (l *Library) tagFeatures(d *document) [][]uint32 {
	standings := map[key]key{}
	standing := func(t token) key {
		known, ok := standings[t.key]
		if !ok {
			for n, s := range append([]sense{{t.key, 1}}, l.cognates(t.stem, false)...) {
				if w := l.words[s.Key]; w != nil {
					known = key(1 + min(n, 1)).mix(key(bits.Len(uint(w.leads[0])) / 2)).mix(key(min(w.leads[1], 1))).mix(key(3 * w.leads[0] / (w.paths + 1)))
					break
				}
			}
			standings[t.key] = known
		}
		return known
	}
	all := make([][]uint32, len(d.tokens))
	for i, t := range d.tokens {
		near := func(step int, skipJoining bool) token {
			j := i + step
			for skipJoining && j >= 0 && j < len(d.tokens) && d.tokens[j].joining && d.tokens[j].sentence == t.sentence {
				j += step
			}
			if j < 0 || j >= len(d.tokens) || d.tokens[j].sentence != t.sentence {
				return token{}
			}
			return d.tokens[j]
		}
		end := func(t token, n int) key { return hash(t.stem[max(len(t.stem)-n, 0):]) }
		start := func(n int) key { return hash(t.stem[:min(len(t.stem), n)]) }
		last, next, lastFull, nextFull := near(-1, false), near(1, false), near(-1, true), near(1, true)
		shape := key(min(len(t.word), 12) / 3).mix(key(flag(t.capitals))).mix(key(flag(t.word < "a")))
		features := []key{
			0, t.key, hash(t.word), start(4), start(6), end(t, 2), end(t, 3), end(t, 5), shape,
			last.key, next.key, near(-2, false).key, near(2, false).key, lastFull.key, nextFull.key,
			t.key.mix(nextFull.key), t.key.mix(lastFull.key), t.key.mix(key(next.before)), last.key.mix(near(-2, false).key),
			key(t.before).mix(key(next.before)), key(t.context), t.key.mix(key(t.context & Negated)),
			standing(t), standing(t).mix(shape), standing(lastFull), standing(nextFull), end(nextFull, 3), end(lastFull, 3),
		}
		all[i] = make([]uint32, len(features))
		for n, f := range features {
			all[i][n] = uint32(f.mix(key(n)))
		}
	}
	return all
}

// tag marks lead terms and evidence: by the tagger if there is one, and in English also by the index's main terms.
func (s *search) tag(features [][]uint32) {
	s.tags = make([]tagger.Scores, len(s.tokens))
	if s.known.Tagger != nil {
		s.sentences(func(from, to int) { copy(s.tags[from:], s.known.Tagger.Marginals(features[from:to])) })
	}
}

// untaught reports whether the index must find the lead terms, since no tagger has seen enough to be trusted alone.
func (s *search) untaught() bool { return s.english || s.known.Lessons < enoughLessons }

const enoughLessons = 20

// mainTerm is the weight by which a token stands for a main term of the index.
func (s *search) mainTerm(i int, kind string) (weight float32) {
	for _, sense := range s.senses[i] {
		if s.leads(sense.Key, kind) > 0 {
			weight = max(weight, sense.Weight)
		}
	}
	return weight
}

// widen returns the words around a lead term that belong to its phrase.
func (s *search) widen(lead int, kind string) []int {
	const furthest, leastTag = 6, 0.25
	tag, tokens := leadTag(kind), []int{lead}
	for _, step := range []int{-1, 1} {
		for i := lead + step; i >= 0 && i < len(s.tokens) && s.distance(lead, i) <= furthest; i += step {
			t := s.tokens[i]
			if mark := s.tokens[max(i, i-step)].before; mark != ' ' && mark != '-' || s.english && cues.breaking[t.word] {
				break
			}
			if t.joining {
				continue
			}
			if !s.untaught() && s.tags[i][tag+1] < leastTag && s.tokens[max(i, i-step)].before != '-' {
				break
			}
			tokens = append(tokens, i)
		}
	}
	slices.Sort(tokens)
	return tokens
}

// leadOption is a token that may be a lead term, described by the tagger and by how well it could be coded.
type leadOption struct {
	token    int
	kind     string
	features []float32
}

func (o leadOption) start() float64 {
	return logit(0.7*float64(o.features[0]) + 0.3*float64(o.features[1]))
}

func (s *search) leadOptions() []leadOption {
	const leastTag = 0.03
	type standing struct{ best, total, phrase, within float32 }
	coded := map[[2]int]standing{}
	for _, c := range s.candidates {
		for _, i := range c.tokens {
			at, p := [2]int{i, leadTag(c.Kind)}, float32(c.p)
			x := coded[at]
			if i == c.lead {
				x.best, x.total, x.phrase = max(x.best, p), x.total+p, max(x.phrase, c.features[phraseFeatures+1])
			} else {
				x.within = max(x.within, p)
			}
			coded[at] = x
		}
	}
	// Coders mark one word of a phrase, and treat a word alike throughout a note.
	tagged := func(i, tag int) float32 {
		if i < 0 || i >= len(s.tokens) {
			return 0
		}
		return s.tags[i][tag]
	}
	type spread struct{ total, count float32 }
	throughout := map[key]spread{}
	for i, t := range s.tokens {
		throughout[t.key] = spread{throughout[t.key].total + s.tags[i][diagnosisLead] + s.tags[i][procedureLead], throughout[t.key].count + 1}
	}
	var options []leadOption
	for i, t := range s.tokens {
		for _, kind := range kinds {
			tag := leadTag(kind)
			if x := coded[[2]int{i, tag}]; x.best > leastTag || s.tags[i][tag] > leastTag {
				holders := float32(len(s.known.Holders[t.key]))
				options = append(options, leadOption{i, kind, []float32{
					s.tags[i][tag], x.best, x.total, x.phrase, x.within, s.tags[i][tag+1], holders, float32(s.known.Uses[t.key]) / (holders + 1),
					s.mainTerm(i, kind), s.rarity(t.key), float32(len(t.word)), float32(t.context), float32(tag),
					max(tagged(i-1, tag), tagged(i-2, tag)), max(tagged(i+1, tag), tagged(i+2, tag)), max(tagged(i+1, tag+1), tagged(i+2, tag+1)),
					throughout[t.key].total / throughout[t.key].count, throughout[t.key].count, float32(i) / float32(len(s.tokens)),
				}})
			}
		}
	}
	return options
}

// leadTerms decides on the lead terms. Until lessons can, the index's main terms do.
func (s *search) leadTerms(finder boost.Forest) []Lead {
	var leads []Lead
	for _, o := range s.leadOptions() {
		found := s.mainTerm(o.token, o.kind) > 0 || o.features[1] >= likely
		if finder != nil {
			found = boost.Sigmoid(o.start()+finder.Score(o.features)) >= likely
		}
		span := s.tokens[o.token].Span
		if !found || len(leads) > 0 && leads[len(leads)-1].Overlaps(span) {
			continue
		}
		// Some lead terms have two words.
		if next := o.token + 1; next < len(s.tokens) {
			if pair := s.tokens[o.token].key.mix(s.tokens[next].key); 2*s.known.Uses[pair.mix(useAsOneLead)] > s.known.Uses[pair.mix(useFromLead)] {
				span.End = s.tokens[next].End
			}
		}
		leads = append(leads, Lead{span, o.kind})
	}
	return leads
}

func logit(p float64) float64 {
	const least = 1e-9
	return math.Log(max(p, least) / max(1-p, least))
}

func flag(set bool) float32 {
	if set {
		return 1
	}
	return 0
}
