package atc

import (
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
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
		for _, o := range r.choose(s, g.use) {
			o.share *= s.weight
			g.options = merge(g.options, o, sum)
		}
	}
	g.addWholeName(t.Verbatim)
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
		slices.ContainsFunc(r.fromIndex(ingredients), func(o option) bool { return o.basis <= byClass })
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
		return slices.ContainsFunc(r.entries[general.Substance], func(e *entry) bool {
			return e.alone() && e.listed && !e.vaccine && generic[r.lexicon.Name(general.Substance)] && r.inClass(g, &class{groups: []string{e.code}})
		})
	}
	return slices.DeleteFunc(slices.Clone(set), func(general medicine.Ingredient) bool {
		return slices.ContainsFunc(set, func(g medicine.Ingredient) bool { return describes(general, g) })
	})
}

// generic names stand for a group of substances.
var generic = map[string]bool{"vitamin d": true, "iron": true, "calcium": true, "estrogen": true, "artificial tears": true}

// addWholeName proposes the codes whose name the verbatim is, where reading it
// as ingredients did not find them.
func (g *reading) addWholeName(verbatim string) {
	ids := g.whole[wholeKey(verbatim)]
	if ids == nil && len(g.options) == 0 {
		ids = g.whole[wholeKey(g.Query)]
	}
	if len(ids) == 0 {
		return
	}
	understood := len(g.Unknown) == 0 && slices.ContainsFunc(g.options, func(o option) bool {
		return o.basis == byName && (slices.Contains(ids, o.id) || g.d.Concepts[ids[0]].Level < substanceLevel)
	})
	if understood {
		return
	}
	g.Verbatim = medicine.Verbatim{Query: g.Query, Vaccine: true}
	g.options, g.setAside, g.brand, g.several = nil, nil, nil, false
	for _, id := range ids {
		fit := g.use.Fit(g.d.Concepts[id].Code)
		fit.WrongRoute = fit.WrongRoute && len(ids) > 1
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
			next /= 10
		}
	}
	normalise(g.options)
}

func (g *reading) Plan() terminology.Plan {
	plan := terminology.Plan{Query: g.Query, Setting: g.use.Setting() + strings.Join(g.Labels, " ")}
	for _, o := range g.options {
		plan.Proposals = append(plan.Proposals, o.id)
	}
	if len(g.options) > 0 {
		best := g.options[0]
		plan.Settled = best.basis == byArticle ||
			best.basis != byPart && len(g.Corrections) == 0 && g.worst() == medicine.Remark && !best.fit.WrongRoute
	}
	return plan
}

// worst returns the most serious kind of unexplained word.
func (g *reading) worst() medicine.UnknownKind {
	worst := medicine.Remark
	for _, u := range g.Unknown {
		worst = max(worst, u.Kind)
	}
	return worst
}
