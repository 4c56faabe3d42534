package condition

import "slices"

// class says what kind of thing a sense adds to a text. lists/classes.txt explains each.
type class uint8

const (
	other class = iota
	strange
	finding
	organ
	site
	direction
	pace
	position
	quality
	side
	degree
	course
	timing
	number
	filler
	generic
	specimen
	residual
	negation
	doubt
	family
	history
	circumstance
	grave
	classCount
)

type classInfo struct {
	name string
	// What it costs a name to leave the sense out, and to add it, where 1 is a
	// whole finding. The costs choose among names; the ranker has the last word.
	missing, extra float32
}

var classes = [classCount]classInfo{
	other:        {"other", 0.7, 0.8},
	strange:      {"unknown", 0.6, 0.8},
	finding:      {"finding", 1, 1},
	organ:        {"organ", 0.55, 0.8},
	site:         {"site", 0.4, 0.8},
	direction:    {"direction", 0.7, 0.8},
	pace:         {"pace", 0.15, 0.5},
	position:     {"position", 0.12, 0.6},
	quality:      {"quality", 0.12, 0.6},
	side:         {"side", 0.06, 0.6},
	degree:       {"degree", 0.08, 0.5},
	course:       {"course", 0.1, 0.5},
	timing:       {"timing", 0.06, 0.5},
	number:       {"number", 0.08, 0.6},
	filler:       {"filler", 0.05, 0.1},
	generic:      {"generic", 0.2, 0.22},
	specimen:     {"specimen", 0.1, 0.1},
	residual:     {"residual", 0.1, 0.12},
	negation:     {"negation", 0.3, 0.02},
	doubt:        {"doubt", 0.2, 0.8},
	family:       {"family", 0.5, 1},
	history:      {"history", 0.15, 0.8},
	circumstance: {"circumstance", 0.5, 1},
	grave:        {"grave", 0.8, 1.2},
}

// substantive reports whether senses of the class can identify a condition.
func (c class) substantive() bool { return classes[c].missing >= classes[site].missing }

// part is one sense of one word of a text.
type part struct {
	sense sense
	form  int32
	class class
	group uint8 // parts of a name with the same group, other than 0, are alternatives
	marks mark
}

type mark uint8

const (
	absent   mark = 1 << iota // it follows "no" or "without"
	denied                    // it follows "non-"
	optional                  // a name has it in brackets
	compound                  // its word has other senses too
)

func (p part) is(m mark) bool { return p.marks&m != 0 }

// agrees reports whether both parts are affirmed, or both negated.
func (p part) agrees(q part) bool { return p.is(absent|denied) == q.is(absent|denied) }

// text is a verbatim or a name as a set of senses.
type text struct {
	parts   []part
	sources []uint64 // for each part, the tokens behind it
}

var numerals = map[string]string{
	"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "one": "1", "two": "2", "three": "3", "four": "4", "five": "5",
}

// join fuses the tokens that mean something only together: "type II", "non cardiac", "hepatitis A".
func (x *lexicon) join(tokens []token) []token {
	for i := 0; i+1 < len(tokens); i++ {
		first, next := tokens[i].text, tokens[i+1].text
		var joined []string
		switch _, prefix := directions[first]; {
		case tokens[i+1].opens && !tokens[i].bracketed:
		case prefix || first == "non":
			joined = []string{first + next}
		case !x.numbering[first]:
		case numerals[next] != "":
			joined = []string{first, "#" + numerals[next]}
		case len(next) == 1 || len(next) == 2 && isNumber(next):
			joined = []string{first, "#" + next}
		}
		if joined != nil {
			tokens = slices.Concat(tokens[:i], standIn(tokens[i:i+2], joined...), tokens[i+2:])
		}
	}
	return tokens
}

// expand spells out the abbreviations that are allowed. What they stand for may need joining too.
func (x *lexicon) expand(tokens []token, allowed func(token) bool) []token {
	return x.join(x.abbreviations.apply(x.join(tokens), allowed))
}

// parser turns tokens into parts. In a name, brackets and "or" loosen what a verbatim must say.
type parser struct {
	*lexicon
	text
	isName   bool
	scope    mark   // absent while a negation holds
	aside    bool   // that negation is itself in brackets
	joiner   string // the joining word just passed, if "or" or "of"
	previous token  // the last one with a sense
	last     int    // the part that it gave
	groups   uint8
}

// parse reuses the memory of into.
func (x *lexicon) parse(tokens []token, isName bool, into text) text {
	p := parser{lexicon: x, text: text{into.parts[:0], into.sources[:0]}, isName: isName}
	for _, t := range x.collocations.apply(tokens, nil) {
		// A negation ends with its clause, though a name's brackets do not end it: "without (acute) exacerbation".
		if t.opens && (!isName || p.aside || !t.bracketed && !p.previous.bracketed) || t.text == "with" || t.text == "but" {
			p.scope = 0
		}
		if !x.joining[t.text] {
			p.take(t)
		} else if t.text == "or" || t.text == "of" {
			p.joiner = t.text
		}
	}
	x.settleClasses(p.parts)
	return p.text
}

func (p *parser) take(t token) {
	w := p.word(t.text)
	if !p.frozen {
		w.uses++
	}
	// In "wound without foreign body of left hand", the hand is not negated.
	if c := p.senses[w.senses[0]].class; p.joiner == "of" && len(w.senses) == 1 && (c == side || c == site || c == organ) {
		p.scope = 0
	}
	next := part{form: w.form, marks: p.scope}
	if w.denied {
		next.marks |= denied
	}
	if len(w.senses) > 1 {
		next.marks |= compound
	}
	if p.isName && t.bracketed {
		next.marks |= optional
	} else if p.isName && p.joiner == "or" && len(p.parts) > 0 && !p.parts[p.last].is(compound) && !next.is(compound) {
		if p.parts[p.last].group == 0 {
			p.groups++
			p.parts[p.last].group = p.groups
		}
		next.group = p.parts[p.last].group
	}
	for _, s := range w.senses {
		next.sense, next.class = s, p.senses[s].class
		switch {
		case p.previous.text == "grade" && t.text[0] == '#':
			next.class = degree
		case s == unknown:
			next.class = max(p.classByShape(t.text), strange)
		case next.class == negation:
			p.scope, p.aside = absent, t.bracketed
		}
		p.last = p.add(next, t.source)
	}
	p.joiner, p.previous = "", t
}

// add keeps each sense once, in its most binding role, and returns its position.
func (t *text) add(p part, source uint64) int {
	i := slices.IndexFunc(t.parts, func(q part) bool { return q.sense == p.sense && q.agrees(p) })
	if i < 0 || p.sense == unknown {
		t.parts, t.sources = append(t.parts, p), append(t.sources, source)
		return len(t.parts) - 1
	}
	if t.parts[i].is(optional) && !p.is(optional) {
		t.parts[i] = p
	}
	t.sources[i] |= source
	return i
}

// settleClasses decides what depends on the other words. "Blood" is a mere specimen in "blood
// glucose increased" but the finding in "blood in stool", and lists/binding.txt has more such cases.
func (x *lexicon) settleClasses(parts []part) {
	for i, p := range parts {
		bound := x.senses[p.sense].boundBy
		if p.class == specimen && !slices.ContainsFunc(parts, measures) ||
			bound != nil && slices.ContainsFunc(parts, func(q part) bool { return slices.Contains(bound, q.sense) }) {
			parts[i].class = other
		}
	}
}

func measures(p part) bool { return p.class == direction || p.class == generic || p.class == number }
