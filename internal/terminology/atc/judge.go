package atc

import (
	"math"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
)

var basisFeatures = map[basis]string{
	byClass: "by class", byOthers: "by unnamed others", byRegister: "by register",
	byPart: "leaves an ingredient out", byVariant: "hinted combination", byWholeName: "by whole name",
}

func (g *reading) Judge(candidates []terminology.Evidence) terminology.Judgement {
	j := terminology.Judgement{
		Verdicts:   make([]terminology.Verdict, len(candidates)),
		None:       terminology.Features{{Name: "none", Value: 1}},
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
		if j.Verdicts[i].Pruned = g.ruledOut(o); j.Verdicts[i].Pruned != "" {
			continue
		}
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
func (g *reading) doubts() terminology.Features {
	var f terminology.Features
	f.Flag("unknown remark", len(g.Unknown) > 0 && g.worst() == medicine.Remark)
	f.Add("unknown words in name", math.Log1p(float64(len(g.unknown(medicine.InName)))))
	f.Flag("unknown ingredient", g.worst() == medicine.Added)
	f.Flag("name set aside", len(g.setAside) > 0)
	if len(g.Corrections) > 0 {
		rate := 0.0
		for _, c := range g.Corrections {
			rate = max(rate, float64(c.Edits)/float64(len(c.Read)))
		}
		f.Add("typing errors per five letters", 5*rate)
		f.Flag("look-alike", g.lookAlike() != nil)
	}
	if b := g.brand; b != nil {
		f.Add("by brand", 1)
		f.Flag("brand family", len(b.Products) == 0)
		f.Flag("brand guessed", b.Guessed)
	}
	return f
}

// Under remoteShare an option is right only where the route or the label is
// wrong, and the rules cannot tell how often that is.
const remoteShare = 0.02

// remote counts the options among which o shares remoteShare, so that a
// substance with many narrow codes is no likelier to have one of them.
func (g *reading) remote(o option) int {
	if o.share >= remoteShare {
		return 1
	}
	return len(g.options) - slices.IndexFunc(g.options, func(o option) bool { return o.share < remoteShare })
}

func (g *reading) describe(o option, doubts terminology.Features) terminology.Features {
	f := make(terminology.Features, 0, len(doubts)+6)
	if len(g.Article) > 0 { // which group an article has is a matter of custom, unlike the choice of a substance's code
		f.Flag("article", o.basis == byArticle)
		f.Flag("article, second choice", o.basis == byArticle && o.share < 0.5)
		f.Flag("substance of an article", o.basis != byArticle)
		return f
	}
	f.Add("proposed", 1)
	// The share is meant as a probability already, and labelled sets choose between
	// codes by national custom. In tenths, its weight is held ten times closer to its prior.
	f.Add("log share, in tenths", math.Log(max(o.share, remoteShare)/float64(g.remote(o)))/10)
	f.Flag("group", g.d.Concepts[o.id].Level < substanceLevel)
	f.Flag(basisFeatures[o.basis], o.basis != byName)
	f.Flag("combination never registered", (o.basis == byClass || o.basis == byOthers) && !o.registered)
	f.Flag("wrong route", o.fit.WrongRoute)
	f.Flag("antigen without vaccine", o.vaccine && !g.Vaccine && g.brand == nil)
	return append(f, doubts...)
}

// A search always returns something. What shares no word with the verbatim
// must be this alike in one way, so that an unknown brand gets no suggestion.
const (
	alikeInLetters = 0.4
	alikeInMeaning = 0.6
	alikeAtStart   = 0.5 // four letters
)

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
	searched, start := c.BM25 > 0 || c.Gram > 0 || c.Dense > 0, sameStart(keys, name)
	if searched && len(v.Matched) == 0 && c.Gram < alikeInLetters && c.Dense < alikeInMeaning && start < alikeAtStart {
		v.Pruned = "It has too little in common with the verbatim."
		return v
	}
	var f terminology.Features
	f.Add("found", 1)
	f.Add("bm25", c.BM25)
	f.Add("trigrams", c.Gram)
	f.Add("vector above a half", 2*max(c.Dense-0.5, 0))
	f.Add("words matched", float64(len(v.Matched))/float64(max(len(keys), 1)))
	f.Add("same start", start)
	f.Add("marketed", math.Log1p(float64(g.marketed[c.Concept]))/5)
	f.Flag("found by everyday words", g.everyday())
	f.Flag("found beside a proposal", len(g.options) > 0)
	f.Flag("found with wrong route", g.use.Fit(concept.Code).WrongRoute)
	v.Features = f
	if searched {
		v.Objection = "No name in the dictionary accounts for the verbatim; this one is only similar."
	}
	return v
}

// sameStart rates the longest start that a word of the query shares with a
// name's first word. Trade names are often made of their substance's first letters.
func sameStart(query, name []string) float64 {
	const chance, sure = 2, 6
	longest := 0
	for _, word := range query {
		n := 0
		for len(name) > 0 && n < min(len(word), len(name[0]), sure) && word[n] == name[0][n] {
			n++
		}
		longest = max(longest, n)
	}
	return float64(max(longest-chance, 0)) / (sure - chance)
}
