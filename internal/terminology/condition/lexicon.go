package condition

import (
	"embed"
	"slices"
	"strings"

	"rubric/internal/words"
)

// sense is one meaning, shared by all the words that have it.
type sense int32

// unknown is the sense of a word that neither the dictionary nor the lists have.
const unknown sense = 0

type senseInfo struct {
	label    string // a word that has the sense
	class    class
	names    int32   // how many names have it
	rarity   float32 // in (0, 1]
	broader  []ancestor
	implies  []sense // what goes without saying
	boundBy  []sense // beside which it is no mere qualifier
	excludes []sense // opposites and alternatives
}

type ancestor struct {
	sense sense
	steps int
}

// word is what a token means.
type word struct {
	form   int32 // equal for singular and plural; 0 if unknown
	senses []sense
	denied bool // it begins with non-
	uses   int32
}

// lexicon joins the word lists with one dictionary's vocabulary. It does not change once frozen.
type lexicon struct {
	joining       map[string]bool // words that carry no sense
	numbering     map[string]bool // words that take a number or letter: type, stage
	vague         map[string]bool
	placeholders  []string
	endings       []string // that mark a finding
	prefixes      []string // that are split off a word
	abbreviations substitutions
	ambiguous     map[string][]string
	collocations  substitutions
	roots         map[string][]string
	compounds     map[string][]string
	rewordings    map[sense][]rewording // by the first sense that they need

	senses   []senseInfo
	byStem   map[string]sense
	byWord   map[string]sense // words whose stem would mislead
	words    map[string]*word
	forms    map[string]int32
	written  []string            // by form
	spelling map[byte][]spelling // the words, sorted, by first letter
	stems    []int32             // by form: the first form with the same stem
	stemmed  map[string]int32
	listed   sense // the senses before this one are from the lists
	frozen   bool

	increased, decreased, left, right, bilateral sense
}

//go:embed lists/*.txt
var lists embed.FS

// list returns the lines of a word list, each cut at sep and then at commas.
func list(name, sep string) [][2][]string {
	data, _ := lists.ReadFile("lists/" + name + ".txt") // embedded, and a test reads every list
	var lines [][2][]string
	for _, line := range words.Lines(string(data)) {
		left, right, _ := strings.Cut(line, sep)
		lines = append(lines, [2][]string{items(left), items(right)})
	}
	return lines
}

func items(text string) []string {
	var found []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			found = append(found, item)
		}
	}
	return found
}

func plain(text string) string { return singular(respell(text)) }

func newLexicon() *lexicon {
	x := &lexicon{
		joining: map[string]bool{}, numbering: map[string]bool{}, vague: map[string]bool{},
		abbreviations: substitutions{}, ambiguous: map[string][]string{}, collocations: substitutions{},
		roots: map[string][]string{}, compounds: map[string][]string{}, rewordings: map[sense][]rewording{},
		senses: []senseInfo{{class: strange, rarity: 1}}, byStem: map[string]sense{}, byWord: map[string]sense{},
		words: map[string]*word{}, forms: map[string]int32{}, written: []string{""}, stems: []int32{0}, stemmed: map[string]int32{},
	}
	x.loadGrammar()
	x.loadQualifiers()
	x.loadSenses()
	x.loadRelations()
	x.listed = sense(len(x.senses))
	x.loadRewordings()
	x.increased, x.decreased = x.simple("increased"), x.simple("decreased")
	x.left, x.right, x.bilateral = x.simple("left"), x.simple("right"), x.simple("bilateral")
	return x
}

