package medicine

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/words"
)

// Product is one row of a medicine register. A row with no brand lists the
// names of one substance in Ingredients.
type Product struct {
	Brand       string
	Ingredients []string
	Route       string // route and form, in the register's words
	Strength    string
	Code        string // ATC, where the register gives it
}

// annexPrefix starts the annex key of each register's rows.
const annexPrefix = "products/"

// StoreProducts puts a register's rows in a dictionary's annex, in place of any
// earlier ones. They are kept as sorted, distinct, tab-separated lines.
func StoreProducts(annex map[string][]byte, register string, products []Product) {
	clean := func(s string) string { return words.Squeeze(strings.ReplaceAll(s, "|", " ")) }
	lines := make([]string, len(products))
	for i, p := range products {
		ingredients := make([]string, len(p.Ingredients))
		for j, name := range p.Ingredients {
			ingredients[j] = clean(name)
		}
		lines[i] = strings.Join([]string{clean(p.Brand), strings.Join(ingredients, "|"), clean(p.Route), clean(p.Strength), clean(p.Code)}, "\t")
	}
	slices.Sort(lines)
	annex[annexPrefix+register] = []byte(strings.Join(slices.Compact(lines), "\n"))
}

// LoadProducts returns the rows of every register in an annex.
func LoadProducts(annex map[string][]byte) []Product {
	var products []Product
	for _, key := range slices.Sorted(maps.Keys(annex)) {
		if !strings.HasPrefix(key, annexPrefix) {
			continue
		}
		for line := range strings.SplitSeq(string(annex[key]), "\n") {
			if f := strings.Split(line, "\t"); len(f) >= 5 {
				products = append(products, Product{f[0], strings.Split(f[1], "|"), f[2], f[3], f[4]})
			}
		}
	}
	return products
}

// Milligrams returns the weights in a strength or a dose, such as "EQ 0.5MG BASE".
// A number alone is taken as milligrams.
func Milligrams(text string) []float64 {
	tokens := split(text)
	var weights []float64
	for i, t := range tokens {
		unit := 1.0
		if i+1 < len(tokens) {
			l, _ := common().match(tokens[i+1:])
			unit = l.milligrams
		}
		if t.number && t.value()*unit > 0 {
			weights = append(weights, t.value()*unit)
		}
	}
	return weights
}

var unlistedSalt = regexp.MustCompile(`^(\w )?(\w+(ate|ide)|fumaric acid|dimethyl sulfoxide)$`)

// DefineIngredient reads an ingredient as registers write it, where brackets
// may hold its salt or another name: "CALCIUM (CALCIUM CARBONATE)".
func (x *Lexicon) DefineIngredient(text string) (Ingredient, bool) {
	if len(strings.TrimSpace(text)) < 3 { // a scrap of a description
		return Ingredient{}, false
	}
	if g, known := x.Find(text); known && x.substances[g.Substance].coded {
		return g, true
	}
	// A coded substance with a salt that the word list lacks.
	if tokens := nameTokens(text); len(tokens) > 1 && unlistedSalt.MatchString(spell(tokens[1:])) {
		if g, known := x.find(tokens[:1]); known && x.substances[g.Substance].coded && !x.Mineral(g.Substance) {
			return g, true
		}
	}
	outer, inner, bracketed := strings.Cut(text, "(")
	if !bracketed || !strings.HasSuffix(inner, ")") {
		return x.Define(text)
	}
	inner, _, _ = strings.Cut(inner, ", ")
	stated, known := x.Find(outer)
	if precise, ok := x.Find(inner); ok && (precise.Substance == stated.Substance || x.substances[precise.Substance].coded &&
		(!known || !x.substances[stated.Substance].coded || x.Mineral(stated.Substance))) {
		return precise, true
	}
	return x.Define(outer)
}

// AddSynonyms makes one substance of a register's list of names. The first name
// decides which, or else the first that the coding system knows.
func (x *Lexicon) AddSynonyms(names []string) {
	var kept [][]token
	for i, name := range names {
		// Short synonyms are ambiguous abbreviations, and long ones chemical formulas.
		if i == 0 || len(name) > shortWord && len(name) <= maxWord && !strings.ContainsAny(name, "[{(") &&
			(len(name) >= besideAnother || strings.ContainsAny(name, " -0123456789")) {
			kept = append(kept, nameTokens(name))
		}
	}
	var g Ingredient
	known := slices.ContainsFunc(kept, func(tokens []token) bool {
		var ok bool
		g, ok = x.find(tokens)
		return ok && x.substances[g.Substance].coded
	})
	if !known {
		if g, known = x.Define(names[0]); !known {
			return
		}
	}
	x.add(kept[0], g)
	for _, tokens := range kept[1:] {
		// A name that is some other substance with a salt already has its meaning.
		if other, ok := x.find(tokens); len(tokens) > 0 && (!ok || !x.substances[other.Substance].coded) {
			x.minor[byLetter(tokens)] = g
			for _, t := range tokens {
				x.spelt[t.text] = true
			}
		}
	}
}
