package atc

import (
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
)

// rules is the index and the registers, arranged for coding.
type rules struct {
	d       *terminology.Dictionary
	lexicon *medicine.Lexicon

	classes map[string]*class
	entries map[medicine.Substance][]*entry // by the first substance that they name
	unnamed []*entry                        // those that name classes only
	least   map[terminology.ID]int          // the fewest ingredients that each code's name allows
	whole   map[string][]terminology.ID     // by the tokens of the whole name

	products     []product
	compositions map[string]*composition
	marketed     map[terminology.ID]int // how many products have each code
	names        []terminology.Name
	partial      bool // the dictionary has only the codes that registers give
}

func indexRules(d, supplement *terminology.Dictionary) (terminology.Rules, error) {
	return newRules(d, supplement), nil
}

// RegisterRules is ATC's rules for a dictionary that may lack some of a substance's codes.
func RegisterRules(d, supplement *terminology.Dictionary) (terminology.Rules, error) {
	r := newRules(d, supplement)
	r.partial = true
	return r, nil
}

func newRules(d, supplement *terminology.Dictionary) *rules {
	r := &rules{
		d: d, lexicon: medicine.NewLexicon(), classes: map[string]*class{},
		entries: map[medicine.Substance][]*entry{}, whole: map[string][]terminology.ID{},
		compositions: map[string]*composition{}, least: map[terminology.ID]int{}, marketed: map[terminology.ID]int{},
	}
	r.addClasses()
	r.addIndex()
	registered := medicine.LoadProducts(d.Annex)
	if supplement != nil && supplement != d {
		registered = append(registered, medicine.LoadProducts(supplement.Annex)...)
	}
	r.addProducts(medicine.ListedProducts(), registered)
	r.addNames()
	r.lexicon.Seal()
	return r
}

func wholeKey(name string) string { return strings.Join(medicine.Tokens(name), " ") }

// addNames gathers what search looks through: the index's names, then synonyms and trade names.
func (r *rules) addNames() {
	for i, c := range r.d.Concepts {
		if !c.Codable {
			continue
		}
		r.whole[wholeKey(c.Code)] = []terminology.ID{terminology.ID(i)}
		for _, name := range append([]string{c.Name}, c.Names...) {
			r.names = append(r.names, terminology.Name{Text: name, Concept: terminology.ID(i)})
			if key := wholeKey(name); !slices.Contains(r.whole[key], terminology.ID(i)) {
				r.whole[key] = append(r.whole[key], terminology.ID(i))
			}
		}
	}
	const longestSynonym = 3 // words; longer ones are chemical names that nobody types
	r.lexicon.Names(func(name string, g medicine.Ingredient) {
		if strings.Count(name, " ") >= longestSynonym || r.whole[wholeKey(name)] != nil {
			return
		}
		for _, e := range r.entries[g.Substance] {
			if e.alone() && r.saltOdds(g, e.named[0]) >= 1 {
				r.names = append(r.names, terminology.Name{Text: name, Concept: e.id})
			}
		}
	})
	const likely = 0.1
	chosen := map[[2]any][]option{} // many trade names are the same medicine
	for _, b := range r.lexicon.Brands() {
		if len(b.Products) == 0 {
			continue
		}
		s := r.brandSenses(b)[0]
		key := [2]any{s.products[0].composition, s.products[0].use}
		if _, done := chosen[key]; !done {
			chosen[key] = r.choose(s, medicine.Use{})
		}
		for _, o := range chosen[key] {
			if o.share > likely && o.basis != byPart {
				r.names = append(r.names, terminology.Name{Text: b.Name, Concept: o.id})
			}
		}
	}
}

func (r *rules) Names() []terminology.Name { return r.names }

func (r *rules) Tokens(text string) []string { return medicine.Tokens(text) }

// Narrow keeps form and dose only where they could choose between codes.
func (r *rules) Narrow(t terminology.Term) terminology.Term {
	if t.Form == "" && t.Dose == "" {
		return t
	}
	if len(r.read(terminology.Term{Verbatim: t.Verbatim}).options) < 2 {
		t.Form, t.Dose = "", ""
	}
	return t
}

func (r *rules) Read(t terminology.Term) terminology.Reading { return r.read(t) }
