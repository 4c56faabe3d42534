package medicine

import (
	"cmp"
	"slices"
	"strings"
)

// Brand is a trade name. Its products are positions in the list given to AddBrands.
type Brand struct {
	Name string
	// Products have exactly this name, strength and form aside.
	Products []int32
	// Family holds the products whose names only start with it.
	Family []int32
	// Telling says that some product relies on this name to say what it holds.
	// The others spell their substance out, so the name is only their range's.
	Telling bool
}

// A word that is sold with this many different substances' names is a maker's: Apo-, Teva.
const makerRange = 3

// AddBrands indexes products' trade names, after their substances have been
// defined. contains reports whether a product has a substance.
func (x *Lexicon) AddBrands(names []string, contains func(product int, s Substance) bool) {
	parsed := map[string][]token{}
	sold := map[string][]Substance{}
	generic := map[string]bool{}
	for product, name := range names {
		if _, seen := parsed[name]; seen {
			continue
		}
		tokens := brandTokens(name)
		parsed[name] = tokens
		for i := range tokens {
			g, n := x.matchSubstance(tokens[i:])
			if n == 0 || !contains(product, g.Substance) && (len(tokens) > n || !x.spelt[tokens[i].text]) {
				continue
			}
			generic[name] = true
			if rest := slices.Concat(tokens[:i], tokens[i+n:]); len(rest) == 1 && !slices.Contains(sold[rest[0].text], g.Substance) {
				sold[rest[0].text] = append(sold[rest[0].text], g.Substance)
			}
			break
		}
	}
	for word, substances := range sold {
		_, isSalt := salts()[skeleton(word)]
		if len(substances) >= makerRange && len(word) > 1 && !isSalt && word[0] > '9' {
			x.makers[word] = true
		}
	}
	for i, name := range names {
		x.addBrand(parsed[name], int32(i), generic[name])
	}
}

// brandTokens drops a trade name's strength, form and other filler.
func brandTokens(name string) []token {
	var kept []token
	for tokens := split(name); len(tokens) > 0; {
		l, n := common().match(tokens)
		n = max(n, 1)
		switch {
		case isStrength(tokens):
			n = 2
		case len(kept) == 0 && (len(tokens) > n && len(tokens[0].text) <= shortWord || !common().spelt[tokens[0].text]):
			kept = append(kept, tokens[:n]...) // a prefix, however common a word: Lo-Ovral, Co-Renitec
		case l.role == roleFiller, l.role == roleForm, l.role == roleRoute, l.role == roleHydrate, l.role == roleJoin, l.role == roleFor:
		default:
			kept = append(kept, tokens[:n]...)
		}
		tokens = tokens[n:]
	}
	return kept
}

// distinctive reports whether a word could only be a trade name.
func (x *Lexicon) distinctive(t token) bool {
	_, isSalt := salts()[t.key]
	g, isName := x.lookUp([]token{t})
	return !t.number && len(t.text) > 2 && !isSalt && !common().spelt[t.text] && !x.makers[t.text] &&
		(!isName || !x.substances[g.Substance].coded || !x.spelt[t.text]) && !isCondition(t.text)
}

// addBrand indexes one product. A generic name such as Apo-Metformin is left to
// be read word by word.
func (x *Lexicon) addBrand(tokens []token, product int32, generic bool) {
	if !generic && len(tokens) <= longestPhrase && slices.ContainsFunc(tokens, x.distinctive) {
		b := x.brand(tokens, generic)
		b.Products = append(b.Products, product)
		// Solu-Medrol is also written Solumedrol.
		if len(tokens) == 2 && !tokens[1].number && len(tokens[0].text) <= shortWord {
			if joined := newToken(tokens[0].text + tokens[1].text); x.distinctive(joined) && !x.words[joined.key] {
				b = x.brand([]token{joined}, generic)
				b.Family = append(b.Family, product)
			}
		}
	}
	if len(tokens) < 2 {
		return
	}
	if bare := slices.DeleteFunc(slices.Clone(tokens), func(t token) bool { return t.number }); !generic &&
		len(bare) > 1 && len(bare) < len(tokens) && slices.ContainsFunc(bare, x.distinctive) {
		b := x.brand(bare, generic)
		b.Family = append(b.Family, product)
	}
	// "Sunburn Relief" describes a product, and does not make a brand of "sunburn".
	if tokens[1].text == "relief" {
		return
	}
	if !x.words[tokens[0].key] && !common().words[tokens[0].key] && len(tokens[0].text) > 3 && x.distinctive(tokens[0]) {
		b := x.brand(tokens[:1], generic)
		b.Family = append(b.Family, product)
	}
}

// respeltBrand is the length from which a trade name is known in another
// language's spelling too: Erythrocine. Shorter ones would meet by chance.
const respeltBrand = 8

func (x *Lexicon) brand(tokens []token, generic bool) *Brand {
	p := byLetter(tokens)
	if x.brands[p] == nil {
		x.brands[p] = &Brand{Name: spell(tokens)}
		for _, t := range tokens {
			x.brandWords[t.text], x.brandWords[t.key] = true, true
		}
		if q := bySkeleton(tokens); len(x.brands[p].Name) >= respeltBrand {
			_, shared := x.respelt[q]
			if x.respelt[q] = x.brands[p]; shared {
				x.respelt[q] = nil
			}
		}
	}
	x.brands[p].Telling = x.brands[p].Telling || !generic
	return x.brands[p]
}

// Brands returns every trade name, in alphabetical order.
func (x *Lexicon) Brands() []*Brand {
	all := make([]*Brand, 0, len(x.brands))
	for _, b := range x.brands {
		all = append(all, b)
	}
	slices.SortFunc(all, func(a, b *Brand) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// matchBrand returns the longest trade name that tokens start with.
func (x *Lexicon) matchBrand(tokens []token) (found *Brand, n int) {
	var p, q phrase
	for i, t := range tokens[:min(len(tokens), longestPhrase)] {
		if i > 0 && (t.role() == roleJoin || t.text == "no") { // Advil Cold and Sinus, Tylenol No. 3
			continue
		}
		if !x.brandWords[t.key] || isStrength(tokens[i:]) {
			break
		}
		p, q = p.with(t.text), q.with(t.key)
		if b := cmp.Or(x.brands[p], x.respelt[q]); b != nil {
			found, n = b, i+1
		}
	}
	return found, n
}

// ListedProducts returns the best-known trade names, which Rubric knows without any register.
func ListedProducts() []Product {
	var products []Product
	for _, line := range list("brands") {
		ingredients, route, _ := strings.Cut(line.Head, " @ ")
		for _, brand := range line.Items {
			products = append(products, Product{Brand: brand, Ingredients: strings.Split(ingredients, " + "), Route: route})
		}
	}
	return products
}