func (x *lexicon) loadGrammar() {
	for _, line := range list("grammar", ":") {
		for _, w := range line[1] {
			switch line[0][0] {
			case "joining":
				x.joining[respell(w)] = true
				if len(w) >= shortestDoubleTypo {
					x.form(w) // so that a misspelling of it is recognised
				}
			case "numbering":
				x.numbering[respell(w)] = true
			case "vague":
				x.vague[plain(w)] = true
			case "placeholder":
				x.placeholders = append(x.placeholders, w)
			case "ending":
				x.endings = append(x.endings, w)
			case "prefix":
				x.prefixes = append(x.prefixes, w)
			case "apart":
				x.byWord[plain(w)] = x.coin(w)
			}
		}
	}
	for _, line := range list("abbreviations", "=") {
		for _, short := range line[0] {
			if len(line[1]) > 1 {
				x.ambiguous[short] = line[1]
			} else {
				x.abbreviations.add(short, line[1][0])
			}
		}
	}
	for _, line := range list("collocations", "=") {
		for _, from := range line[0] {
			x.collocations.add(from, line[1][0])
		}
	}
}

func classNamed(name string) class {
	return class(slices.IndexFunc(classes[:], func(c classInfo) bool { return c.name == name }))
}

// loadQualifiers keeps the words that may be dropped apart from their stems.
// Otherwise "extremity" would be dropped with "extreme", and "mass" with "massive".
func (x *lexicon) loadQualifiers() {
	for _, line := range list("classes", ":") {
		for _, w := range line[1] {
			if c := classNamed(line[0][0]); !c.substantive() {
				s := x.coin(w)
				x.byWord[plain(w)], x.senses[s].class = s, c
			}
		}
	}
}

func (x *lexicon) loadSenses() {
	for _, line := range list("synonyms", "=") {
		s := x.simple(line[0][0])
		for _, w := range line[0][1:] {
			x.form(plain(w))
			if _, apart := x.byWord[plain(w)]; apart || !x.senses[s].class.substantive() {
				x.byWord[plain(w)] = s
			} else {
				x.byStem[stem(plain(w))] = s
			}
		}
	}
	for _, line := range list("roots", "=") {
		for _, root := range line[0] {
			x.roots[root] = strings.Fields(line[1][0])
		}
		for _, w := range strings.Fields(line[1][0]) {
			x.simple(w)
		}
	}
	for _, line := range list("compounds", "=") {
		for _, w := range line[0] {
			x.compounds[plain(w)] = strings.Fields(line[1][0])
			x.form(plain(w))
		}
	}
}

func (x *lexicon) loadRelations() {
	parents := map[sense][]sense{}
	for _, name := range []string{"sites", "kinds"} {
		for _, line := range list(name, ":") {
			parent := x.simple(line[0][0])
			for _, w := range slices.Concat(line[0], line[1]) {
				s := x.simple(w)
				if name == "sites" {
					x.senses[s].class = organ
				}
				if s != parent {
					parents[s] = append(parents[s], parent)
				}
			}
		}
	}
	for s := range parents {
		found := []ancestor{{s, 0}}
		for i := 0; i < len(found); i++ {
			for _, p := range parents[found[i].sense] {
				if !slices.ContainsFunc(found, func(a ancestor) bool { return a.sense == p }) {
					found = append(found, ancestor{p, found[i].steps + 1})
				}
			}
		}
		x.senses[s].broader = found[1:]
	}
	for _, line := range list("classes", ":") {
		c := classNamed(line[0][0])
		for _, w := range line[1] {
			s := x.simple(w)
			x.senses[s].class = c
		}
	}
	for _, line := range list("opposites", ":") {
		x.link(line[0], line[0], func(info *senseInfo) *[]sense { return &info.excludes })
	}
	for _, line := range list("implied", ":") {
		x.link(line[1], line[0], func(info *senseInfo) *[]sense { return &info.implies })
	}
	for _, line := range list("binding", ":") {
		x.link(line[0], line[1], func(info *senseInfo) *[]sense { return &info.boundBy })
	}
}

// link adds the senses of the words in to to a field of each word in from.
func (x *lexicon) link(from, to []string, field func(*senseInfo) *[]sense) {
	for _, a := range from {
		for _, b := range to {
			source, target := x.simple(a), x.simple(b)
			related := field(&x.senses[source])
			*related = append(*related, target)
		}
	}
}

