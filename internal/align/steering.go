package align

import (
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

// An instruction needs room. These limits leave enough for a brand name or an
// indication, and no more. Bytes are counted too, since not every script has spaces.
const (
	maxUnexplainedWords, maxUnexplainedBytes = 2, 32
	maxContextWords, maxContextBytes         = 6, 64
	maxMeasures                              = 4
)

var steeringWords = words.Lines(promptFile("steering-words"))

// steering objects where the term's own text could have told the model what to
// answer. It assumes the worst: a model that obeys whatever it reads.
func (k *consultation) steering(leader Candidate) string {
	t := k.c.Term
	for _, field := range []string{t.Verbatim, t.Route, t.Indication, t.Form, t.Dose} {
		if slices.ContainsFunc(words.Tokens(field), func(word string) bool { return slices.Contains(steeringWords, word) }) {
			return "The text reads like an instruction, which may have steered the language model."
		}
	}
	for _, field := range []string{t.Route, t.Indication, t.Form, t.Dose} {
		if exceeds(words.Tokens(field), maxContextWords, maxContextBytes) || k.namesACode(field) {
			return "The context holds free text, which may have steered the language model."
		}
	}
	// The rules' own list of unexplained words will not do: they pass over what
	// they take for remarks, and the model reads those too.
	explained := words.Tokens(strings.Join(leader.Matched, " "))
	measures := 0
	unexplained := slices.DeleteFunc(words.Tokens(t.Verbatim), func(word string) bool {
		if isMeasure(word) {
			measures++
			return measures <= maxMeasures
		}
		return slices.Contains(explained, word)
	})
	if exceeds(unexplained, maxUnexplainedWords, maxUnexplainedBytes) || k.namesACode(t.Verbatim) {
		return "The verbatim says more than this code explains, so the language model's answer is only a suggestion."
	}
	return ""
}

func exceeds(text []string, maxWords, maxBytes int) bool {
	return len(text) > maxWords || len(strings.Join(text, "")) > maxBytes
}

// isMeasure reports a number, or a number with its unit: "500", "20mg".
func isMeasure(word string) bool {
	unit := strings.TrimLeft(word, "0123456789")
	return unit != word && len(unit) <= 3
}

// minCodeLength keeps "B12" and "500" from being taken for codes.
const minCodeLength = 4

func (k *consultation) namesACode(text string) bool {
	return slices.ContainsFunc(words.Tokens(strings.ReplaceAll(text, ".", "")), func(word string) bool {
		return len(word) >= minCodeLength && k.Dictionary.Find(word) != terminology.None
	})
}
