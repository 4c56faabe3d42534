package atc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
	"rubric/internal/words"
)

// reading is one term as the rules understand it.
type reading struct {
	*rules
	medicine.Verbatim
	use     medicine.Use
	options []option // best first

	// setAside names what the verbatim also holds, in brackets or after the
	// strength, and no code combines with the rest.
	setAside []string
	brand    *medicine.BrandMention // the trade name that supplied the ingredients, if one did
	single   *medicine.Ingredient   // if it was read as one substance
	sameName []terminology.ID       // the codes whose name the verbatim is
	several  bool                   // that name stands for different sets of ingredients
}

// Limits on the work for one verbatim. A medicine with more ingredients is a food or a multivitamin.
const (
	mostBrands  = 4
	mostOptions = 12
)

func (r *rules) read(t terminology.Term) *reading {
	g := &reading{rules: r, Verbatim: r.lexicon.Read(t.Verbatim)}
	g.use = medicine.NewUse(g.Verbatim, t.Route, t.Form, t.Dose, t.Indication)
	for _, s := range g.senses() {
		if len(s.ingredients) == 1 && g.single == nil {
			g.single = &s.ingredients[0]
		}
		for _, o := range r.choose(s, g.use) {
			o.share *= s.weight
			g.options = merge(g.options, o, sum)
		}
	}
	if g.single == nil { // "Augmentin Duo" has the two ingredients that the word announces
		g.Unknown = slices.DeleteFunc(g.Unknown, func(u medicine.Unknown) bool { return u.Word == "duo" && g.brand != nil })
	}
	g.addVariants()
	g.addWholeName(t)
	g.addArticle()
	sortOptions(g.options)
	g.options = g.options[:min(len(g.options), mostOptions)]
	return g
}

// senses works out the sets of ingredients that the names in the verbatim stand for.
func (g *reading) senses() []sense {
	var main, aside []medicine.Ingredient
	for _, m := range g.Ingredients {
		if m.Aside {
			aside = append(aside, m.Ingredient)
		} else {
			main = append(main, m.Ingredient)
		}
	}
	senses := []sense{{ingredients: main, weight: 1}}
	for i := range g.Brands[:min(len(g.Brands), mostBrands)] {
		senses = g.withBrand(senses, &g.Brands[i], aside)
	}
	for i := range senses {
		s := &senses[i]
		all := g.specific(g.union(s.ingredients, aside))
		if s.ingredients = g.specific(s.ingredients); len(all) <= len(s.ingredients) || g.combine(all) {
			s.ingredients = all
		} else if i == 0 {
			for _, m := range g.Ingredients {
				if !g.holds(s.ingredients, m.Ingredient) && g.holds(all, m.Ingredient) {
					g.setAside = append(g.setAside, m.Words)
				}
			}
		}
	}
	return senses
}

// combine reports whether a product or a code is known with exactly these ingredients.
func (r *rules) combine(ingredients []medicine.Ingredient) bool {
	return r.compositions[r.setKey(ingredients)] != nil ||
		slices.ContainsFunc(r.fromIndex(ingredients), func(o option) bool { return o.basis <= byClass && r.d.Concepts[o.id].Level == substanceLevel })
}

// withBrand reconciles a trade name with what is known so far. It may restate
// the ingredients, complete them, or be another medicine.
func (g *reading) withBrand(senses []sense, b *medicine.BrandMention, aside []medicine.Ingredient) []sense {
	meanings := g.brandSenses(b.Brand)
	var next []sense
	for _, s := range senses {
		stated := g.union(s.ingredients, aside)
		agreeing := g.agreeing(meanings, stated)
		switch {
		case len(agreeing) > 0:
			if len(g.Corrections) == 1 && len(stated) == 1 && len(g.Brands) == 1 {
				g.Corrections = nil // of two names for one medicine, one was spelt right
			}
		case len(s.ingredients) > 0 && (b.Aside || b.Guessed):
			if len(b.Products) > 0 && !b.Guessed {
				g.setAside = append(g.setAside, b.Name)
			}
			next = append(next, s)
			continue
		case len(s.ingredients) == 0 && len(aside) > 0:
			// The substance in brackets says what this country's product holds.
			g.setAside = append(g.setAside, b.Name)
			next = append(next, sense{ingredients: aside, weight: s.weight})
			continue
		default:
			agreeing = meanings
		}
		total := 0.0
		for _, m := range agreeing {
			total += m.weight
		}
		for _, m := range agreeing[:min(len(agreeing), mostSenses)] {
			joint := sense{g.union(s.ingredients, m.ingredients), slices.Concat(s.products, m.products), s.weight * m.weight / total}
			if len(joint.ingredients) > len(m.ingredients) && len(g.specific(joint.ingredients)) > len(m.ingredients) {
				joint.products = nil
			}
			if len(joint.ingredients) > len(stated) {
				g.brand, g.several = b, len(agreeing) > 1
			}
			next = append(next, joint)
		}
	}
	return next[:min(len(next), mostSenses)]
}

