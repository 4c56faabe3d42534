package notes

import (
	"slices"
	"strings"

	"rubric/internal/terminology"
)

// candidate is a code for one lead term, with what each source says for it.
type candidate struct {
	*Entry
	lead     int
	tokens   []int // the evidence, from the source that fits best
	fit      float32
	path     *path
	features [featureCount]float32
	logit, p float64
}

type candidateKey struct {
	lead  int
	entry *Entry
}

func (s *search) candidate(lead int, e *Entry) *candidate {
	c := s.found[candidateKey{lead, e}]
	if c == nil {
		c = &candidate{Entry: e, lead: lead, tokens: []int{lead}}
		s.found[candidateKey{lead, e}], s.candidates = c, append(s.candidates, c)
	}
	return c
}

func (c *candidate) offer(tokens []int, fit float32) {
	if fit > c.fit {
		c.tokens, c.fit = slices.Sorted(slices.Values(tokens)), fit
	}
}

// sideNear finds the side that a note gives a candidate, in its phrase or else
// in the words before it. Two sides together mean both.
func (s *search) sideNear(c *candidate) (found side, token, distance int) {
	const reach = 60
	distance = reach + 1
	var near [bothSides + 1]int
	for _, name := range []string{"left", "right", "bilateral", "both"} {
		for _, anchor := range []int{c.tokens[0], c.tokens[len(c.tokens)-1]} {
			p := s.nearest(slot{hash(stem(name))}, anchor, reach, nil)
			if d := s.distance(anchor, p.token); p.weight > 0.25 {
				if d <= 3 {
					near[sides[name]]++
				}
				if d < distance {
					found, token, distance = sides[name], p.token, d
				}
			}
		}
	}
	if s.english && near[leftSide] > 0 && near[rightSide] > 0 {
		found = bothSides
	}
	return found, token, distance
}

// takeSides adds, for a code that has sides, the one on the side that the note gives.
func (s *search) takeSides() {
	for _, c := range s.candidates {
		if s.onSide(c.Entry, leftSide) == nil {
			continue
		}
		found, token, distance := s.sideNear(c)
		closeness := 1 / (1 + float32(distance)/4)
		switch found {
		case noSide:
			c.features[sideWrong] = flag(c.side != noSide)
		case c.side:
			if c.features[sideRight] = closeness; distance <= 2 && !slices.Contains(c.tokens, token) {
				c.tokens = slices.Sorted(slices.Values(append(c.tokens, token)))
			}
		default:
			c.features[sideWrong] = closeness
			// Where no code means both sides, each side has its own.
			wanted := []side{found}
			if found == bothSides && s.onSide(c.Entry, found) == nil {
				wanted = []side{leftSide, rightSide}
			}
			for _, each := range wanted {
				if other := s.onSide(c.Entry, each); other != nil {
					s.moveSide(c, other, token, closeness)
				}
			}
		}
	}
}

func (s *search) moveSide(c *candidate, to *Entry, token int, closeness float32) {
	sided := s.candidate(c.lead, to)
	if sided == c {
		c.features[sideWrong], c.features[sideRight] = 0, closeness
	} else if sided.fit < c.fit {
		sided.features, sided.path = c.features, c.path
		sided.features[sideWrong], sided.features[sideRight], sided.features[sideMoved] = 0, closeness, 1+flag(c.side != noSide)
		tokens := slices.DeleteFunc(slices.Clone(c.tokens), func(i int) bool { return i == token || i != c.lead && sides[s.gloss(i)] != noSide })
		sided.offer(append(tokens, token), c.fit)
	}
}

