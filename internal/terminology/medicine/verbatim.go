package medicine

import (
	"cmp"
	"slices"
	"strings"
)

// Verbatim is what a text says about a medicine.
type Verbatim struct {
	Ingredients []Mention
	Brands      []BrandMention
	Route       Route
	Milligrams  []float64 // each strength that is given as a weight
	Cues        []string  // ATC groups that words such as "isophane" point to
	Article     []string  // ATC groups, if it is a dressing, a food or the like
	// ArticleAside says that the article is named only after a medicine's strength or form.
	ArticleAside bool
	Purpose      string   // what follows "for"
	Labels       []string // numbers without a unit that follow a name, as in "Tylenol 3"
	Unknown      []Unknown
	Corrections  []Correction

	Negation     string // the word that denies that it was taken
	Doubt        string // the word that makes it uncertain
	Alternatives bool   // one medicine or another
	Vaccine      bool
	TooLong      bool

	// Query is the text without strength, form, route and filler.
	Query string
}

// Mention is an ingredient that a verbatim names.
type Mention struct {
	Ingredient
	Words string
	// Aside marks one that stands in brackets or after the strength, with
	// nothing to join it to the rest. It may only restate or describe the first.
	Aside bool
}

// BrandMention is a trade name that a verbatim holds.
type BrandMention struct {
	*Brand
	Aside   bool
	Guessed bool // from a word that was spelt otherwise
}

// Unknown is a word that nothing explains.
type Unknown struct {
	Word string
	Kind UnknownKind
}

// UnknownKind says how much an unexplained word matters.
type UnknownKind int

// The kinds of unknown word, from the harmless up.
const (
	// Remark stands in brackets or after the strength, as a maker or a pack does.
	Remark UnknownKind = iota
	// InName stands with the name, and may change what it means.
	InName
	// Added is joined on like another ingredient, or marks a variant that has one.
	Added
)

// Correction is a typing error that was read as a name.
type Correction struct {
	Typed, Read string
	Edits       int
	LookAlike   string // another name that is nearly as close
}

// span is a run of tokens that was recognised as one thing, or one token that was not.
type span struct {
	tokens     []token
	at         int
	listed     listed
	ingredient *Ingredient
	brand      *Brand
	salt       bool
}

func (s span) names() bool { return s.ingredient != nil || s.brand != nil }

func (s span) unknown() bool {
	return !s.names() && !s.salt && s.listed.role == 0 && !s.tokens[0].number
}

// Read interprets a verbatim. Its cost is bounded whatever the text's length.
func (x *Lexicon) Read(text string) Verbatim {
	tokens, whole := tokenise(text)
	tokens = x.uncompound(tokens)
	spans := x.spans(tokens)
	named := slices.ContainsFunc(spans, func(s span) bool { return s.names() || s.listed.role == roleArticle })
	const mostCorrections = 6
	tried, corrected := 0, false
	for _, s := range spans {
		if t := s.tokens[0]; s.unknown() && !x.knows(t) && tried < mostCorrections {
			if len(t.key) > shortWord {
				tried++
			}
			if fixed, ok := x.correct(t, named); ok {
				tokens[s.at], corrected = fixed, true
			}
		}
	}
	if corrected {
		spans = x.spans(tokens)
	}
	r := reader{x: x, spans: spans}
	r.read()
	r.TooLong = !whole
	return r.Verbatim
}

// spans cuts tokens into the longest known phrases. At equal length a listed
// word beats a substance, which beats a brand.
func (x *Lexicon) spans(tokens []token) []span {
	spans := make([]span, 0, len(tokens))
	for at := 0; at < len(tokens); {
		rest := tokens[at:]
		s := span{at: at}
		l, n := common().match(rest)
		s.listed = l
		if g, m := x.matchSubstance(rest); m > n && (x.substances[g.Substance].coded || m > 1) {
			n, s = m, span{at: at}
			if x.substances[g.Substance].coded {
				s.ingredient = &g
			}
		}
		if b, m := x.matchBrand(rest); m > n || m == n && m > 0 && s.ingredient == nil && s.listed.role == 0 {
			n, s = m, span{at: at, brand: b}
		}
		if n == 0 {
			n = 1
			if _, s.salt = salts()[rest[0].key]; !s.salt && x.makers[rest[0].text] {
				s.listed.role = roleMaker
			}
		}
		s.tokens = rest[:n]
		spans, at = append(spans, s), at+n
	}
	return spans
}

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
				r.Unknown = append(r.Unknown, Unknown{spell(s.tokens), InName})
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
		if r.x.Mineral(other.Substance) || isNutrient(r.x.Name(other.Substance)) {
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
	if r.named && (r.before(i) == roleWithout && r.tail || r.before(i) == roleIn && isVehicle(r.x.Name(s.ingredient.Substance))) {
		return
	}
	m := Mention{s.ingredient.salted(r.pending...), spell(s.tokens), r.aside(i)}
	r.pending = nil
	same := slices.IndexFunc(r.Ingredients, func(other Mention) bool {
		return other.Substance == m.Substance && (!r.x.Mineral(m.Substance) || other.Has(m.Ingredient) || m.Has(other.Ingredient))
	})
	switch {
	case same >= 0:
		r.Ingredients[same].Ingredient = r.Ingredients[same].salted(m.Salts...)
	case r.restating && r.named && m.Aside:
	default:
		r.Ingredients = append(r.Ingredients, m)
		r.name(i)
	}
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

func (r *reader) word(i int) {
	s := r.spans[i]
	text := spell(s.tokens)
	switch s.listed.role {
	case roleRoute:
		r.stated, r.tail, r.purpose = r.stated.Or(s.listed.route), r.named, false
	case roleForm:
		r.implied, r.tail, r.purpose = r.implied.And(s.listed.route), r.named, false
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

func (r *reader) unknown(i int) {
	s := r.spans[i]
	text, kind := spell(s.tokens), InName
	if t := s.tokens[0]; t.typed != "" {
		text = t.typed
	}
	// A trade name that is followed by its substance in brackets: "Serdep (fluoxetine)".
	glossed := !r.named && slices.ContainsFunc(r.spans[i:], func(o span) bool { return o.ingredient != nil && o.tokens[0].bracket })
	plain := s.listed.role == roleOrdinary || len(text) <= shortWord
	joinsNext := i+1 < len(r.spans) && r.spans[i+1].names() && r.spans[i+1].tokens[0].joined ||
		i+2 < len(r.spans) && r.spans[i+1].listed.role == roleJoin && r.spans[i+2].names()
	switch {
	case r.purpose && !hasStem(text):
		r.Purpose += text + " "
		return
	case r.before(i) == roleOr && r.named && !r.tail:
		r.Alternatives = true
	case s.listed.role == roleVariant && !r.tail, hasStem(text) && !r.restating && !glossed:
		kind = Added
	case (r.named && r.joined(i) || joinsNext) && (!r.tail || !plain):
		kind = Added
	case glossed, r.named && (r.tail || s.tokens[0].bracket):
		kind = Remark
	}
	if kind != Remark || !r.tail {
		r.query = append(r.query, text)
	}
	r.Unknown = append(r.Unknown, Unknown{text, kind})
}
