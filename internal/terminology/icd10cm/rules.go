package icd10cm

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"rubric/internal/terminology"
	"rubric/internal/terminology/condition"
)

// Where a name comes from, other than a billable code's title.
const (
	kindHeading   = "heading" // the title of a code that needs more characters
	kindInclusion = "inclusion"
	kindIndex     = "index"
	kindReference = "reference" // an index path that follows a "see"
	kindTable     = "table"
)

// collector turns a dictionary and its index into the names that the rules search.
type collector struct {
	d         *terminology.Dictionary
	index     *Index
	completer *Completer
	heads     map[terminology.ID]terminology.ID // the first of each variant's family
	sizes     map[*Term]int
	followed  map[string]destination
	entries   []condition.Entry
}

type destination struct {
	term *Term
	cell int
}

func rules(d, _ *terminology.Dictionary) (terminology.Rules, error) {
	c := collector{d: d, heads: map[terminology.ID]terminology.ID{}, sizes: map[*Term]int{}, followed: map[string]destination{}}
	var decoding errgroup.Group
	decoding.Go(func() (err error) {
		c.index, err = IndexOf(d)
		return err
	})
	variants := families(d)
	c.completer = NewCompleter(d)
	for head, family := range variants {
		for _, v := range family {
			c.heads[v.Concept] = head
		}
	}
	c.addTitles()
	if err := decoding.Wait(); err != nil {
		return nil, err
	}
	for _, t := range c.index.Diseases {
		c.addPaths(t, t.text(), walk{kind: kindIndex, cell: NoCell, references: mostReferences})
	}
	for _, t := range c.index.ExternalCauses {
		c.addPaths(t, t.text(), walk{kind: kindTable, cell: NoCell})
	}
	c.addTables()
	return condition.NewRules(d, condition.Scheme{
		Entries: c.entries, CodingLevel: LevelCode, Detailed: true, Variants: variants, Kinds: c.morphologies(),
		Traits: func(id terminology.ID) []terminology.Feature { return traits(d.Concepts[id]) },
	}), nil
}

func (c *collector) addTitles() {
	for i, concept := range c.d.Concepts {
		id := terminology.ID(i)
		head, varies := c.heads[id]
		if concept.Codable && (!varies || head == id) {
			c.entries = append(c.entries, condition.Entry{Text: c.d.Concepts[stemOf(c.d, id)].Name, Concept: id})
		}
		if concept.Codable && (varies || stemOf(c.d, id) != id) {
			c.entries = append(c.entries, condition.Entry{Text: concept.Name, Concept: id, Whole: true, Unlisted: true})
		}
	}
	for i, concept := range c.d.Concepts {
		id := terminology.ID(i)
		kind := kindInclusion
		if concept.Level != LevelChapter && !concept.Codable && (concept.Level == LevelCategory || stemOf(c.d, firstCode(c.d, id)) != id) {
			c.add(concept.Name, id, kindHeading)
			// What a whole category includes is seldom meant for its unspecified code.
			if concept.Level == LevelCategory {
				kind = kindHeading
			}
		}
		for _, name := range concept.Names {
			c.add(name, id, kind)
		}
	}
}

// add completes a code. It leaves out a name that leads to one side, since the side is reached by rule.
func (c *collector) add(text string, id terminology.ID, kind string) {
	id, guessed := c.completer.complete(id, text)
	if id == terminology.None {
		return
	}
	if guessed {
		kind = condition.Incomplete
	}
	if head, varies := c.heads[id]; varies && head != id {
		if hasSide(c.d.Concepts[id].Name) && hasSide(" "+text) {
			return
		}
		// A name that asks for a later seventh character, as "with tophi" does, keeps it.
		if guessed || firstCode(c.d, stemOf(c.d, id)) == id {
			id = head
		}
	}
	c.entries = append(c.entries, condition.Entry{
		Text: text, Concept: id, Kind: kind,
		Indirect: guessed || kind == kindHeading || kind == kindReference, Unlisted: kind != kindInclusion,
	})
}

// walk is how a part of the index is being read.
type walk struct {
	kind       string
	cell       int
	references int // how many more may be followed
}

const (
	mostReferences = 2
	// largestReference is the most sub-terms that a reference brings with it. Of a larger term, only its own code is taken.
	largestReference = 60
)

