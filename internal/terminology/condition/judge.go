package condition

import (
	"math"
	"slices"

	"rubric/internal/terminology"
)

// option is the candidates that agree at the coding level, such as the LLTs of one PT.
type option struct {
	unit     terminology.ID
	speaker  int // the candidate with the closest name
	best     match
	evidence terminology.Evidence // the best score from each search
}

func (v *reading) Judge(candidates []terminology.Evidence) terminology.Judgement {
	j := terminology.Judgement{Verdicts: make([]terminology.Verdict, len(candidates)), Objections: v.objections}
	var options []option
	for i, c := range candidates {
		m := v.closest(c.Concept)
		if j.Verdicts[i] = v.verdict(c.Concept, &m); j.Verdicts[i].Pruned != "" {
			continue
		}
		at := slices.IndexFunc(options, func(o option) bool { return o.unit == v.unit[c.Concept] })
		if at < 0 {
			at, options = len(options), append(options, option{unit: v.unit[c.Concept], speaker: i, best: m})
		}
		o := &options[at]
		if m.cost < o.best.cost {
			o.speaker, o.best = i, m
		}
		e := &o.evidence
		e.BM25, e.Gram, e.Dense = max(e.BM25, c.BM25), max(e.Gram, c.Gram), max(e.Dense, c.Dense)
	}
	field := survey(options)
	for i := range options {
		verdict := &j.Verdicts[options[i].speaker]
		verdict.Features = v.features(&options[i], field, verdict.Objection != "")
	}
	j.None = v.noneFeatures(field)
	if len(options) == 0 && !v.placeholder {
		j.Objections = v.withWarning(j.Objections)
	}
	return j
}

// withWarning explains a term that has no candidate to carry the reason, as when all are negated.
func (v *reading) withWarning(objections []string) []string {
	w := &v.wordings[0]
	m := match{name: &name{}, wording: w, missing: all(w.parts)}
	if omitted := v.omitted(&m); omitted[negation] != 0 {
		return append(slices.Clone(objections), v.omission(&m))
	}
	return objections
}

// mostNames bounds how many of one concept's names are compared. The proposals have searched them all.
const mostNames = 40

// closest returns the match of the name that fits best among a concept's.
func (v *reading) closest(id terminology.ID) match {
	for _, m := range v.leaders {
		if m.concept() == id {
			return m
		}
	}
	best := match{name: &name{concept: id}, wording: &v.wordings[0], missing: all(v.wordings[0].parts), cost: math.MaxFloat32}
	compared := 0
	for _, n := range v.byUnit[v.unit[v.base[id]]] {
		if v.names[n].concept != v.base[id] {
			continue
		}
		for i := range v.wordings {
			if m := v.compare(&v.wordings[i], &v.names[n]); m.cost < best.cost {
				best = m
			}
		}
		if compared++; compared*len(v.wordings) >= mostNames {
			break
		}
	}
	return best
}

// explains returns the verbatim's words that the name accounts for, and those that it does not.
func (m *match) explains() (matched, unmatched uint64) {
	for i, source := range m.wording.sources {
		if matched |= source; m.missing&(1<<i) != 0 {
			unmatched |= source
		}
	}
	return matched &^ unmatched, unmatched
}

func (v *reading) verdict(id terminology.ID, m *match) terminology.Verdict {
	matched, unmatched := m.explains()
	verdict := terminology.Verdict{
		Matched: v.writtenAs(matched), Unmatched: v.writtenAs(unmatched),
		Features: []terminology.Feature{{Name: "outranked", Value: 1}},
	}
	switch {
	case m.cost == math.MaxFloat32:
		verdict.Pruned = "Terms cannot be coded to it."
	case m.clashes():
		verdict.Pruned = v.contradiction(m)
	case m.concept() != id:
		verdict.Pruned = "The text does not ask for this side or detail."
	default:
		verdict.Objection = v.objection(m)
	}
	return verdict
}