// describe adds the features that do not depend on the source.
func (s *search) describe(c *candidate) {
	f, t, tag := &c.features, s.tokens[c.lead], leadTag(c.Kind)
	f[leadTagged], f[leadMain] = s.tags[c.lead][tag], s.mainTerm(c.lead, c.Kind)
	f[leadRarity], f[leadShort] = s.rarity(t.key), flag(len(t.word) <= 2 && !t.capitals || t.word < "a")
	if s.english && !slices.ContainsFunc(c.tokens, func(i int) bool { return !cues.everyday[s.tokens[i].word] && s.tokens[i].word != "up" }) {
		f[leadShort] = 1
	}
	f[evidenceTagged] = 1
	for _, i := range c.tokens {
		f[evidenceTagged] = min(f[evidenceTagged], 1-s.tags[i][outside])
	}
	phrase := s.widen(c.lead, c.Kind)
	for _, i := range phrase {
		if slices.Contains(c.tokens, i) {
			f[phraseCovered] += 1 / float32(len(phrase))
		} else if !slices.ContainsFunc(s.senses[i], func(x sense) bool { return slices.Contains(c.title, x.Key) }) {
			f[phraseLeft] += s.tags[i][tag+1]
		}
	}
	for _, i := range c.tokens {
		f[phraseOutside] += flag(!slices.Contains(phrase, i))
	}
	for n, reach := range []int{3, 12, phraseReach} {
		var whole float32
		for _, k := range c.title {
			whole += s.rarity(k)
			f[titleNear+n] += s.rarity(k) * s.nearest(slot{k}, c.lead, reach, nil).weight
		}
		f[titleMissing] = whole - f[titleNear+n]
		f[titleNear+n] /= max(whole, 0.01)
	}
	for bit := range contextRoles {
		f[contextFeatures+bit] = flag(t.context&(1<<bit) != 0)
	}
	// "History of" is what these codes mean, so it does not count against them.
	if title := strings.ToLower(c.Title); strings.Contains(title, "history of") || strings.Contains(title, "status") {
		f[contextFeatures+3] *= flag(!strings.HasPrefix(title, "family"))
		f[codePast] = 2*flag(t.context&(Historical|Relative) != 0) - 1
	}
	f[inConclusion], f[inAside], f[inList] = flag(t.section == conclusion), flag(t.section == aside), flag(t.listed && t.section == conclusion)
	f[besideConclusion] = flag(s.concluded && t.section != conclusion && c.Kind == terminology.Diagnosis)
	f[position] = float32(c.lead) / float32(len(s.tokens))
	s.describeCode(c)
}

func (s *search) describeCode(c *candidate) {
	f, k, lead := &c.features, s.known, s.tokens[c.lead].key
	f[codeProcedure], f[codeIncomplete], f[codeLength] = flag(c.Kind == terminology.Procedure), flag(!c.Billable), float32(len(c.Value))
	f[codeChapter], f[codeUnspecified] = float32(c.Value[0]), flag(strings.Contains(c.Title, "nspecified"))
	if c.Kind == terminology.Diagnosis {
		f[codeSymptom], f[codeCircumstance] = flag(c.Value[0] == 'R'), flag(c.Value[0] >= 'V')
		f[codeObstetric] = flag(c.Value[0] == 'O' || c.Value[0] == 'P')
	} else {
		// Measurement, therapy and a look from outside are a visit's routine.
		f[codeCircumstance] = 2 * flag(strings.ContainsAny(c.Value[:1], "4789FGH") || c.Value[0] == '0' && c.Value[2] == 'J' && !strings.Contains(c.Title, "Endoscopic"))
	}
	f[codeLessons], f[categoryLessons] = logarithm(k.count(c.Code)), logarithm(k.categories[c.category])
	uses := float32(k.Uses[lead])
	f[leadUses] = logarithm(k.Uses[lead])
	f[leadCode] = float32(k.Uses[lead.mix(hash(c.Value))]) / (uses + 1)
	f[leadCategory] = float32(k.Uses[lead.mix(hash(c.category.Value)).mix(useInCategory)]) / (uses + 1)
	f[wordsCategory] = 1
	for _, i := range c.tokens {
		if w := s.tokens[i].key; i != c.lead {
			f[wordsCategory] = min(f[wordsCategory], (float32(k.Uses[w.mix(hash(c.Value[:2])).mix(useInBlock)])+0.1)/(float32(k.Uses[w.mix(useAtAll)])+1))
		}
	}
}