func (x *lexicon) coin(label string) sense {
	info := senseInfo{label: label, class: x.classByShape(label)}
	x.senses = append(x.senses, info)
	return sense(len(x.senses) - 1)
}

func (x *lexicon) classByShape(word string) class {
	switch {
	case isNumber(word):
		return number
	case slices.ContainsFunc(x.endings, func(e string) bool { return len(word) > len(e)+2 && strings.HasSuffix(word, e) }):
		return finding
	}
	return other
}

// listedSense returns the sense that a singular word already has, or unknown.
func (x *lexicon) listedSense(form string) sense {
	if s, ok := x.byWord[form]; ok {
		return s
	}
	if s, ok := x.byWord[strings.TrimSuffix(form, "ly")]; ok {
		return s
	}
	return x.byStem[stem(form)]
}

// simple returns the sense of a word taken whole, coining one if the lexicon is still open.
func (x *lexicon) simple(text string) sense {
	form := plain(text)
	s := x.listedSense(form)
	if s == unknown && !x.frozen {
		s = x.coin(form)
		x.byStem[stem(form)] = s
	}
	if !x.frozen {
		x.form(form)
	}
	return s
}

func (x *lexicon) form(text string) int32 {
	id, ok := x.forms[text]
	if !ok && !x.frozen {
		id = int32(len(x.written))
		x.forms[text], x.written = id, append(x.written, text)
		if x.stemmed[stem(text)] == 0 {
			x.stemmed[stem(text)] = id
		}
		x.stems = append(x.stems, x.stemmed[stem(text)])
	}
	return id
}

// word looks a token's text up.
func (x *lexicon) word(text string) *word {
	if w, ok := x.words[text]; ok {
		return w
	}
	w := &word{}
	if rest, ok := strings.CutPrefix(text, "non"); ok && len(rest) > 3 {
		*w = *x.word(rest)
		w.denied = true
	} else {
		form := singular(text)
		if w.form = x.form(form); w.form == 0 {
			w.form = x.stemmed[stem(form)]
		}
		for _, piece := range x.pieces(form) {
			if s := x.simple(piece); !slices.Contains(w.senses, s) {
				w.senses = append(w.senses, s)
			}
		}
	}
	if !x.frozen {
		x.words[text] = w
	}
	return w
}

// pieces returns the plain words that a singular word is made of.
func (x *lexicon) pieces(form string) []string {
	if pieces, ok := x.compounds[form]; ok {
		return pieces
	}
	if _, apart := x.byWord[form]; apart || len(form) > longestWord {
		return []string{form}
	}
	if pieces := x.decompose(form); pieces != nil {
		return pieces
	}
	for prefix, direction := range directions {
		if rest, ok := strings.CutPrefix(form, prefix); ok && len(rest) > 3 {
			return append([]string{direction}, x.pieces(rest)...)
		}
	}
	if s := x.listedSense(form); x.listed > 0 && (s == unknown || s >= x.listed) {
		for _, prefix := range x.prefixes {
			if rest, ok := strings.CutPrefix(form, prefix); ok && len(rest) > 4 {
				return append([]string{prefix}, x.pieces(rest)...)
			}
		}
	}
	return []string{form}
}

// longestWord bounds the work on one token, in bytes. Medical words stay under it.
const longestWord = 40

// directions are split off any word, so that no hyper- ever passes for its hypo-.
var directions = map[string]string{"hyper": "increased", "hypo": "decreased"}

// freeze closes the lexicon once the dictionary's words are in it.
func (x *lexicon) freeze() {
	x.frozen, x.spelling = true, map[byte][]spelling{}
	for _, form := range slices.Sorted(slices.Values(x.written[1:])) {
		x.spelling[form[0]] = append(x.spelling[form[0]], spelling{form, words.OutlineOf(form)})
	}
}

// steps says how far above narrow the sense broad lies, or 0 if it does not.
func (x *lexicon) steps(narrow, broad sense) int {
	for _, a := range x.senses[narrow].broader {
		if a.sense == broad {
			return a.steps
		}
	}
	return 0
}
