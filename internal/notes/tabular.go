package notes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/terminology"
)

// rule is an instruction of the tabular list, with the codes that it names.
type rule struct {
	terminology.Fact
	ranges []codeRange
}

// codeRange holds the codes from one stem to another, with all under the last.
type codeRange struct {
	first, last string
	ending      string // "E08-E13 with .22" names only the codes that go on so
}

var namedCodes = regexp.MustCompile(`\b([A-Z]\d[0-9A-Z](?:\.[0-9A-Z]*)?)(?:-? ?- ?([A-Z]\d[0-9A-Z](?:\.[0-9A-Z]*)?))?(?:-? with (\.\d+)?)?`)

// rulesOf reads a concept's instructions and those that it inherits.
func rulesOf(d *terminology.Dictionary, id terminology.ID) []rule {
	var rules []rule
	for ; id != terminology.None; id = d.Concepts[id].Parent {
		for _, fact := range d.Concepts[id].Facts {
			if fact.Label != terminology.Excludes1 && fact.Label != terminology.CodeFirst && fact.Label != terminology.UseAdditional {
				continue
			}
			r := rule{Fact: fact}
			_, cited, _ := strings.Cut(fact.Value, "(")
			for _, m := range namedCodes.FindAllStringSubmatch(cited, -1) {
				// "With 7th character B" narrows a range in a way that is not read, so that range is left out.
				if strings.HasSuffix(m[0], "with ") {
					continue
				}
				if m[2] == "" {
					m[2] = m[1]
				}
				r.ranges = append(r.ranges, codeRange{strings.TrimSuffix(m[1], "."), strings.TrimSuffix(m[2], "."), m[3]})
			}
			if len(r.ranges) > 0 {
				rules = append(rules, r)
			}
		}
	}
	return rules
}

func (r codeRange) holds(code string) bool {
	return code >= r.first && code[:min(len(code), len(r.last))] <= r.last && strings.HasPrefix(code[min(len(code), categoryLength):], r.ending)
}

// says returns e's instruction with a label that names another code, or nil.
func (e *Entry) says(label string, other *Entry) *rule {
	if e.Kind != other.Kind || e == other {
		return nil
	}
	for i, r := range e.rules {
		// A range that also holds e itself is about the rest of a block, not about this pair.
		if r.Label == label && slices.ContainsFunc(r.ranges, func(c codeRange) bool { return c.holds(other.Value) && !c.holds(e.Value) }) {
			return &e.rules[i]
		}
	}
	return nil
}

func (e *Entry) excludes(other *Entry) bool {
	return e.says(terminology.Excludes1, other) != nil || other.says(terminology.Excludes1, e) != nil
}

func (e *Entry) callsFor(other *Entry) bool {
	return e.says(terminology.UseAdditional, other) != nil || e.says(terminology.CodeFirst, other) != nil
}

// Check lists what a coder should see before signing a note off with these
// codes, in this order. The first diagnosis need not be the principal one.
func (l *Library) Check(codes []Code) []string {
	var flags []string
	var entries []*Entry
	for _, code := range codes {
		e := l.Entry(code)
		if e == nil || !e.Billable {
			flags = append(flags, fmt.Sprintf("%s is not billable: it needs more characters.", code.Value))
		}
		if e != nil {
			entries = append(entries, e)
		}
	}
	for i, e := range entries {
		for j, other := range entries {
			if r := e.says(terminology.Excludes1, other); r != nil && (i < j || other.says(terminology.Excludes1, e) == nil) {
				flags = append(flags, fmt.Sprintf("%s and %s are not coded together. Excludes1: %s.", e.Value, other.Value, r.Value))
			}
			if r := e.says(terminology.CodeFirst, other); r != nil && i < j {
				flags = append(flags, fmt.Sprintf("%s goes before %s. Code first: %s.", other.Value, e.Value, r.Value))
			}
		}
	}
	return flags
}

// Objections says why a likely code needs a person, whatever the threshold.
func (l *Library) Objections(p Proposal, likely []Code) []string {
	var objections []string
	e := l.Entry(p.Code)
	if !e.Billable {
		objections = append(objections, "The code is incomplete.")
	}
	if marks := p.Mentions[0].Context.Marks(); marks != nil {
		objections = append(objections, "The mention is "+strings.Join(marks, " and ")+".")
	}
	if p.Advised {
		objections = append(objections, "A language model had a say in it.")
	}
	for _, other := range likely {
		if e.excludes(l.Entry(other)) {
			objections = append(objections, "Excludes1 rules it out beside "+other.Value+".")
		}
	}
	return objections
}

// Instructions lists what the tabular list says about coding an entry with others.
func (e *Entry) Instructions() []terminology.Fact {
	facts := make([]terminology.Fact, len(e.rules))
	for i, r := range e.rules {
		facts[i] = r.Fact
	}
	return facts
}
