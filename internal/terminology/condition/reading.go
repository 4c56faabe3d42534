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
	mostBytes  = 1000
	mostTokens = 40
)

// proposed is how many concepts the rules put forward.
const proposed = 10

const noCondition = "The text names no condition."

type reading struct {
	*rules
	verbatim    string
	tokens      []token // as written
	corrected   []token
	corrections []correction
	shorthand   *token // an ambiguous abbreviation
	wordings    []wording
	exact       []int32 // names that equal the verbatim
	placeholder bool
	objections  []string
	leaders     []match                // the best name of each proposal, best first
	votes       map[terminology.ID]int // how many names of a unit fit in full
}

func (r *rules) Read(term terminology.Term) terminology.Reading {
	v := &reading{rules: r, verbatim: words.Squeeze(term.Verbatim[:min(len(term.Verbatim), mostBytes)])}
	v.tokens = split(v.verbatim)
	v.exact = r.byText[fingerprint(v.tokens)]
	if len(v.tokens) > mostTokens || len(term.Verbatim) > mostBytes {
		v.tokens = v.tokens[:min(len(v.tokens), mostTokens)]
		if len(v.exact) == 0 {
			v.objections = append(v.objections, "The text is too long to be a single term.")
		}
	}
	v.interpret()
	if v.placeholder = slices.Contains(r.placeholders, words.Key(v.verbatim)); v.placeholder {
		v.objections = []string{noCondition}
	} else {
		v.propose()
	}
	return v
}

// interpret lists the ways in which the verbatim might be put.
func (v *reading) interpret() {
	v.corrected, v.corrections = v.correct(v.expand(v.tokens, nil))
	v.addWording(v.corrected)
	if fused := v.fused(v.tokens); fused != nil {
		fused, _ = v.correct(v.expand(fused, nil))
		v.addWording(fused)
	}
	v.expandAmbiguous()
	v.expandInitials()
	v.affirm()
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

// affirm lets a verbatim that is negated as a whole suggest the condition that it
// denies, so that the coder sees what it is about. Being loose, that is never accepted.
func (v *reading) affirm() {
	w := v.wordings[0]
	if slices.ContainsFunc(w.parts, func(p part) bool { return p.class.substantive() && !p.is(absent) }) ||
		!slices.ContainsFunc(w.parts, func(p part) bool { return p.is(absent) }) {
		return
	}
	w.parts, w.loose = slices.Clone(w.parts), 1
	for i, p := range w.parts {
		if w.parts[i].marks &^= absent; p.class == negation {
			w.parts[i].marks |= absent // so that no name's "without" accounts for it
		}
	}
	v.wordings = append(v.wordings, w)
}

// expandAmbiguous adds a wording for each meaning of the first ambiguous abbreviation.
func (v *reading) expandAmbiguous() {
	i := slices.IndexFunc(v.corrected, func(t token) bool { return v.ambiguous[t.text] != nil })
	if i < 0 {
		return
	}
	v.shorthand = &v.corrected[i]
	for _, meaning := range v.ambiguous[v.shorthand.text] {
		spelt := standIn(v.corrected[i:i+1], strings.Fields(respell(meaning))...)
		v.addWording(slices.Concat(v.corrected[:i], spelt, v.corrected[i+1:]))
	}
}

// expandInitials guesses that an unknown short word is the initials of a name.
func (v *reading) expandInitials() {
	i := slices.IndexFunc(v.corrected, func(t token) bool { return v.byInitials[t.text] != nil && !v.knows(t.text) })
	if i < 0 {
		return
	}
	for _, n := range v.byInitials[v.corrected[i].text] {
		w := wording{text: v.parse(slices.Concat(v.corrected[:i], v.corrected[i+1:]), false, text{}), reworded: 2, loose: 2}
		for _, p := range v.names[n].parts {
			if p.class != direction && !p.is(optional) {
				w.add(p, v.corrected[i].source)
			}
		}
		v.wordings = append(v.wordings, w)
	}
}

func (v *reading) objectToVagueness() {
	count, vague := 0, ""
	for _, p := range v.wordings[0].parts {
		if p.effective().substantive() || p.class == position || p.class == quality {
			count++
			if v.vague[v.written[p.form]] {
				vague = v.written[p.form]
			}
		}
	}
	switch {
	case len(v.wordings[0].parts) == 0 && len(v.exact) == 0:
		v.objections = append(v.objections, noCondition)
	case count == 1 && vague != "" && (len(v.exact) == 0 || len(v.tokens) == 1):
		v.objections = append(v.objections, fmt.Sprintf("%q alone is too vague: ask where, or of what kind.", vague))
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
	v.votes = map[terminology.ID]int{}
	order := make([]int, len(matches))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(matches[a].cost, matches[b].cost) })
	for _, i := range order {
		m := matches[i]
		if m.missing == 0 && m.extra == 0 && m.cost <= settledCost && !m.exact {
			v.votes[v.unit[m.concept()]]++
		}
		sameUnit := func(other match) bool { return v.unit[other.concept()] == v.unit[m.concept()] }
		if len(v.leaders) < proposed && !slices.ContainsFunc(v.leaders, sameUnit) {
			v.leaders = append(v.leaders, m)
		}
	}
}

// exactMatch prefers, of names that differ only in spelling, the one that is spelt as the verbatim is.
func (v *reading) exactMatch(n int32) match {
	m := match{name: &v.names[n], wording: &v.wordings[0], exact: true, shared: 1, cost: -exactBonus}
	if title := v.dictionary.Concepts[m.name.concept].Name; strings.EqualFold(title, v.verbatim) {
		m.cost, m.literal = m.cost-2*inflectedCost, true
	} else if words.Key(title) == words.Key(v.verbatim) {
		m.cost, m.literal = m.cost-inflectedCost, true
	}
	if m.name.indirect {
		m.cost, m.exact, m.literal = remoteCost, false, false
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
	plan := terminology.Plan{Settled: v.placeholder}
	for i := range v.leaders {
		plan.Proposals = append(plan.Proposals, v.leaders[i].concept())
	}
	// Coders' decisions are remembered under the query, so a side or degree is dropped
	// only where a name fits without it: "left ventricular failure" keeps its side.
	var dropped uint64
	if len(v.leaders) > 0 {
		m := &v.leaders[0]
		plan.Settled = m.cost <= settledCost && v.objection(m) == ""
		plan.Lexical = v.accountedFor()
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
	// Where the rules are unsure, what they dropped may be what made a coder choose.
	if !plan.Settled {
		plan.Setting = strings.ToLower(strings.Join(v.writtenAs(dropped), " "))
	}
	return plan
}

// accountedFor reports whether the proposals that add nothing explain, between them, every word
// that might name a condition. That holds for a negation, a misspelling or a list of two.
func (v *reading) accountedFor() bool {
	var open uint64
	for i, p := range v.wordings[0].parts {
		if c := p.effective(); c == finding || c == other || c == strange || c == organ || c == direction {
			open |= v.wordings[0].sources[i]
		}
	}
	for i := range v.leaders {
		if m := &v.leaders[i]; !m.clashes() && m.akin == 0 && m.wording.loose == 0 && v.addition(m) == "" {
			explained, _ := m.explains()
			open &^= explained
		}
	}
	return open == 0
}

// queryWord gives "high", "raised" and "elevated" one spelling. It undoes a guess at
// a misspelling, or a decision about the word that was guessed would pass to this one.
func (v *reading) queryWord(t token) string {
	if t.typed != "" {
		return t.typed
	}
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