// describeRivals tells each candidate how the others stand: those that want
// the same words, and those that reach the same code elsewhere.
func (s *search) describeRivals() {
	byToken, best, total := map[int][]*candidate{}, map[*Entry][2]float64{}, map[*Entry]float64{}
	qualified, injured := map[key]float64{}, 0.0
	for _, c := range s.candidates {
		if lead := s.tokens[c.lead].key; len(c.tokens) > 1 {
			qualified[lead] = max(qualified[lead], c.p)
		}
		if c.Kind == terminology.Diagnosis && c.Value[0] == 'S' {
			injured = max(injured, c.p)
		}
		for _, i := range c.tokens {
			byToken[i] = append(byToken[i], c)
		}
		top := best[c.Entry]
		best[c.Entry] = [2]float64{max(top[0], c.p), max(top[1], min(top[0], c.p))}
		total[c.Entry] += c.p
	}
	for _, c := range s.candidates {
		f := &c.features
		f[ownChance], f[sameCodeTotal] = float32(c.p), float32(total[c.Entry]-c.p)
		if f[sameCodeBest] = float32(best[c.Entry][0]); best[c.Entry][0] == c.p {
			f[sameCodeBest] = float32(best[c.Entry][1])
		}
		for _, other := range byToken[c.lead] {
			if other.Entry == c.Entry || other.Kind != c.Kind {
				continue
			}
			p := float32(other.p)
			f[rivalBest], f[rivalTotal] = max(f[rivalBest], p), f[rivalTotal]+p
			f[rivalAhead] = max(f[rivalAhead], float32(min(other.logit-c.logit, 3)))
			if len(other.tokens) > len(c.tokens) && !slices.ContainsFunc(c.tokens, func(i int) bool { return !slices.Contains(other.tokens, i) }) {
				f[rivalLonger] = max(f[rivalLonger], p)
			}
			if other.category == c.category {
				f[rivalSibling] = max(f[rivalSibling], p)
			}
		}
		if len(c.tokens) == 1 {
			f[rivalElsewhere] = float32(qualified[s.tokens[c.lead].key]) * max(f[codeSymptom], 0.3)
		}
		f[explainsInjury] = float32(injured) * flag(c.Kind == terminology.Diagnosis && c.Value[0] >= 'V' && c.Value[0] <= 'Y')
		f[rivalShare] = float32(c.p) / (float32(c.p) + f[rivalTotal])
	}
}

// evidence widens a candidate over the words that follow it, while both the tagger and its code's title claim them.
func (s *search) evidence(c *candidate) []int {
	const leastTag = 0.3
	tokens := slices.Clone(c.tokens)
	inTitle := func(x sense) bool { return slices.Contains(c.title, x.Key) }
	for i := tokens[len(tokens)-1] + 1; i < len(s.tokens) && (s.tokens[i].before == ' ' || s.tokens[i].before == '-'); i++ {
		if s.tokens[i].joining {
			continue
		}
		if s.tags[i][leadTag(c.Kind)+1] <= leastTag || !slices.ContainsFunc(s.senses[i], inTitle) {
			break
		}
		tokens = append(tokens, i)
	}
	return tokens
}

func (s *search) mention(c *candidate) Mention {
	m := Mention{Spans: s.spans(s.evidence(c)), Lead: s.tokens[c.lead].Span, Context: s.tokens[c.lead].context, Probability: c.p}
	switch {
	case c.path != nil:
		m.Path = s.volumes[c.Kind].explain(c.path, c.Entry)
	case c.features[phraseVotes] > 0:
		m.Path = "Coded so in earlier notes"
	default:
		m.Path = "Search of titles, inclusion terms and the index"
	}
	return m
}

// explain writes a path as a coder would follow it.
func (v *volume) explain(p *path, e *Entry) string {
	steps := make([]string, len(p.Path))
	for i, step := range p.Path {
		steps[i] = strings.Join(strings.Fields(bracketed.ReplaceAllString(step, "")), " ")
	}
	text := "Index: " + strings.Join(steps, " › ")
	if p.Title {
		text = "Tabular list: " + p.Path[0]
	}
	if p.Via != "" {
		text += " (" + p.Via + ")"
	}
	code := v.Dictionary.Concepts[p.Concept].Code
	if text += " → " + code; code != e.Value {
		text += " → tabular list → " + e.Value
	}
	return text
}
