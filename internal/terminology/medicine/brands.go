package medicine

import (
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
}

// A word that is sold with this many different substances' names is a maker's: Apo-, Teva.
const makerRange = 3

// AddBrands indexes products' trade names, after their substances have been defined.
func (x *Lexicon) AddBrands(names []string) {
	parsed := map[string][]token{}
	sold := map[string][]Substance{}
	generic := map[string]bool{}
	for _, name := range names {
		if _, seen := parsed[name]; seen {
			continue
		}
		tokens := brandTokens(name)
		parsed[name] = tokens
		for i := range tokens {
			g, n := x.matchSubstance(tokens[i:])
			if n == 0 || !x.substances[g.Substance].coded {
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
		if len(substances) >= makerRange && len(word) > 1 && !isSalt {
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
		case tokens[0].number && len(tokens) > 1 && tokens[1].role() == roleUnit:
			n = 2
		case len(kept) == 0 && len(tokens) > n && len(tokens[0].text) <= shortWord:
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
	g, isName := x.names[phrase(0).with(t.key)]
	return !t.number && len(t.text) > 2 && !isSalt && !common().words[t.key] && !x.makers[t.text] &&
		(!isName || !x.substances[g.Substance].coded) && !isCondition(t.text)
}

// addBrand indexes one product. A generic name such as Apo-Metformin is left to
// be read word by word.
func (x *Lexicon) addBrand(tokens []token, product int32, generic bool) {
	if !generic && len(tokens) <= longestPhrase && slices.ContainsFunc(tokens, x.distinctive) {
		b := x.brand(tokens)
		b.Products = append(b.Products, product)
	}
	if len(tokens) < 2 {
		return
	}
	if bare := slices.DeleteFunc(slices.Clone(tokens), func(t token) bool { return t.number }); !generic &&
		len(bare) > 1 && len(bare) < len(tokens) && slices.ContainsFunc(bare, x.distinctive) {
		b := x.brand(bare)
		b.Family = append(b.Family, product)
	}
	if _, inName := x.words[tokens[0].key]; !inName && len(tokens[0].text) > 3 && x.distinctive(tokens[0]) {
		b := x.brand(tokens[:1])
		b.Family = append(b.Family, product)
	}
}

func (x *Lexicon) brand(tokens []token) *Brand {
	p := byLetter(tokens)
	if x.brands[p] == nil {
		x.brands[p] = &Brand{Name: spell(tokens)}
		for _, t := range tokens {
			x.brandWords[t.text] = true
		}
	}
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
	var p phrase
	for i, t := range tokens[:min(len(tokens), longestPhrase)] {
		if i > 0 && (t.role() == roleJoin || t.text == "no") { // Advil Cold and Sinus, Tylenol No. 3
			continue
		}
		if !x.brandWords[t.text] || t.number && i+1 < len(tokens) && tokens[i+1].role() == roleUnit {
			break
		}
		p = p.with(t.text)
		if b, ok := x.brands[p]; ok {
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
