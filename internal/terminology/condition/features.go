package condition

import (
	"math"
	"slices"

	"rubric/internal/terminology"
)

// field sums up a term's options, so that each can be described against its rivals.
type field struct {
	cheapest       float32
	nearest, least float64 // the highest and lowest score that dense search gave
	exact          bool
	searched       bool
}

func survey(options []option) field {
	f := field{cheapest: worstCost, least: 1}
	for _, o := range options {
		f.cheapest = min(f.cheapest, o.best.cost)
		f.exact = f.exact || o.best.exact
		f.searched = f.searched || o.evidence.Gram > 0
		if o.evidence.Dense > 0 {
			f.nearest, f.least = max(f.nearest, o.evidence.Dense), min(f.least, o.evidence.Dense)
		}
	}
	return f
}

// worstCost caps a cost, so that a long verbatim's misses do not drown the other evidence.
const worstCost = 3

// The names of the features that count unmatched senses, by class.
var missingFeatures, extraFeatures = func() (missing, extra [classCount]string) {
	for c, info := range classes {
		missing[c], extra[c] = "missing.qualifier", "extra.qualifier"
		if slices.Contains([]class{other, strange, finding, organ, site, direction, generic, residual, pace}, class(c)) {
			missing[c], extra[c] = "missing."+info.name, "extra."+info.name
		}
	}
	return missing, extra
}()

func (v *reading) features(o *option, f field, objected bool) []terminology.Feature {
	m, l := &o.best, make(terminology.Features, 0, 20)
	cost := float64(min(max(m.cost, 0), worstCost))
	l.Add("cost", cost)
	l.Add("fit", math.Exp(-4*cost))
	l.Flag("cheapest", m.cost <= f.cheapest)
	l.Flag("exact", m.exact)
	l.Flag("literal", m.literal)
	l.Flag("unopposed", !objected)
	l.Flag("unrelated", m.shared == 0)
	l.Flag("crossed", m.crossed)
	l.Add("synonyms", float64(min(m.synonyms, 2)))
	l.Add("reworded", float64(m.wording.reworded))
	l.Add("loose", float64(m.wording.loose))
	l.Flag("broader", m.broader > 0)
	l.Flag("residual", m.residual)
	l.Flag("catch-all", m.catchAll)
	l.Flag("vaguer", m.vaguer)
	l.Flag("beaten", f.exact && m.cost > f.cheapest)
	l.Flag("whole", m.missing == 0 && m.extra == 0)
	l.Add("votes", math.Log(float64(1+min(v.votes[o.unit], 6))))
	l.Flag("hinted", m.hinted > 0)
	l.Flag("akin", m.akin > 0)
	if m.name.kind != "" {
		l.Add("name."+m.name.kind, 1)
	}
	v.describeGaps(&l, o)
	v.describeUnit(&l, o)
	l.Add("bm25", o.evidence.BM25)
	if f.nearest == 0 {
		l.Add("ngram.alone", o.evidence.Gram)
	} else {
		l.Add("ngram", o.evidence.Gram)
		// A concept that dense search did not return lies below the last one that it did.
		l.Add("vector", max(o.evidence.Dense, f.least-0.05))
		l.Flag("vector.first", o.evidence.Dense == f.nearest)
	}
	if v.traits != nil {
		l = append(l, v.traits(m.concept())...)
	}
	return l
}

func (v *reading) describeGaps(l *terminology.Features, o *option) {
	m := &o.best
	var missing, extra [classCount]float64
	var lost, whole float32
	for _, p := range m.wording.parts {
		whole += v.missingCost(p)
	}
	implied := false
	each(m.missing, m.wording.parts, func(_ int, p part) {
		missing[v.unexplained(m, p)] = 1
		lost += v.missingCost(p)
		implied = implied || p.class.substantive() && v.unitHas(o.unit, p)
	})
	each(m.extra, m.name.parts, func(_ int, p part) {
		if !p.is(absent) && p.class != negation {
			extra[p.effective()] = 1
		}
	})
	for c := range classCount {
		l.Add(missingFeatures[c], missing[c])
		l.Add(extraFeatures[c], extra[c])
	}
	l.Add("missing.share", float64(lost/max(whole, 0.01)))
	l.Flag("missing.implied", implied)
}

// unitNames returns the first names of the concepts that agree at the coding level.
func (v *reading) unitNames(unit terminology.ID) []int32 {
	names := v.byUnit[v.base[unit]]
	return names[:min(len(names), mostNames)]
}

func (v *reading) unitHas(unit terminology.ID, p part) bool {
	return slices.ContainsFunc(v.unitNames(unit), func(n int32) bool { return has(v.names[n].parts, p) })
}

// describeUnit tells how well the option's own title fits, whichever name led to it.
// A concept with many names is a common one.
func (v *reading) describeUnit(l *terminology.Features, o *option) {
	l.Add("names", math.Log(float64(max(len(v.byUnit[v.base[o.unit]]), 1)))/2)
	m := o.best
	if title := v.titles[v.base[o.unit]]; title >= 0 && &v.names[title] != m.name {
		m = v.compare(m.wording, &v.names[title])
	}
	l.Add("title.fit", math.Exp(-2*float64(max(m.cost, 0))))
	l.Flag("title.whole", m.cost <= settledCost/2)
	l.Flag("title.covers", m.missing == 0)
	l.Flag("title.unrelated", m.shared == 0)
}

func (v *reading) noneFeatures(f field) []terminology.Feature {
	l := terminology.Features{{Name: "none", Value: 1}}
	l.Flag("none.searched", f.searched)
	l.Flag("none.vector", f.nearest > 0)
	l.Add("none.cost", float64(max(f.cheapest, 0)))
	l.Flag("none.corrected", len(v.corrections) > 0)
	return l
}
