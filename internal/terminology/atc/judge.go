package atc

import (
	"math"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
)

type features []terminology.Feature

func (f *features) add(name string, value float64) {
	if value != 0 {
		*f = append(*f, terminology.Feature{Name: name, Value: value})
	}
}

func (f *features) flag(name string, set bool) {
	if set {
		f.add(name, 1)
	}
}

var basisFeatures = map[basis]string{
	byClass: "by class", byOthers: "by unnamed others", byRegister: "by register",
	byPart: "leaves an ingredient out", byArticle: "article", byWholeName: "by whole name",
}

func (g *reading) Judge(candidates []terminology.Evidence) terminology.Judgement {
	j := terminology.Judgement{
		Verdicts:   make([]terminology.Verdict, len(candidates)),
		None:       features{{Name: "none", Value: 1}},
		Objections: g.objections(),
	}
	doubts := g.doubts()
	matched, unmatched := g.words()
	for i, c := range candidates {
		at := slices.IndexFunc(g.options, func(o option) bool { return o.id == c.Concept })
		if at < 0 {
			j.Verdicts[i] = g.judgeFound(c)
			continue
		}
		o := g.options[at]
		v := terminology.Verdict{Features: g.describe(o, doubts), Objection: g.objection(o), Matched: matched, Unmatched: unmatched}
		for _, m := range g.Ingredients {
			if g.holds(o.leaves, m.Ingredient) {
				v.Matched = slices.DeleteFunc(slices.Clone(v.Matched), func(w string) bool { return w == m.Words })
				v.Unmatched = append(slices.Clip(v.Unmatched), m.Words)
			}
		}
		j.Verdicts[i] = v
	}
	return j
}

// words returns the names that were recognised, and the words that were not.
func (g *reading) words() (matched, unmatched []string) {
	for _, b := range g.Brands {
		matched = append(matched, b.Name)
	}
	for _, m := range g.Ingredients {
		matched = append(matched, m.Words)
	}
	matched = slices.DeleteFunc(matched, func(w string) bool { return slices.Contains(g.setAside, w) })
	return matched, slices.Concat(g.setAside, g.unknown(medicine.Remark))
}

// unknown returns the unexplained words of a kind, or a more serious one.
func (g *reading) unknown(least medicine.UnknownKind) []string {
	var found []string
	for _, u := range g.Unknown {
		if u.Kind >= least {
			found = append(found, u.Word)
		}
	}
	return found
}

// doubts describes how surely the verbatim was read, which bears on all of its options alike.
func (g *reading) doubts() features {
	var f features
	f.flag("unknown remark", len(g.Unknown) > 0 && g.worst() == medicine.Remark)
	f.add("unknown words in name", math.Log1p(float64(len(g.unknown(medicine.InName)))))
	f.flag("unknown ingredient", g.worst() == medicine.Added)
	f.flag("name set aside", len(g.setAside) > 0)
	if len(g.Corrections) > 0 {
		rate := 0.0
		for _, c := range g.Corrections {
			rate = max(rate, float64(c.Edits)/float64(len(c.Read)))
		}
		f.add("typing errors per five letters", 5*rate)
		f.flag("look-alike", g.lookAlike() != nil)
	}
	if b := g.brand; b != nil {
		f.add("by brand", 1)
		f.flag("brand family", len(b.Products) == 0)
		f.flag("brand guessed", b.Guessed)
	}
	return f
}

// leastShare keeps a hopeless option's feature from outweighing all the others.
const leastShare = 1e-4

func (g *reading) describe(o option, doubts features) features {
	f := make(features, 0, len(doubts)+6)
	f.add("proposed", 1)
	f.add("log share", math.Log(max(o.share, leastShare)))
	f.flag(basisFeatures[o.basis], o.basis != byName)
	if o.basis == byArticle {
		return f
	}
	f.flag("combination never registered", (o.basis == byClass || o.basis == byOthers) && !o.registered)
	f.flag("wrong route", o.fit.WrongRoute)
	f.flag("antigen without vaccine", o.vaccine && !g.Vaccine && g.brand == nil)
	return append(f, doubts...)
}

// judgeFound rates a candidate that search or a language model found, and the rules did not.
func (g *reading) judgeFound(c terminology.Evidence) terminology.Verdict {
	concept := g.d.Concepts[c.Concept]
	var v terminology.Verdict
	var name []string
	for _, at := range c.Names {
		name = append(name, medicine.Tokens(g.names[at].Text)...)
	}
	if len(name) == 0 {
		name = medicine.Tokens(concept.Name)
	}
	query := strings.Fields(g.Query)
	keys := medicine.Tokens(g.Query)
	for i, key := range keys[:min(len(keys), len(query))] {
		if slices.Contains(name, key) {
			v.Matched = append(v.Matched, query[i])
		} else {
			v.Unmatched = append(v.Unmatched, query[i])
		}
	}
	var f features
	f.add("found", 1)
	f.add("bm25", c.BM25)
	f.add("trigrams", c.Gram)
	f.add("vector above a half", 2*max(c.Dense-0.5, 0))
	f.add("words matched", float64(len(v.Matched))/float64(max(len(keys), 1)))
	f.flag("found beside a proposal", len(g.options) > 0)
	f.flag("found with wrong route", g.use.Fit(concept.Code).WrongRoute)
	v.Features = f
	if c.BM25 > 0 || c.Gram > 0 || c.Dense > 0 {
		v.Objection = "No name in the dictionary accounts for the verbatim; this one is only similar."
	}
	return v
}
