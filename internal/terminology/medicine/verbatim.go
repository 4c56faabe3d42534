package medicine

import (
	"slices"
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
	TwoStrengths bool   // as a combination has
	Variant      bool   // a word such as "plus" marks a combination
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
	Word     string
	Kind     UnknownKind
	Everyday bool // a colour, a symptom or the like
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
	tokens = x.rejoin(x.uncompound(tokens))
	spans := x.spans(tokens)
	named := slices.ContainsFunc(spans, func(s span) bool { return s.names() || s.listed.role == roleArticle })
	const mostCorrections = 6
	tried, corrected := 0, false
	for i, s := range spans {
		if long, ok := secondIngredient(s.tokens[0].text); ok && named && len(s.tokens) == 1 {
			tokens[s.at].text, tokens[s.at].key, corrected = long, skeleton(long), true
		}
		if t := s.tokens[0]; s.unknown() && !x.knows(t) && tried < mostCorrections {
			if len(t.key) > shortWord {
				tried++
			}
			// What stands in brackets after a name is a trade name or a maker, however like a substance it looks.
			remark := t.bracket && slices.ContainsFunc(spans[:i], func(o span) bool { return o.ingredient != nil && !o.tokens[0].bracket })
			if fixed, ok := x.correct(t, named); ok && !remark {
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
		if g, m := x.matchSubstance(rest); m > n {
			n, s = m, span{at: at, ingredient: &g}
		}
		if b, m := x.matchBrand(rest); m > n || m == n && m > 0 && x.onlyBrand(s, b, rest[0]) {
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

// onlyBrand reports whether a word that is a trade name is nothing else, as it is spelt: Forteo is not "forte".
func (x *Lexicon) onlyBrand(s span, b *Brand, t token) bool {
	return s.ingredient == nil && s.listed.role == 0 || b.Name == t.text && !x.spelt[t.text] && !common().spelt[t.text]
}
