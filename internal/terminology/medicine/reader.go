package medicine

import (
	"cmp"
	"slices"
	"strings"
)

// reader walks a verbatim's spans from left to right.
type reader struct {
	Verbatim
	x     *Lexicon
	spans []span

	stated, implied Route
	query           []string
	pending         []string // salts that came before their substance
	named           bool     // a medicine has been named
	tail            bool     // the name is over: a strength or a form has followed it
	restating       bool     // after "as" or "equivalent to"
	articled        bool     // an article has been named
	purpose         bool     // after "for"
}

func (r *reader) read() {
	for i, s := range r.spans {
		if s.tokens[0].joined || s.listed.role == roleJoin {
			r.restating = false
		}
		switch {
		case s.ingredient != nil:
			r.ingredient(i)
		case s.brand != nil:
			r.Brands = append(r.Brands, BrandMention{s.brand, r.aside(i), s.tokens[0].edits > 0})
			r.name(i)
		case s.salt:
			r.salt(i)
		case s.listed.role != 0:
			r.word(i)
		case s.tokens[0].number:
			r.number(i)
		default:
			r.unknown(i)
		}
	}
	r.Route = settle(r.stated, r.implied)
	r.Query = strings.Join(r.query, " ")
	// A salt of nothing that was named: "Phosphate Sandoz".
	if !r.named {
		for _, s := range r.spans {
			if s.salt {
				r.Unknown = append(r.Unknown, Unknown{Word: spell(s.tokens), Kind: InName})
			}
		}
	}
}

// before returns the role of the word before span i, looking past a strength.
func (r *reader) before(i int) role {
	for j := i - 1; j >= 0; j-- {
		if s := r.spans[j]; !s.tokens[0].number && s.listed.role != roleUnit && !s.salt {
			return s.listed.role
		}
	}
	return 0
}

// joined reports whether span i is tied to what came before, as in "A + B" or "A with 5 mg B".
func (r *reader) joined(i int) bool {
	return i > 0 && (r.spans[i].tokens[0].joined || r.before(i) == roleJoin)
}

func (r *reader) aside(i int) bool {
	return r.named && (r.tail || r.spans[i].tokens[0].bracket) && !r.joined(i)
}

// name notes what holds for any mention of a medicine.
func (r *reader) name(i int) {
	s := r.spans[i]
	switch r.before(i) {
	case roleOr:
		r.Alternatives = r.Alternatives || r.named
	case roleNegation, roleWithout:
		r.Negation = cmp.Or(r.Negation, spell(r.spans[i-1].tokens))
	}
	for _, t := range s.tokens {
		r.Vaccine = r.Vaccine || t.role() == roleVaccine
		if t.edits > 0 {
			r.Corrections = append(r.Corrections, Correction{t.typed, t.text, t.edits, t.rival})
		}
	}
	r.named, r.purpose = true, false
	r.query = append(r.query, spell(s.tokens))
}

// touches reports whether span j is a name that span i runs on with.
func (r *reader) touches(i, j int) bool {
	if j < 0 || j >= len(r.spans) || !r.spans[j].names() {
		return false
	}
	return !r.spans[max(i, j)].tokens[0].joined
}

// counterIon reports whether the metal at span i is only the salt of a
// neighbour, as in "losartan potassium" but not in "calcium vitamin D".
func (r *reader) counterIon(i int) bool {
	s := r.spans[i]
	metal := r.x.substances[s.ingredient.Substance]
	if !metal.mineral {
		_, isSalt := salts()[s.tokens[0].key] // perindopril arginine
		return isSalt && r.named && (r.restating || r.touches(i, i-1))
	}
	if !metal.counter && metal.name != "zinc" {
		return false
	}
	if r.restating && r.named {
		return true
	}
	for _, j := range []int{i - 1, i + 1} {
		if j < i && j > 0 && r.spans[j].salt && !s.tokens[0].joined {
			j-- // "tenofovir disoproxil potassium"
		}
		if !r.touches(i, j) || j > i && (len(s.ingredient.Salts) > 0 || r.spans[j].tokens[0].paused) {
			continue
		}
		other := r.spans[j].ingredient
		if other == nil {
			return metal.name == "sodium" && len(s.ingredient.Salts) == 0
		}
		if r.x.Mineral(other.Substance) || metal.name != "sodium" && isNutrient(r.x.Name(other.Substance)) {
			continue
		}
		// "Prednisolone sodium phosphate" is one substance; "glucose sodium chloride" is two.
		if len(s.ingredient.Salts) == 0 || metal.name == "sodium" && !slices.Contains(s.ingredient.Salts, skeleton("chloride")) && !s.tokens[0].paused {
			return true
		}
	}
	return false
}

