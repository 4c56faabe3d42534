package notes

import (
	_ "embed"
	"slices"
	"strings"

	"rubric/internal/words"
)

// Context says in what way a mention may not be about the patient, now. It is
// found from cue words and their reach, as in ConText (Harkema et al., 2009).
type Context uint8

// The marks that a context may have.
const (
	Negated Context = 1 << iota
	Uncertain
	Historical
	Relative
	Planned
)

var contextRoles = []string{"negated", "uncertain", "historical", "relative", "planned"}

// Marks names a context's marks for a coder.
func (c Context) Marks() []string {
	var marks []string
	for i, name := range []string{"negated", "uncertain", "historical", "about a relative", "planned"} {
		if c&(1<<i) != 0 {
			marks = append(marks, name)
		}
	}
	return marks
}

type section uint8

const (
	narrative section = iota
	conclusion
	past
	family
	aside
)

var sectionRoles = []string{"narrative", "conclusion", "past", "family", "aside"}

// A cue reaches this many words forward, which covers a list of denied symptoms, and this many back.
const reachForward, reachBack = 16, 4

//go:embed lists/cues.txt
var cueList string

type cue struct {
	words    []string
	context  Context
	backward bool
	turning  bool
}

type cueBook struct {
	joining, unsaid, residual, english, breaking, label, everyday map[string]bool

	byFirstWord map[string][]cue // longest first
	headings    map[string]section
}

var cues = func() cueBook {
	b := cueBook{byFirstWord: map[string][]cue{}, headings: map[string]section{}}
	sets := map[string]map[string]bool{"joining": {}, "unsaid": {}, "residual": {}, "english": {}, "breaking": {}, "label": {}, "everyday": {}}
	for _, line := range words.Lines(cueList) {
		role, list, _ := strings.Cut(line, ": ")
		role, backward := strings.CutSuffix(role, " backward")
		for entry := range strings.SplitSeq(list, ", ") {
			if s := slices.Index(sectionRoles, role); s >= 0 {
				b.headings[entry] = section(s)
			} else if sets[role] != nil {
				sets[role][entry] = true
			} else {
				c := cue{words: strings.Fields(entry), backward: backward, turning: role == "turning"}
				if i := slices.Index(contextRoles, role); i >= 0 {
					c.context = 1 << i
				}
				b.byFirstWord[c.words[0]] = append(b.byFirstWord[c.words[0]], c)
			}
		}
	}
	for _, list := range b.byFirstWord {
		slices.SortStableFunc(list, func(a, b cue) int { return len(b.words) - len(a.words) })
	}
	b.joining, b.unsaid, b.residual, b.english, b.breaking = sets["joining"], sets["unsaid"], sets["residual"], sets["english"], sets["breaking"]
	b.label, b.everyday = sets["label"], sets["everyday"]
	return b
}()

func (d *document) markSections() {
	const longestListed = 12
	current := narrative
	d.sentences(func(from, to int) {
		end := from + 1
		for end < to && d.tokens[end].before != ':' {
			end++
		}
		var start []string
		for _, t := range d.tokens[from:end] {
			start = append(start, t.word)
		}
		next, heading := cues.headings[strings.Join(start, " ")]
		// "Plan:" under a problem in the assessment does not end the assessment.
		if heading && (current != conclusion || next != narrative || end == to) {
			current = next
		}
		listed := (d.tokens[from].before == '\n' || from > 0 && d.tokens[from-1].word <= "99") && end == to || heading
		heading = heading || end < to && cues.label[strings.Join(start, " ")]
		d.concluded = d.concluded || current == conclusion
		for i := from; i < to; i++ {
			t := &d.tokens[i]
			t.section, t.heading, t.listed = current, heading && i < end, listed && to-from <= longestListed
			t.context = map[section]Context{past: Historical, family: Relative}[current]
		}
	})
}

func (d *document) markContext() {
	d.sentences(func(from, to int) {
		sentence := d.tokens[from:to]
		until, clause := make([]int, len(contextRoles)), 0
		for i := 0; i < len(sentence); {
			c := cueAt(sentence[i:])
			if c.turning {
				clear(until)
			}
			if c.turning || sentence[i].before == ',' {
				clause = i
			}
			for bit := range until {
				switch {
				case c.context&(1<<bit) == 0:
				case c.backward:
					for j := max(clause, i-reachBack); j < i; j++ {
						sentence[j].context |= c.context
					}
				default:
					until[bit] = i + len(c.words) + reachForward
				}
				if i < until[bit] {
					sentence[i].context |= 1 << bit
				}
			}
			i += max(len(c.words), 1)
		}
	})
}

func cueAt(tokens []token) cue {
	for _, c := range cues.byFirstWord[tokens[0].word] {
		if len(c.words) <= len(tokens) && slices.EqualFunc(c.words, tokens[:len(c.words)], func(w string, t token) bool { return w == t.word }) {
			return c
		}
	}
	return cue{}
}

// String joins a context's marks.
func (c Context) String() string { return strings.Join(c.Marks(), ", ") }