// addPaths adds a name for a term and each one under it.
func (c *collector) addPaths(t *Term, path string, w walk) {
	c.addTerm(t, path, w)
	for _, sub := range t.Terms {
		c.addPaths(sub, path+", "+sub.text(), w)
	}
}

func (c *collector) addTerm(t *Term, path string, w walk) {
	code := t.Code
	if w.cell != NoCell && t.Cells != nil {
		code = t.Cells[w.cell]
	}
	if code != "" {
		c.add(path, c.d.Find(code), w.kind)
	}
	for _, reference := range []string{t.See, t.SeeAlso} {
		// "Specified site" stands for a site that the reference leaves to the coder.
		if reference == "" || w.references == 0 || strings.HasPrefix(t.Title, "specified site") {
			continue
		}
		target, cell := c.follow(reference)
		if target == nil || target == t {
			continue
		}
		next := walk{kindReference, cell, w.references - 1}
		if code == "" {
			c.addTerm(target, path, next)
		}
		if w.kind == kindIndex && c.size(target) <= largestReference {
			for _, sub := range target.Terms {
				c.addPaths(sub, path+", "+sub.text(), next)
			}
		}
	}
}

func (c *collector) follow(reference string) (*Term, int) {
	d, ok := c.followed[reference]
	if !ok {
		d.term, d.cell = c.index.Follow(reference)
		c.followed[reference] = d
	}
	return d.term, d.cell
}

// morphologies says how each kind of tumor behaves, so that "cardiac myxoma" is looked up as a benign neoplasm of the heart.
func (c *collector) morphologies() map[string]string {
	kinds := map[string]string{}
	for _, t := range c.index.Diseases {
		if _, cell := c.follow(cmp.Or(t.See, t.SeeAlso)); cell != NoCell && strings.HasSuffix(t.Title, "oma") {
			kinds[t.Title] = neoplasmPaths[cell]
		}
	}
	return kinds
}

func (c *collector) size(t *Term) int {
	n, ok := c.sizes[t]
	if !ok {
		for _, sub := range t.Terms {
			n += 1 + c.size(sub)
		}
		c.sizes[t] = n
	}
	return n
}

var neoplasmPaths = [cellCount]string{
	MalignantPrimary: "malignant neoplasm", MalignantSecondary: "secondary malignant neoplasm", InSitu: "carcinoma in situ",
	Benign: "benign neoplasm", UncertainBehavior: "neoplasm of uncertain behavior", UnspecifiedBehavior: "neoplasm",
}

func (c *collector) addTables() {
	for _, root := range c.index.Neoplasms {
		for cell, path := range neoplasmPaths {
			if cell == MalignantPrimary {
				path += " (primary)"
			}
			c.addPaths(root, path, walk{kind: kindTable, cell: cell})
		}
	}
	for _, t := range c.index.Drugs {
		c.addPaths(t, "poisoning or overdose (accidental), "+t.text(), walk{kind: kindTable, cell: Accidental})
		c.addPaths(t, "intentional poisoning or overdose, "+t.text(), walk{kind: kindTable, cell: SelfHarm})
	}
}

// text gives a title as the rules read it. Forms of one word between commas are alternatives: "bullous, bullosa".
func (t *Term) text() string {
	title := t.Title
	if forms := strings.Split(strings.TrimSuffix(title, " NEC"), ", "); len(forms) > 1 && !slices.ContainsFunc(forms, func(form string) bool {
		return len(form) < 3 || strings.Contains(form, " ") || !strings.EqualFold(form[:3], title[:3])
	}) {
		title = strings.ReplaceAll(title, ", ", " or ")
	}
	if t.Modifiers == "" {
		return title
	}
	return title + " " + t.Modifiers
}

func traits(c terminology.Concept) []terminology.Feature {
	var f terminology.Features
	f.Flag("code.unspecified", strings.Contains(c.Name, "nspecified"))
	f.Flag("code.other", strings.HasPrefix(c.Name, "Other") || strings.Contains(c.Name, "not elsewhere"))
	f.Flag("code.manifestation", strings.Contains(c.Name, "classified elsewhere"))
	f.Flag("code.congenital", c.Code[0] == 'Q')
	f.Flag("code.injury", c.Code[0] == 'S' || c.Code[0] == 'T')
	f.Flag("code.neoplasm", c.Code < "D5" && c.Code >= "C")
	f.Flag("code.short", len(c.Code) <= len("A00.0"))
	f.Flag("code.special", strings.ContainsAny(c.Code[:1], "OPVWXY"))
	return f
}
