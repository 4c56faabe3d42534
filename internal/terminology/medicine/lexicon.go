package medicine

import (
	"slices"
	"strings"
)

// Substance identifies an active moiety in one Lexicon, whatever its salt or spelling.
type Substance int32

// Ingredient is a substance with the salt or ester that was named, if any.
type Ingredient struct {
	Substance Substance
	Salts     []string // sorted skeletons
}

// salted returns the ingredient with more salts.
func (g Ingredient) salted(more ...string) Ingredient {
	g.Salts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.Salts, more))))
	return g
}

// Has reports whether g was named with all of other's salts.
func (g Ingredient) Has(other Ingredient) bool {
	return !slices.ContainsFunc(other.Salts, func(s string) bool { return !slices.Contains(g.Salts, s) })
}

type substance struct {
	name    string
	mineral bool // the salt is part of what it is: potassium chloride
	counter bool
	coded   bool // the coding system has something to say about it
}

// Lexicon knows the names of substances and brands. Fill it, call Seal, and
// then Read from any number of goroutines.
type Lexicon struct {
	substances []substance
	names      map[phrase]Ingredient
	minor      map[phrase]Ingredient // registers' synonyms, which count only as they are spelt
	words      map[string]bool       // the skeleton of each word of a substance's name
	spelt      map[string]bool       // and the word itself
	brands     map[phrase]*Brand
	respelt    map[phrase]*Brand // long trade names by skeleton; nil where two share one
	brandWords map[string]bool   // as spelt, and as skeletons
	makers     map[string]bool
	spellings  []spelling // sorted by length
	defined    [][]token  // every name, until Seal
}

// NewLexicon returns a lexicon that knows the listed synonyms, such as the
// US and British names of international ones.
func NewLexicon() *Lexicon {
	x := &Lexicon{
		names: map[phrase]Ingredient{}, minor: map[phrase]Ingredient{}, words: map[string]bool{}, spelt: map[string]bool{}, respelt: map[phrase]*Brand{},
		brands: map[phrase]*Brand{}, brandWords: map[string]bool{}, makers: map[string]bool{},
	}
	for _, line := range list("salts") {
		if line.Head != "salt" {
			for _, item := range line.Items {
				x.Define(strings.Fields(item)[0])
			}
		}
	}
	for _, line := range list("synonyms") {
		g, _ := x.Define(line.Head)
		x.MarkCoded(g.Substance)
		for _, synonym := range line.Items {
			x.Alias(synonym, g)
		}
	}
	return x
}

// Name returns a substance's usual name.
func (x *Lexicon) Name(s Substance) string { return x.substances[s].name }

// Mineral reports whether a substance is a metal, whose salts are different medicines.
func (x *Lexicon) Mineral(s Substance) bool { return x.substances[s].mineral }

// MarkCoded notes that the coding system knows a substance. Only such substances
// are offered as corrections; the rest serve to tell a real name from a typing error.
func (x *Lexicon) MarkCoded(s Substance) { x.substances[s].coded = true }

func nameTokens(name string) []token {
	return slices.DeleteFunc(split(name), func(t token) bool { return t.role() == roleHydrate })
}

// dissect separates a name's moiety from its salts. In a name made of salt
// words alone, the first metal is the moiety.
func dissect(tokens []token) (moiety []token, saltKeys []string) {
	organic := slices.ContainsFunc(tokens, func(t token) bool { _, ok := salts()[t.key]; return !ok })
	for _, t := range tokens {
		s, ok := salts()[t.key]
		if !ok || s.mineral && (organic && !s.counter || !organic && moiety == nil) {
			moiety = append(moiety, t)
		} else {
			saltKeys = append(saltKeys, s.key)
		}
	}
	// "Dimethyl" or "benzyl" is only half of an ester's name.
	if len(moiety) == 0 || len(moiety) == 1 && isRadical(moiety[0].text) {
		return tokens, nil
	}
	return moiety, saltKeys
}

func isRadical(word string) bool {
	return slices.ContainsFunc([]string{"ethyl", "benzyl", "propyl", "butyl", "amyl", "glyceryl"},
		func(radical string) bool { return strings.HasSuffix(word, radical) })
}

