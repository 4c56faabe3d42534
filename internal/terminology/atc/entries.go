package atc

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
)

//go:embed lists/classes.txt
var classList string

//go:embed lists/entries.txt
var entryList string

// entry is what one code asks of a medicine's ingredients.
type entry struct {
	id      terminology.ID
	code    string
	named   []medicine.Ingredient
	classes []*class // each takes one ingredient or more
	others  others
	least   int  // the fewest ingredients
	listed  bool // from the word list, where a class by itself means several of its members
	vaccine bool // its ingredients are diseases, unless the text says "vaccine"
}

// others says what an entry makes of ingredients that it does not name.
type others int

const (
	noOthers others = iota
	anyOthers
	mayHaveOthers
	withPsycholeptics
	exceptPsycholeptics
)

// class is a kind of ingredient, such as "diuretics".
type class struct {
	groups  []string // starts of ATC codes
	members []medicine.Ingredient
}

var (
	othersSuffix = regexp.MustCompile(`,? (incl\. combinations|(?:in |and other )?combinations?|comb\.?)(?: (with|excl\.?) (.*))?$`)
	ownGroup     = regexp.MustCompile(`^(various )?combinations( of [^,]*)?$| in combination\)?$`)
	partBreak    = regexp.MustCompile(`, and |, | and | \+ `)
	gloss        = regexp.MustCompile(` \(([^()]*)\)$| incl\. .*$`)
)

func (r *rules) addClasses() {
	for _, line := range medicine.ParseList(classList) {
		c := &class{}
		for _, item := range line.Items {
			if codeShape.MatchString(item) {
				c.groups = append(c.groups, item)
			} else if g, ok := r.define(item); ok {
				c.members = append(c.members, g)
			}
		}
		for name := range strings.SplitSeq(line.Head, " = ") {
			r.classes[name] = c
		}
	}
}

func (r *rules) define(name string) (medicine.Ingredient, bool) {
	g, ok := r.lexicon.Define(name)
	if ok {
		r.lexicon.MarkCoded(g.Substance)
	}
	return g, ok
}

// addIndex makes an entry of each substance-level name, and of the word list's lines.
func (r *rules) addIndex() {
	for i, c := range r.d.Concepts {
		// The names of vaccines and allergens are those of diseases and plants; the word list covers them.
		if c.Level == substanceLevel && !strings.HasPrefix(c.Code, "J07") && !strings.HasPrefix(c.Code, "V01") {
			r.addEntry(&entry{id: terminology.ID(i), code: c.Code}, strings.ToLower(c.Name))
		}
	}
	for _, line := range medicine.ParseList(entryList) {
		id := r.nearest(line.Head)
		if id == terminology.None {
			continue
		}
		for _, item := range line.Items {
			code := r.d.Concepts[id].Code
			r.addEntry(&entry{id: id, code: code, listed: true, vaccine: strings.HasPrefix(code, "J07")}, item)
		}
	}
}

// nearest returns the concept with a code, or else its chemical group, if either can be coded to.
func (r *rules) nearest(code string) terminology.ID {
	id := r.d.Find(code)
	if id == terminology.None && levelOf(code) == substanceLevel {
		id = r.d.Find(parentOf(code))
	}
	if id == terminology.None || !r.d.Concepts[id].Codable {
		return terminology.None
	}
	return id
}

// addEntry reads a name such as "enalapril and diuretics" or "codeine, combinations excl. psycholeptics".
func (r *rules) addEntry(e *entry, name string) {
	switch {
	case name == "various", name == "others":
		return
	case ownGroup.MatchString(name):
		e.classes, e.least = []*class{{groups: []string{parentOf(e.code)}}}, 2
		r.unnamed = append(r.unnamed, e)
		return
	}
	if m := othersSuffix.FindStringSubmatch(name); m != nil {
		name = strings.TrimSuffix(name, m[0])
		switch {
		case strings.HasPrefix(m[1], "incl"):
			e.others = mayHaveOthers
		case m[2] == "with" && m[3] == "psycholeptics":
			e.others = withPsycholeptics
		case m[2] == "with" && r.classes[m[3]] != nil:
			name += " and " + m[3]
		case strings.HasPrefix(m[3], "psycholeptic"):
			e.others = exceptPsycholeptics
		default:
			e.others = anyOthers
		}
	}
	for _, part := range r.parts(name) {
		if c := r.classOf(part); c != nil && (part != name || e.others != noOthers || e.listed) {
			e.classes = append(e.classes, c)
		} else if g, ok := r.define(part); ok {
			e.named = append(e.named, g)
		}
	}
	e.least = len(e.named) + len(e.classes)
	if e.others != noOthers && e.others != mayHaveOthers {
		e.least++
	}
	if !e.listed {
		r.least[e.id] = e.least
	}
	switch {
	case len(e.named) > 0:
		r.entries[e.named[0].Substance] = append(r.entries[e.named[0].Substance], e)
	case len(e.classes) > 0:
		e.least = max(e.least, 2)
		r.unnamed = append(r.unnamed, e)
	}
}

