package condition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Past these limits a verbatim is a narrative. Its beginning is read, and it is deferred.
const (
	mostBytes  = 600
	mostTokens = 40
)

// proposed is how many concepts the rules put forward.
const proposed = 10

type reading struct {
	*rules
	verbatim    string
	tokens      []token // as written
	corrected   []token
	corrections []correction
	wordings    []wording
	exact       []int32 // names that equal the verbatim
	objections  []string
	leaders     []match // the best name of each proposal, best first
}

func (r *rules) Read(term terminology.Term) terminology.Reading {
	v := &reading{rules: r, verbatim: words.Squeeze(term.Verbatim[:min(len(term.Verbatim), mostBytes)])}
	v.tokens = split(v.verbatim)
	v.exact = r.byText[fingerprint(v.tokens)]
	if len(v.tokens) > mostTokens || len(term.Verbatim) > mostBytes && len(strings.TrimSpace(term.Verbatim)) > mostBytes {
		v.tokens = v.tokens[:min(len(v.tokens), mostTokens)]
		if len(v.exact) == 0 {
			v.objections = append(v.objections, "The text is too long to be a single term.")
		}
	}
	v.interpret()
	v.propose()
	return v
}

// interpret lists the ways in which the verbatim might be put.
func (v *reading) interpret() {
	v.corrected, v.corrections = v.correct(v.abbreviations.apply(v.join(v.tokens), nil))
	v.addWording(v.corrected)
	if fused := v.fused(v.tokens); fused != nil {
		fused, _ = v.correct(v.abbreviations.apply(v.join(fused), nil))
		v.addWording(fused)
	}
	if i := slices.IndexFunc(v.corrected, func(t token) bool { return v.ambiguous[t.text] != nil }); i >= 0 {
		for _, meaning := range v.ambiguous[v.corrected[i].text] {
			spelt := standIn(v.corrected[i:i+1], strings.Fields(respell(meaning))...)
			v.addWording(slices.Concat(v.corrected[:i], spelt, v.corrected[i+1:]))
		}
		v.objectToAbbreviation(v.corrected[i])
	}
	v.wordings = v.reword(v.wordings)
	v.objectToVagueness()
}

func (v *reading) addWording(tokens []token) {
	t := v.parse(tokens, false, text{})
	left := slices.IndexFunc(t.parts, func(p part) bool { return p.sense == v.left })
	right := slices.IndexFunc(t.parts, func(p part) bool { return p.sense == v.right })
	if v.detailed && left >= 0 && right >= 0 {
		t.parts[left].sense, t.sources[left] = v.bilateral, t.sources[left]|t.sources[right]
		t.parts, t.sources = slices.Delete(t.parts, right, right+1), slices.Delete(t.sources, right, right+1)
	}
	v.wordings = append(v.wordings, wording{text: t})
}

// objectToAbbreviation lets an ambiguous abbreviation pass where it is spelt
// out too, or is a part of a longer name in the dictionary.
func (v *reading) objectToAbbreviation(t token) {
	meanings := v.ambiguous[t.text]
	spelt := slices.ContainsFunc(v.wordings[1:], func(w wording) bool { return len(w.parts) < len(v.wordings[0].parts) })
	if !spelt && (len(v.exact) == 0 || len(v.tokens) == 1) {
		v.objections = append(v.objections, fmt.Sprintf("%q is ambiguous: it may mean %s.", t.written, strings.Join(meanings, " or ")))
	}
}

func (v *reading) objectToVagueness() {
	parts := v.wordings[0].parts
	count, vague := 0, ""
	for _, p := range parts {
		if p.effective().substantive() || p.class == position || p.class == quality {
			count++
			if v.vague[v.written[p.form]] {
				vague = v.written[p.form]
			}
		}
	}
	switch {
	case count == 1 && vague != "":
		v.objections = append(v.objections, fmt.Sprintf("%q alone is too vague: ask where, or of what kind.", vague))
	case count == 0 && len(v.exact) == 0:
		v.objections = append(v.objections, "The text names no condition.")
	}
}

// propose finds the best name of each of the best concepts.
func (v *reading) propose() {
	var matches []match
	for _, n := range v.exact {
		matches = append(matches, v.exactMatch(n))
	}
	for i := range v.wordings {
		for _, n := range v.shortlist(v.wordings[i]) {
			if m := v.compare(&v.wordings[i], &v.names[n]); !m.clashes() || i == 0 {
				matches = append(matches, m)
			}
		}
	}
	order := make([]int, len(matches))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(matches[a].cost, matches[b].cost) })
	for _, i := range order {
		m := matches[i]
		sameUnit := func(other match) bool { return v.unit[other.concept()] == v.unit[m.concept()] }
		if len(v.leaders) < proposed && !slices.ContainsFunc(v.leaders, sameUnit) {
			v.leaders = append(v.leaders, m)
		}
	}
}

// exactMatch prefers, of names that differ only in spelling, the one that is spelt as the verbatim is.
func (v *reading) exactMatch(n int32) match {
	m := match{name: &v.names[n], wording: &v.wordings[0], exact: true, shared: 1, cost: -exactBonus}
	if words.Key(v.dictionary.Concepts[m.name.concept].Name) == words.Key(v.verbatim) {
		m.cost -= synonymCost
	}
	if m.name.kind == Retired {
		m.cost = synonymCost
	}
	if variants := v.variants[m.name.concept]; variants != nil && !m.name.whole {
		m.variant = &variants[0]
	}
	return m
}

func (m *match) concept() terminology.ID {
	if m.variant != nil {
		return m.variant.concept
	}
	return m.name.concept
}

// settledCost is the most that a match may cost for searching to be needless: a synonym and a qualifier or two.
const settledCost = 0.2

func (v *reading) Plan() terminology.Plan {
	var plan terminology.Plan
	for i := range v.leaders {
		plan.Proposals = append(plan.Proposals, v.leaders[i].concept())
	}
	// Coders' decisions are remembered under the query, so a side or degree is dropped
	// only where a name fits without it: "left ventricular failure" keeps its side.
	var dropped uint64
	if len(v.leaders) > 0 {
		m := &v.leaders[0]
		plan.Settled = m.cost <= settledCost && v.objection(m) == ""
		each(m.missing, m.wording.parts, func(i int, p part) {
			if c := p.effective(); !v.detailed && (c == side || c == degree) {
				dropped |= m.wording.sources[i]
			}
		})
	}
	var query []string
	for _, t := range v.corrected {
		if t.source&dropped == 0 {
			query = append(query, v.queryWord(t))
		}
	}
	plan.Query = strings.Join(query, " ")
	return plan
}

// queryWord gives "high", "raised" and "elevated" one spelling.
func (v *reading) queryWord(t token) string {
	if senses := v.word(t.text).senses; len(senses) == 1 && senses[0] == v.increased && !v.word(t.text).denied {
		return v.senses[v.increased].label
	}
	return strings.TrimPrefix(t.text, "#")
}

// writtenAs returns the verbatim's words whose bits are set.
func (v *reading) writtenAs(source uint64) []string {
	var list []string
	for _, t := range v.tokens {
		if t.source&source != 0 {
			list = append(list, t.written)
		}
	}
	return list
}
