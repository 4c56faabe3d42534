package atc

import (
	"cmp"
	"math"
	"slices"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
)

// basis is how a code accounts for a verbatim's ingredients.
type basis int

const (
	byName      basis = iota // it names them all
	byClass                  // "and diuretics"
	byOthers                 // "combinations"
	byRegister               // a register gives it to products with these ingredients
	byPart                   // it leaves an ingredient out
	byArticle                // a dressing or a food
	byVariant                // "plus" or a second strength hints at one of the substance's combinations
	byWholeName              // the verbatim is its name, which was not understood otherwise
)

// basisOdds favours the more specific code, as WHO's guidelines do.
var basisOdds = map[basis]float64{byName: 1, byClass: 0.05, byOthers: 0.001}

// option is a code that the rules propose.
type option struct {
	id    terminology.ID
	basis basis
	share float64 // of the rules' belief; a verbatim's options sum to 1 at most
	fit   medicine.Fit
	// registered says that a product is known with these ingredients.
	registered bool
	noSalt     bool // it is for one salt of a mineral, and none was named
	conflict   bool // the route contradicts the form, or the trade name
	loose      bool // it is a group, for ingredients of the right kinds
	vaccine    bool
	leaves     []medicine.Ingredient // what it leaves out
}

// choose proposes the codes for one sense, with shares that sum to 1.
func (r *rules) choose(s sense, use medicine.Use) []option {
	use = brandUse(s.products, use)
	options := r.covering(s, use)
	sound := func(o option) bool { return !o.fit.WrongRoute || o.registered }
	if len(s.ingredients) < 2 || slices.ContainsFunc(options, sound) {
		return options
	}
	// No code has them all, or none for this route. The first is usually the main one.
	for i := range options {
		options[i].share *= 0.1
	}
	const later = 0.3
	for i, g := range s.ingredients {
		for _, o := range r.covering(sense{ingredients: []medicine.Ingredient{g}}, use) {
			o.basis, o.leaves = byPart, slices.Delete(slices.Clone(s.ingredients), i, i+1)
			if i > 0 {
				o.share *= later
			}
			if o.fit.WrongRoute {
				o.share *= later * later
			}
			options = merge(options, o, sum)
		}
	}
	return normalise(options)
}

// brandUse adds what a trade name implies to what was stated, which prevails.
func brandUse(products []*product, use medicine.Use) medicine.Use {
	var route medicine.Route
	for _, p := range products {
		route = route.Or(p.use.Route)
		if len(use.Cues) == 0 {
			use.Cues = p.use.Cues
		}
		if len(use.Milligrams) == 0 {
			use.Milligrams = p.use.Milligrams
		}
	}
	if !use.Route.Known() || use.Route.Agrees(route) || use.Route.Possible&route.Likely != 0 {
		use.Route = use.Route.And(route)
	} else if route.Known() && use.Route.Likely&route.Possible == 0 {
		use.Conflict = true
	}
	return use
}

// covering rates every code that accounts for all of a sense's ingredients.
func (r *rules) covering(s sense, use medicine.Use) []option {
	options := r.fromIndex(s.ingredients)
	known := r.compositions[r.setKey(s.ingredients)]
	var general tally
	if known != nil {
		general = count(known.coded, use)
	}
	own := count(s.products, use)

	// A register's code is only a last resort where the index names the ingredients.
	odds := basisOdds[byOthers] * 5
	for _, t := range general {
		if r.least[t.id] <= len(s.ingredients) && !slices.ContainsFunc(options, func(o option) bool { return o.id == t.id || r.d.Concepts[o.id].Parent == t.id }) {
			noSalt := len(s.ingredients) == 1 && r.lexicon.Mineral(s.ingredients[0].Substance) && len(s.ingredients[0].Salts) == 0
			options = append(options, option{id: t.id, basis: byRegister, share: odds * t.part, noSalt: noSalt})
		}
	}
	for i := range options {
		o := &options[i]
		o.fit, o.registered, o.conflict = use.Fit(r.d.Concepts[o.id].Code), known != nil, use.Conflict
		if o.basis == byRegister && use.Route.Known() {
			o.fit.WrongRoute, o.fit.Weight = false, max(o.fit.Weight, 0.1)
		}
		o.share *= o.fit.Weight * r.registerOdds(*o, general, own, len(s.ingredients) > 1 && o.basis != byName, use.Route.Known())
	}
	return normalise(options)
}

// registerOdds is how far the registers favour a code: those of all products
// with the ingredients, and those of the trade name's own. How many products a
// country has says little about one patient, so between codes that name the
// ingredients that never decides by itself.
func (r *rules) registerOdds(o option, general, own tally, combined, routed bool) float64 {
	odds := 1.0
	if all := general.of(r.d, o.id); len(general) > 0 {
		switch {
		case combined:
			odds = 0.1 + 2.8*all.part
		case routed:
			odds = 0.4 + 2.5*all.part
		default:
			odds = 1 + all.part
		}
		if all.strength {
			odds *= 1.5
		}
	}
	if mine := own.of(r.d, o.id); len(own) > 0 {
		odds *= 1 + 40*mine.part
	}
	return odds
}

// fromIndex returns the index's codes for a set of ingredients, not yet normalised.
func (r *rules) fromIndex(ingredients []medicine.Ingredient) []option {
	var options []option
	try := func(e *entry) {
		salts, ok := r.covers(e, ingredients)
		if !ok {
			return
		}
		o := option{id: e.id, vaccine: e.vaccine}
		switch {
		case e.others != noOthers && len(e.named) == 0:
			o.basis, salts = byOthers, 0.01 // "antibiotics in combination with other drugs" fits almost anything
		case e.others != noOthers && len(ingredients) > len(e.named):
			o.basis = byOthers
		case len(e.classes) > 0:
			o.basis = byClass
		}
		if !e.alone() {
			salts = math.Pow(salts, 0.6) // a named salt must not outweigh a named ingredient
		}
		o.share = basisOdds[o.basis] * salts * math.Pow(4, float64(len(e.named)))
		if o.loose = r.d.Concepts[e.id].Level < substanceLevel && len(e.named) == 0; o.loose {
			o.share *= 0.1
		}
		o.noSalt = salts < 1 && len(e.named) > 0 && r.lexicon.Mineral(e.named[0].Substance)
		options = merge(options, o, func(a, b float64) float64 { return max(a, b) })
	}
	for _, g := range ingredients {
		for _, e := range r.entries[g.Substance] {
			try(e)
		}
	}
	if len(ingredients) > 1 {
		for _, e := range r.unnamed {
			try(e)
		}
	}
	return options
}

// merge adds an option, or combines its share with that of the same code. The
// greater one's basis stands.
func merge(options []option, o option, combine func(a, b float64) float64) []option {
	at := slices.IndexFunc(options, func(other option) bool { return other.id == o.id })
	if at < 0 {
		return append(options, o)
	}
	both := combine(options[at].share, o.share)
	if o.share > options[at].share {
		options[at] = o
	}
	options[at].share = both
	return options
}

func sum(a, b float64) float64 { return a + b }

func normalise(options []option) []option {
	total := 0.0
	for _, o := range options {
		total += o.share
	}
	for i := range options {
		options[i].share /= total
	}
	return options
}

func sortOptions(options []option) {
	slices.SortFunc(options, func(a, b option) int { return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.id, b.id)) })
}
