package condition

import (
	"fmt"
	"slices"
	"strings"
)

// contradiction says why the verbatim rules a name out.
func (v *reading) contradiction(m *match) string {
	said, named := m.clash[0], m.clash[1]
	word := quoted(v.writtenAs(m.wording.sources[slices.Index(m.wording.parts, said)]))
	switch {
	case said.sense != named.sense:
		return fmt.Sprintf("The text says %s, but this term says %q.", word, v.written[named.form])
	case said.is(absent | denied):
		return fmt.Sprintf("The text negates %s.", word)
	}
	return fmt.Sprintf("This term excludes %s.", word)
}

// warnings are the classes of word that change what is being reported, most pressing first.
var warnings = []struct {
	class  class
	format string
}{
	{negation, "The text has a negation (%s)."},
	{family, "The text may be about a relative (%s)."},
	{doubt, "The diagnosis is uncertain (%s)."},
	{circumstance, "The text may not report the condition itself (%s)."},
	{grave, "The term leaves out %s."},
}

// objection says why a name may be suggested but not auto-accepted, or returns "".
func (v *reading) objection(m *match) string {
	switch m.name.kind {
	case Retired:
		return "The closest wording is a non-current term."
	case Incomplete:
		return "The text leads to a group of codes, and does not say which of them."
	}
	if reason := v.ambiguity(m); reason != "" {
		return reason
	}
	if !m.exact {
		for _, guard := range []func(*match) string{v.omission, v.addition, v.guess} {
			if reason := guard(m); reason != "" {
				return reason
			}
		}
	}
	if m.variant != nil && !m.detailed {
		return m.variant.assumes
	}
	return ""
}

// ambiguity lets an abbreviation with several meanings pass where a word beside it settles which: "lung ca".
func (v *reading) ambiguity(m *match) string {
	if v.shorthand == nil {
		return ""
	}
	for i, p := range m.wording.parts {
		if m.missing&(1<<i) == 0 && m.wording.sources[i]&^v.shorthand.source != 0 && (p.class.substantive() || m.exact) {
			return ""
		}
	}
	return fmt.Sprintf("%q is ambiguous: it may mean %s.", v.shorthand.written, strings.Join(v.ambiguous[v.shorthand.text], " or "))
}

// omitted returns the verbatim's words that a name leaves out, by class.
func (v *reading) omitted(m *match) (sources [classCount]uint64) {
	each(m.missing, m.wording.parts, func(i int, p part) {
		class := v.unexplained(m, p)
		if p.is(absent) {
			class = negation
		}
		sources[class] |= m.wording.sources[i]
	})
	return sources
}

func (v *reading) omission(m *match) string {
	omitted := v.omitted(m)
	say := func(format string, source uint64) string { return fmt.Sprintf(format, quoted(v.writtenAs(source))) }
	for _, w := range warnings {
		if omitted[w.class] != 0 {
			return say(w.format, omitted[w.class])
		}
	}
	stated := slices.ContainsFunc(m.wording.parts, func(p part) bool { return p.class == direction || p.class == finding })
	unexplained := omitted[finding] | omitted[direction] | omitted[other] | omitted[strange] | omitted[organ]
	if v.detailed {
		unexplained |= omitted[side] | omitted[position]
	}
	// A rash is a rash anywhere, but "cold hands" is no cold.
	if v.detailed || !slices.ContainsFunc(m.name.parts, func(p part) bool { return p.class == finding }) {
		unexplained |= omitted[site]
	}
	switch {
	case m.shared == 0:
		return "The term shares no word or meaning with the text."
	case omitted[number] != 0 && !stated:
		return say("The text gives a value (%s) without saying whether it is high or low.", omitted[number])
	case unexplained&v.findings() != 0 && v.clausesWithFindings(separates) > 1:
		return say("The text seems to name more than one condition: this term leaves out %s.", unexplained)
	case unexplained != 0:
		return say("The term does not account for %s.", unexplained)
	case !v.detailed && m.shared > 1 && v.clausesWithFindings(enumerates) > 1:
		return "The text lists two findings, and this term makes one condition of them."
	case v.detailed && omitted[history] != 0:
		return say("The condition may be past (%s), which has codes of its own.", omitted[history])
	}
	return ""
}

func enumerates(t token) bool { return t.text == "and" || t.text == "plus" || t.text == "or" }

func separates(t token) bool {
	return t.opens || enumerates(t) || t.text == "with" || t.text == "due" || t.text == "then"
}

// findings returns the verbatim's words that say what is wrong.
func (v *reading) findings() (source uint64) {
	for i, p := range v.wordings[0].parts {
		if p.class == finding || p.class == direction {
			source |= v.wordings[0].sources[i]
		}
	}
	return source
}

func (v *reading) clausesWithFindings(opensClause func(token) bool) (clauses int) {
	var seen uint64 // so that "pins and needles" counts once
	findings, counted := v.findings(), false
	for _, t := range v.corrected {
		counted = counted && !opensClause(t)
		if t.source&findings&^seen == 0 {
			continue
		}
		if !counted {
			clauses, counted = clauses+1, true
		}
		for _, source := range v.wordings[0].sources {
			if source&t.source != 0 {
				seen |= source
			}
		}
	}
	return clauses
}

func (v *reading) addition(m *match) string {
	var added []string
	each(m.extra, m.name.parts, func(_ int, p part) {
		if v.extraCost(p) > classes[generic].extra*1.2 && !slices.Contains(added, v.written[p.form]) {
			added = append(added, v.written[p.form])
		}
	})
	if added == nil {
		return ""
	}
	return fmt.Sprintf("The term adds %s, which the text does not say.", quoted(added))
}

func (v *reading) guess(m *match) string {
	switch {
	case m.crossed:
		return "One is a test result and the other a diagnosis."
	case m.wording.loose > 0:
		return "The term is a likely reading of the text, but not a certain one."
	case m.undirected:
		return "The term does not say what the text says about high or low."
	case m.akin > 0:
		return "The words look alike but are not the same."
	}
	for _, c := range v.corrections {
		if !c.sure {
			return fmt.Sprintf("%q was read as %q, but may be another word.", c.written, c.meant)
		}
	}
	return ""
}
