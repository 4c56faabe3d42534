package notes

import (
	"context"
	"slices"
	"sort"

	"rubric/internal/notes/tagger"
)

// lesson is a coded note, ready to be learned from.
type lesson struct {
	*document
	english     bool
	entries     []*Entry // its distinct codes
	marks       []labelMark
	byCode      map[Code][]int // the tokens of each code's evidence
	tagFeatures [][]uint32
	tags        []uint8
	tagged      []tagger.Sentence
}

// labelMark is a label as tokens.
type labelMark struct {
	*Entry
	tokens      []int
	lead        int // -1 until it is known
	twoWordLead bool
	vocabulary  []sense
}

// prepare leaves out the labels whose code the dictionaries lack. A code
// without spans is placed where the index finds it, if it does.
func (l *Library) prepare(ctx context.Context, from Lesson) (*lesson, error) {
	d := parse(from.Text)
	p := &lesson{document: d, english: l.isEnglish(d), tagFeatures: l.tagFeatures(d), byCode: map[Code][]int{}}
	for _, label := range from.Labels {
		e := l.Entry(label.Code)
		if e == nil {
			continue
		}
		if !slices.Contains(p.entries, e) {
			p.entries = append(p.entries, e)
		}
		m := labelMark{Entry: e, tokens: d.within(label.Spans), lead: -1}
		if leads := d.within(Spans{label.Lead}); len(leads) > 0 && slices.Contains(m.tokens, leads[0]) {
			m.lead, m.twoWordLead = leads[0], len(leads) == 2 && leads[1] == leads[0]+1
		}
		p.add(l, m)
	}
	if len(p.byCode) == len(p.entries) {
		return p, nil
	}
	s := l.newSearch(d, blank.Known, p.english)
	if err := s.gather(ctx, nil); err != nil {
		return nil, err
	}
	s.sift(nil)
	s.judge(nil)
	for _, c := range s.candidates {
		if p.has(c.Code) && p.byCode[c.Code] == nil {
			p.add(l, labelMark{Entry: c.Entry, tokens: c.tokens, lead: c.lead})
		}
	}
	return p, nil
}

func (l *lesson) add(library *Library, m labelMark) {
	if len(m.tokens) > 0 {
		m.vocabulary = library.vocabulary(m.Entry)
		l.marks, l.byCode[m.Code] = append(l.marks, m), append(l.byCode[m.Code], m.tokens...)
	}
}

// within returns the tokens that spans touch, in order and without joining words.
func (d *document) within(spans Spans) []int {
	var tokens []int
	for _, span := range spans {
		i := sort.Search(len(d.tokens), func(i int) bool { return d.tokens[i].End > span.Start })
		for ; i < len(d.tokens) && d.tokens[i].Start < span.End; i++ {
			if !d.tokens[i].joining {
				tokens = append(tokens, i)
			}
		}
	}
	slices.Sort(tokens)
	return slices.Compact(tokens)
}

// codesAt reports whether the lesson has a code, with evidence at one of the tokens if it has evidence at all.
func (l *lesson) codesAt(code Code, tokens []int) bool {
	evidence := l.byCode[code]
	if evidence == nil {
		return l.has(code)
	}
	return slices.ContainsFunc(tokens, func(i int) bool { return slices.Contains(evidence, i) })
}

// settleLeads gives evidence without a lead term the word that most often
// opens evidence of its kind when it occurs at all, and then tags every token.
func settleLeads(lessons []*lesson) {
	occurs, opens := map[key]float32{}, map[key]float32{}
	for _, l := range lessons {
		for _, t := range l.tokens {
			occurs[t.key]++
		}
		for _, m := range l.marks {
			if first, last := l.tokens[m.tokens[0]], l.tokens[m.tokens[len(m.tokens)-1]]; m.lead >= 0 {
				opens[l.tokens[m.lead].key.mix(hash(m.Kind))]++
			} else if last.rank-first.rank < len(m.tokens) {
				opens[first.key.mix(hash(m.Kind))]++
			} else {
				for _, i := range m.tokens {
					opens[l.tokens[i].key.mix(hash(m.Kind))] += 0.3
				}
			}
		}
	}
	for _, l := range lessons {
		tags := make([]uint8, len(l.tokens))
		for n, m := range l.marks {
			var most float32
			for _, i := range m.tokens {
				w := l.tokens[i].key
				if share := opens[w.mix(hash(m.Kind))] / (occurs[w] + 1); m.lead < 0 && (share > most || l.marks[n].lead < 0) {
					l.marks[n].lead, most = i, share
				}
				if tags[i] == outside {
					tags[i] = uint8(leadTag(m.Kind) + 1)
				}
			}
		}
		for _, m := range l.marks {
			if tags[m.lead] != diagnosisLead {
				tags[m.lead] = uint8(leadTag(m.Kind))
			}
		}
		l.tags = tags
		l.sentences(func(from, to int) {
			l.tagged = append(l.tagged, tagger.Sentence{Features: l.tagFeatures[from:to], Tags: tags[from:to]})
		})
	}
}