// agreeing returns the meanings that have exactly the stated ingredients, or
// failing that, those that have them among others.
func (r *rules) agreeing(meanings []sense, stated []medicine.Ingredient) []sense {
	var exact, wider []sense
	for _, m := range meanings {
		switch n := len(r.specific(r.union(m.ingredients, stated))); {
		case len(stated) == 0 || n > len(m.ingredients):
		case n <= len(stated):
			exact = append(exact, m)
		default:
			wider = append(wider, m)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return wider
}

// specific drops an ingredient that only describes another: the "insulin" of
// "Lantus (insulin)", the "vitamin D" of "vitamin D (colecalciferol)".
func (r *rules) specific(set []medicine.Ingredient) []medicine.Ingredient {
	if len(set) < 2 {
		return set
	}
	describes := func(general, g medicine.Ingredient) bool {
		if general.Substance == g.Substance {
			return false
		}
		if r.lexicon.Mineral(general.Substance) && len(general.Salts) > 0 {
			return false
		}
		if slices.Contains(strings.Fields(r.lexicon.Name(g.Substance)), r.lexicon.Name(general.Substance)) {
			return true
		}
		members := r.classes[r.lexicon.Name(general.Substance)+" preparations"]
		return members != nil && r.inClass(g, members)
	}
	return slices.DeleteFunc(slices.Clone(set), func(general medicine.Ingredient) bool {
		return slices.ContainsFunc(set, func(g medicine.Ingredient) bool { return describes(general, g) })
	})
}

// addVariants suggests a substance's combinations, where the verbatim hints at
// a second ingredient without naming it: "losartan plus", "lisinopril 20/12.5".
func (g *reading) addVariants() {
	if g.single == nil || !g.Variant && !g.TwoStrengths {
		return
	}
	var variants []option
	for _, e := range g.entries[g.single.Substance] {
		if fit := g.use.Fit(e.code); e.least == 2 && !fit.WrongRoute {
			variants = merge(variants, option{id: e.id, basis: byVariant, fit: fit, share: fit.Weight * float64(1+g.marketed[e.id])}, sum)
		}
	}
	const odds = 8
	for _, o := range normalise(variants) {
		o.share *= odds
		g.options = merge(g.options, o, sum)
	}
	if len(variants) > 0 {
		normalise(g.options)
	}
}

// addWholeName proposes the codes whose name the verbatim is, where reading it
// as ingredients did not find them.
func (g *reading) addWholeName(t terminology.Term) {
	ids := g.whole[wholeKey(t.Verbatim)]
	bare := ids != nil // then its words, such as "oral" or "anti", are all part of the name
	if !bare && len(g.options) == 0 {
		ids = g.whole[wholeKey(g.Query)]
	}
	if g.sameName = ids; len(ids) == 0 {
		return
	}
	understood := len(g.Unknown) == 0 && slices.ContainsFunc(g.options, func(o option) bool {
		return o.basis == byName && (slices.Contains(ids, o.id) || g.d.Concepts[ids[0]].Level < substanceLevel)
	})
	if understood {
		return
	}
	if g.Unknown, g.Corrections = nil, nil; bare {
		g.Verbatim = medicine.Verbatim{Query: cmp.Or(g.Query, words.Key(t.Verbatim))}
	}
	g.options, g.setAside, g.brand, g.single, g.several = nil, nil, nil, nil, false
	for _, id := range ids {
		fit := g.use.Fit(g.d.Concepts[id].Code)
		fit.WrongRoute = fit.WrongRoute && (!bare || t.Route != "")
		g.options = append(g.options, option{id: id, basis: byWholeName, share: fit.Weight, fit: fit})
	}
	normalise(g.options)
}

// addArticle puts a dressing's or a food's group ahead of any substance that it holds.
func (g *reading) addArticle() {
	if len(g.Article) == 0 {
		return
	}
	// A medicine that merely comes with a needle, or is called a formula, stays a medicine.
	substances, next := 0.03, 1.0
	if g.ArticleAside && len(g.options) > 0 && g.options[0].basis != byPart && !g.options[0].fit.WrongRoute {
		g.Article = nil
		return
	}
	for i := range g.options {
		g.options[i].share *= substances
	}
	for _, code := range g.Article {
		if id := g.nearest(code); id != terminology.None {
			g.options = merge(g.options, option{id: id, basis: byArticle, share: next}, sum)
			next /= 20
		}
	}
	normalise(g.options)
}

func (g *reading) Plan() terminology.Plan {
	plan := terminology.Plan{Query: g.Query, Setting: g.setting()}
	for _, o := range g.options {
		plan.Proposals = append(plan.Proposals, o.id)
	}
	// Vectors find meaning, which a made-up name lacks, and a recognised one has no need of.
	plan.Lexical = len(g.options) > 0 || !strings.Contains(g.Query, " ")
	if len(g.options) > 0 {
		best := g.options[0]
		plan.Settled = best.basis == byArticle ||
			best.basis != byPart && g.guess() == nil && g.lookAlike() == nil && g.worst() == medicine.Remark && !best.fit.WrongRoute
	}
	return plan
}

// setting is what a coder's decision on the query also rests on. Strength
// counts only where it could choose between codes.
func (g *reading) setting() string {
	setting := fmt.Sprint(g.use.Setting(), g.Labels, g.Negation != "", g.Doubt != "", g.Alternatives, g.TwoStrengths)
	if len(g.options) > 1 {
		setting += fmt.Sprint(g.use.Milligrams)
	}
	return setting
}

// worst returns the most serious kind of unexplained word.
func (g *reading) worst() medicine.UnknownKind {
	worst := medicine.Remark
	for _, u := range g.Unknown {
		worst = max(worst, u.Kind)
	}
	return worst
}