// Find returns the ingredient that has exactly this name, salts aside.
func (x *Lexicon) Find(name string) (Ingredient, bool) { return x.find(nameTokens(name)) }

func (x *Lexicon) find(tokens []token) (Ingredient, bool) {
	if g, ok := x.lookUp(tokens); ok || len(tokens) < 2 {
		return g, ok
	}
	if last := tokens[len(tokens)-1]; last.number && last.value() >= leastPolymer {
		tokens = tokens[:len(tokens)-1]
	}
	moiety, saltKeys := dissect(tokens)
	g, ok := x.lookUp(moiety)
	return g.salted(saltKeys...), ok
}

// leastPolymer is the least number that, after a name, gives a polymer's weight: dextran 40, macrogol 3350.
const leastPolymer = 40

func (x *Lexicon) lookUp(tokens []token) (Ingredient, bool) {
	g, ok := x.names[bySkeleton(tokens)]
	if !ok {
		g, ok = x.minor[byLetter(tokens)]
	}
	return g, ok
}

// Define returns the ingredient of a name, adding its substance if it is new.
// It fails for a name with no words.
func (x *Lexicon) Define(name string) (Ingredient, bool) {
	tokens := nameTokens(name)
	if len(tokens) == 0 {
		return Ingredient{}, false
	}
	g, known := x.find(tokens)
	if !known {
		moiety, saltKeys := dissect(tokens)
		g = Ingredient{Substance: Substance(len(x.substances))}
		s := substance{name: spell(moiety)}
		if len(moiety) == 1 {
			s.mineral, s.counter = salts()[moiety[0].key].mineral, salts()[moiety[0].key].counter
		}
		x.substances = append(x.substances, s)
		x.add(moiety, g)
		// An acid is also called after its salts: alendronic acid, alendronate.
		if stem, ok := strings.CutSuffix(s.name, "ic acid"); ok {
			if _, isSalt := salts()[skeleton(stem+"ate")]; !isSalt {
				x.Alias(stem+"ate", g)
			}
		}
		g = g.salted(saltKeys...)
	}
	x.add(tokens, g)
	return g, true
}

// Alias adds another name for an ingredient, unless the name already means something.
func (x *Lexicon) Alias(name string, g Ingredient) { x.add(nameTokens(name), g) }

func (x *Lexicon) add(tokens []token, g Ingredient) {
	p := bySkeleton(tokens)
	if _, taken := x.names[p]; taken || len(tokens) == 0 || len(tokens) > longestPhrase {
		return
	}
	x.names[p] = g
	x.defined = append(x.defined, tokens)
	for _, t := range tokens {
		x.words[t.key], x.spelt[t.text] = true, true
	}
}

// Names calls yield with every name of a coded substance. Call it before Seal.
func (x *Lexicon) Names(yield func(name string, g Ingredient)) {
	for _, tokens := range x.defined {
		if g := x.names[bySkeleton(tokens)]; x.substances[g.Substance].coded {
			yield(spell(tokens), g)
		}
	}
}

// matchSubstance returns the longest name of a coded substance that tokens start with.
func (x *Lexicon) matchSubstance(tokens []token) (found Ingredient, n int) {
	var p, letters phrase
	for i, t := range tokens[:min(len(tokens), longestPhrase)] {
		if i > 0 && particles[t.text] {
			continue
		}
		if !x.words[t.key] && !x.spelt[t.text] || isStrength(tokens[i:]) || i > 0 && (t.joined || n > 0 && t.role() == roleCue) {
			break
		}
		p, letters = p.with(t.key), letters.with(t.text)
		g, ok := x.names[p]
		if !ok {
			g, ok = x.minor[letters]
		}
		if ok && x.substances[g.Substance].coded {
			found, n = g, i+1
		}
	}
	return found, n
}

func isStrength(tokens []token) bool {
	return tokens[0].number && len(tokens) > 1 && tokens[1].role() == roleUnit
}

// particles stand inside Romance names: "chlorure de potassium".
var particles = map[string]bool{"de": true, "di": true}