// parts splits a name into its ingredients, without the glosses in brackets.
func (r *rules) parts(name string) []string {
	if m := gloss.FindStringSubmatch(name); m != nil && !slices.Contains([]string{"human", "beef", "pork"}, m[1]) && !strings.ContainsAny(m[1], "0123456789") ||
		m != nil && strings.HasPrefix(m[1], "vit") {
		name = strings.TrimSuffix(name, m[0])
	}
	if !strings.Contains(name, " and ") && !strings.Contains(name, " + ") {
		return []string{name}
	}
	return partBreak.Split(name, -1)
}

// classOf returns the class that a part names, in words or as ATC groups.
func (r *rules) classOf(part string) *class {
	if groups := strings.Fields(part); len(groups) > 0 && codeShape.MatchString(groups[0]) {
		return &class{groups: groups}
	}
	return r.classes[part]
}

// alone reports whether the entry is for one substance by itself.
func (e *entry) alone() bool { return e.least == 1 }

// saltOdds is how far a name's salt bears out an entry's, or 0 if it rules it out.
func (r *rules) saltOdds(given, wanted medicine.Ingredient) float64 {
	const exact, unstated, other = 200, 0.003, 0.001
	switch {
	case given.Substance != wanted.Substance:
		return 0
	case len(wanted.Salts) == 0:
		return 1
	case given.Has(wanted):
		return exact * float64(len(wanted.Salts)*len(wanted.Salts))
	case len(given.Salts) == 0:
		return unstated
	case r.lexicon.Mineral(given.Substance):
		return 0
	}
	return other
}

func (r *rules) inClass(g medicine.Ingredient, c *class) bool {
	return slices.ContainsFunc(c.members, func(m medicine.Ingredient) bool { return r.saltOdds(g, m) >= 1 }) ||
		slices.ContainsFunc(r.entries[g.Substance], func(e *entry) bool {
			return e.alone() && r.saltOdds(g, e.named[0]) > 0 &&
				slices.ContainsFunc(c.groups, func(group string) bool { return strings.HasPrefix(e.code, group) })
		})
}

// covers reports whether the entry accounts for every ingredient, and nothing more.
func (r *rules) covers(e *entry, ingredients []medicine.Ingredient) (salts float64, ok bool) {
	if len(ingredients) < e.least || len(e.classes) == 0 && e.others == noOthers && len(ingredients) > e.least {
		return 0, false
	}
	salts = 1
	left := slices.Clone(ingredients)
	for _, wanted := range e.named {
		at := slices.IndexFunc(left, func(g medicine.Ingredient) bool { return r.saltOdds(g, wanted) > 0 })
		if at < 0 {
			return 0, false
		}
		salts *= r.saltOdds(left[at], wanted)
		left = slices.Delete(left, at, at+1)
	}
	for _, c := range e.classes {
		at := slices.IndexFunc(left, func(g medicine.Ingredient) bool { return r.inClass(g, c) })
		if at < 0 {
			return 0, false
		}
		left = slices.Delete(left, at, at+1)
	}
	sedates := func(g medicine.Ingredient) bool { return r.inClass(g, r.classes["psycholeptics"]) }
	switch e.others {
	case noOthers:
		ok = !slices.ContainsFunc(left, func(g medicine.Ingredient) bool {
			return !slices.ContainsFunc(e.classes, func(c *class) bool { return r.inClass(g, c) })
		})
	case withPsycholeptics:
		ok = slices.ContainsFunc(left, sedates)
	case exceptPsycholeptics:
		ok = !slices.ContainsFunc(left, sedates)
	default:
		ok = true
	}
	return salts, ok
}