func (r *reader) ingredient(i int) {
	s := r.spans[i]
	if r.counterIon(i) {
		keys := append([]string{skeleton(r.x.Name(s.ingredient.Substance))}, s.ingredient.Salts...)
		if n := len(r.Ingredients); n > 0 && r.Ingredients[n-1].Substance == s.ingredient.Substance {
			keys = keys[1:]
		}
		r.attach(i, keys...)
		return
	}
	if r.named && (r.before(i) == roleWithout && r.tail || r.isDiluent(i)) {
		return
	}
	m := Mention{s.ingredient.salted(r.pending...), spell(s.tokens), r.aside(i)}
	r.pending = nil
	same := slices.IndexFunc(r.Ingredients, func(other Mention) bool {
		return other.Substance == m.Substance && (!r.x.Mineral(m.Substance) || other.Has(m.Ingredient) || m.Has(other.Ingredient))
	})
	switch {
	case same >= 0:
		if !r.tail && r.joined(i) && !r.x.Mineral(m.Substance) { // "estradiol and estradiol with norethisterone"
			phases, _ := common().match(split("biphasic"))
			r.Cues = append(r.Cues, phases.groups...)
		}
		r.Ingredients[same].Ingredient = r.Ingredients[same].salted(m.Salts...)
	case r.restating && r.named && m.Aside:
	default:
		r.Ingredients = append(r.Ingredients, m)
		r.name(i)
	}
}

// isDiluent reports whether span i is only what a medicine is given in.
// "Glucose in saline" is a mixture of two such.
func (r *reader) isDiluent(i int) bool {
	vehicle := func(g Ingredient) bool { return isVehicle(r.x.Name(g.Substance)) }
	return r.before(i) == roleIn && vehicle(*r.spans[i].ingredient) && (len(r.Ingredients) == 0 || !vehicle(r.Ingredients[0].Ingredient))
}

func (r *reader) salt(i int) { r.attach(i, r.spans[i].tokens[0].key) }

// attach gives salts to the substance that they follow, or else to the next one.
func (r *reader) attach(i int, keys ...string) {
	if !r.tail {
		r.query = append(r.query, spell(r.spans[i].tokens))
	}
	n := len(r.Ingredients)
	switch {
	case n == 0 || r.joined(i):
		r.pending = append(r.pending, keys...)
	case !r.tail || n == 1:
		r.Ingredients[n-1].Ingredient = r.Ingredients[n-1].salted(keys...)
	}
}

func (r *reader) number(i int) {
	if i > 0 && (r.spans[i-1].names() || r.spans[i-1].unknown() && !r.tail) && (i+1 == len(r.spans) || r.spans[i+1].listed.role != roleUnit) {
		r.Labels = append(r.Labels, r.spans[i].tokens[0].text)
	}
	r.tail = r.named
	r.TwoStrengths = r.TwoStrengths || r.named && r.secondStrength(i)
	milligrams := 1.0 // a bare number after the name, as in "aspirin 81"
	if i+1 < len(r.spans) && r.spans[i+1].listed.role == roleUnit {
		milligrams = r.spans[i+1].listed.milligrams
	} else if i == 0 || !r.spans[i-1].names() {
		return
	}
	if v := r.spans[i].tokens[0].value() * milligrams; v > 0 {
		r.Milligrams = append(r.Milligrams, v)
	}
}

// secondStrength reports whether the number at span i is the 12.5 of "20/12.5" or "20 mg/12.5 mg".
func (r *reader) secondStrength(i int) bool {
	small := func(j int) bool { return r.spans[j].listed.milligrams > 0 && r.spans[j].listed.milligrams <= 1 }
	first := i - 1
	if first > 0 && small(first) {
		first--
	}
	if first < 0 || !r.spans[i].tokens[0].joined || !r.spans[first].tokens[0].number || r.spans[first].tokens[0].text == "1" {
		return false
	}
	if strings.HasPrefix(r.spans[i].tokens[0].text, "00") { // a WHODrug number: /00098801/
		return false
	}
	return i+1 == len(r.spans) || small(i+1) || r.spans[i+1].listed.role != roleUnit && r.spans[i+1].listed.role != roleFiller
}

func (r *reader) word(i int) {
	s := r.spans[i]
	text := spell(s.tokens)
	switch s.listed.role {
	case roleRoute:
		r.stated, r.tail, r.purpose = r.stated.Or(s.listed.route), r.named, false
	case roleForm:
		r.implied, r.tail, r.purpose = r.implied.And(s.listed.route), r.named, false
	case roleUnit:
		if r.named && !r.tail && len(text) == 1 && text != "%" { // the H of "Fucidin H"
			r.unknown(i)
		}
	case roleRestate:
		r.restating = true
	case roleFor:
		r.purpose = r.named
	case roleNegation:
		// "No. 3" is a number, and "not exceeding" in the small print denies nothing.
		if numbered := i+1 < len(r.spans) && r.spans[i+1].tokens[0].number; text != "no" || !numbered && !r.tail {
			r.Negation = cmp.Or(r.Negation, text)
			r.query = append(r.query, text)
		}
	case roleDoubt:
		r.Doubt = cmp.Or(r.Doubt, text)
	case roleOr:
		if !r.tail {
			r.query = append(r.query, text)
		}
	case roleVaccine:
		r.Vaccine = true
		r.query = append(r.query, text)
	case roleCue:
		r.Cues = append(r.Cues, s.listed.groups...)
		r.query = append(r.query, text)
	case roleArticle:
		r.article(s)
		r.query = append(r.query, text)
	case roleVariant, roleOrdinary:
		r.Variant = r.Variant || s.listed.role == roleVariant && !r.tail
		r.unknown(i)
	}
}

// article keeps the most specific kind of article that is named.
func (r *reader) article(s span) {
	r.ArticleAside = r.tail && (r.ArticleAside || !r.articled)
	r.articled = true
	if !slices.ContainsFunc(r.spans, func(o span) bool { return o.listed.role == roleArticle && o.listed.rank < s.listed.rank }) {
		r.Article = s.listed.groups
	}
}
