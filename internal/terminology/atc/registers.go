package atc

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
)

// product is a register's row, understood.
type product struct {
	*composition
	own        []medicine.Ingredient // with this product's salts
	use        *medicine.Verbatim    // its route and form
	milligrams []float64
	id         terminology.ID // None if the register gives no code that the dictionary has
	listed     bool           // from Rubric's own list of trade names
}

// composition is a set of ingredients, with the products that have it.
type composition struct {
	ingredients []medicine.Ingredient
	coded       []*product // those with a code
}

// setKey is the same for the same substances in any order. Only a mineral's salt counts.
func (r *rules) setKey(ingredients []medicine.Ingredient) string {
	parts := make([]string, len(ingredients))
	for i, g := range ingredients {
		parts[i] = string(binary.BigEndian.AppendUint32(nil, uint32(g.Substance)))
		if r.lexicon.Mineral(g.Substance) {
			parts[i] += strings.Join(g.Salts, " ")
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "|")
}

// same reports whether two ingredients could be one.
func (r *rules) same(a, b medicine.Ingredient) bool {
	return a.Substance == b.Substance && (!r.lexicon.Mineral(a.Substance) || a.Has(b) || b.Has(a))
}

func (r *rules) holds(set []medicine.Ingredient, g medicine.Ingredient) bool {
	return slices.ContainsFunc(set, func(other medicine.Ingredient) bool { return r.same(g, other) })
}

// union adds to a set what it lacks, and the salts that it does not state.
func (r *rules) union(set, more []medicine.Ingredient) []medicine.Ingredient {
	set = slices.Clone(set)
	for _, g := range more {
		if at := slices.IndexFunc(set, func(other medicine.Ingredient) bool { return r.same(g, other) }); at < 0 {
			set = append(set, g)
		} else if len(set[at].Salts) == 0 {
			set[at] = g
		}
	}
	return set
}

// addProducts takes in the registers: first their synonyms, so that their
// products' ingredients meet the index's names.
func (r *rules) addProducts(listed, registered []medicine.Product) {
	for _, row := range registered {
		if row.Brand == "" {
			r.lexicon.AddSynonyms(row.Ingredients)
		}
	}
	rows := slices.Concat(listed, slices.DeleteFunc(registered, func(row medicine.Product) bool { return row.Brand == "" }))
	ingredients, uses := map[string]medicine.Ingredient{}, map[string]*medicine.Verbatim{}
	brands := make([]string, len(rows))
	r.products = make([]product, len(rows))
	for i, row := range rows {
		var set []medicine.Ingredient
		for _, name := range row.Ingredients {
			g, ok := ingredients[name]
			if !ok {
				if g, ok = r.lexicon.DefineIngredient(name); !ok {
					continue
				}
				ingredients[name] = g
				r.lexicon.MarkCoded(g.Substance)
			}
			set = r.union(set, []medicine.Ingredient{g})
		}
		key := r.setKey(set)
		if r.compositions[key] == nil {
			r.compositions[key] = &composition{ingredients: set}
		}
		if uses[row.Route] == nil {
			uses[row.Route] = new(medicine.ReadUse(row.Route))
		}
		p := &r.products[i]
		*p = product{composition: r.compositions[key], use: uses[row.Route], id: r.nearest(row.Code), listed: i < len(listed)}
		p.own = set
		if p.id != terminology.None {
			p.milligrams = medicine.Milligrams(row.Strength)
			p.coded = append(p.coded, p)
			r.marketed[p.id]++
		}
		brands[i] = row.Brand
	}
	r.lexicon.AddBrands(brands, func(product int, s medicine.Substance) bool {
		return slices.ContainsFunc(r.products[product].own, func(g medicine.Ingredient) bool { return g.Substance == s })
	})
}

// sense is one thing that a verbatim may mean: a set of ingredients, and the
// products that its trade name stands for, if it has one.
type sense struct {
	ingredients []medicine.Ingredient
	products    []*product
	weight      float64 // the senses of a verbatim sum to 1
}

// mostSenses bounds the work on a trade name that covers a whole range of products.
const mostSenses = 6

// brandSenses groups a trade name's products by their ingredients, commonest first.
func (r *rules) brandSenses(b *medicine.Brand) []sense {
	positions := b.Products
	if len(positions) == 0 {
		positions = b.Family
	}
	var senses []sense
	total := 0.0
	for _, position := range positions {
		p := &r.products[position]
		at := slices.IndexFunc(senses, func(s sense) bool { return s.products[0].composition == p.composition })
		if at < 0 {
			at, senses = len(senses), append(senses, sense{ingredients: p.own})
		}
		weight := 1.0
		if p.listed {
			weight = 4 * float64(len(positions)) // it leads, but a register that disagrees leaves it undecided
		}
		senses[at].products = append(senses[at].products, p)
		senses[at].weight += weight
		total += weight
	}
	for i := range senses {
		senses[i].weight /= total
	}
	slices.SortStableFunc(senses, func(a, b sense) int { return cmp.Compare(b.weight, a.weight) })
	return senses
}

// tally is the share of some products that each code has.
type tally []share

type share struct {
	id       terminology.ID
	part     float64
	strength bool // one of them has the verbatim's strength
}

// count tallies the codes of the products that are given as use says.
func count(products []*product, use medicine.Use) tally {
	var t tally
	total := 0.0
	for _, p := range products {
		if p.id == terminology.None || use.Route.Known() && p.use.Route.Known() && !use.Route.Agrees(p.use.Route) {
			continue
		}
		at := slices.IndexFunc(t, func(s share) bool { return s.id == p.id })
		if at < 0 {
			at, t = len(t), append(t, share{id: p.id})
		}
		t[at].part++
		t[at].strength = t[at].strength || len(use.Milligrams) > 0 && slices.Contains(p.milligrams, use.Milligrams[0])
		total++
	}
	for i := range t {
		t[i].part /= total
	}
	return t
}

// of returns a code's share, counting that of its chemical group, where a register stops at that.
func (t tally) of(d *terminology.Dictionary, id terminology.ID) (sum share) {
	for _, s := range t {
		if s.id == id || s.id == d.Concepts[id].Parent {
			sum.part, sum.strength = sum.part+s.part, sum.strength || s.strength
		}
	}
	return sum
}
