package condition

import (
	"cmp"
	"slices"
	"strings"

	"rubric/internal/words"
)

// Shorter words than these have too many neighbours to be corrected by one, or two, edits.
const (
	shortestTypo       = 4
	shortestDoubleTypo = 7
)

// mostTypos bounds the work on a verbatim in another language.
const mostTypos = 4

// spelling is a word that a mistyped one may be corrected to.
type spelling struct {
	text    string
	outline words.Outline
}

// correction is a misspelt word and what it was taken for.
type correction struct {
	written, meant string
	// sure is false where the word might be a real one that the dictionary lacks.
	sure bool
}

func (x *lexicon) knows(text string) bool {
	return x.joining[text] || isNumber(text) || text[0] == '#' || x.ambiguous[text] != nil ||
		x.collocations[text] != nil || !slices.Contains(x.word(text).senses, unknown)
}

// correct replaces the words that the lexicon does not know.
func (x *lexicon) correct(tokens []token) ([]token, []correction) {
	var corrections []correction
	for i, tried := 0, 0; i < len(tokens) && tried < mostTypos; i++ {
		t := tokens[i]
		if x.knows(t.text) || len(t.text) > longestWord {
			continue
		}
		if abbreviates(t, tokens) {
			tokens = slices.Concat(tokens[:i], tokens[i+1:])
			i--
			continue
		}
		tried++
		meant, sure := x.guessAt(t.text)
		// A short word with no vowel after its first letter is an abbreviation, not a slip.
		if meant == "" || !sure && len(t.text) <= 5 && !strings.ContainsAny(t.text[1:], "aeiou") {
			continue
		}
		corrections = append(corrections, correction{t.written, meant, sure})
		tokens = slices.Concat(tokens[:i], standIn(tokens[i:i+1], strings.Fields(meant)...), tokens[i+1:])
		if !sure {
			tokens[i].typed = t.text
		}
	}
	return tokens, corrections
}

// guessAt returns the known words that an unknown one may stand for.
func (x *lexicon) guessAt(text string) (meant string, sure bool) {
	form := singular(text)
	if meant, sure = x.nearest(form); sure {
		return meant, true
	}
	if apart := cmp.Or(x.halves(text), x.derived(form)); apart != "" {
		return apart, true
	}
	if meant == "" {
		meant, _ = x.nearest(stem(form))
	}
	if meant == "" && len(form) > shortestTypo {
		meant = x.otherStart(form)
	}
	// The end of a compound names its kind: a hidradenoma is an adenoma.
	for i := 3; meant == "" && i <= len(form)-6; i++ {
		if x.forms[form[i:]] != 0 && x.senses[x.word(form[i:]).senses[0]].class == finding {
			meant = form[i:]
		}
	}
	return meant, false
}

// otherStart tries the errors in a first letter, which nearest does not.
func (x *lexicon) otherStart(typed string) string {
	tries := []string{typed[1:], typed[1:2] + typed[:1] + typed[2:]}
	for c := 'a'; c <= 'z'; c++ {
		tries = append(tries, string(c)+typed, string(c)+typed[1:])
	}
	if i := slices.IndexFunc(tries, func(try string) bool { return x.forms[try] != 0 }); i >= 0 {
		return tries[i]
	}
	return ""
}

// derived reads a known word with a Greek ending: endocrin-o-pathy.
func (x *lexicon) derived(form string) string {
	for i := 4; i < len(form)-3; i++ {
		first := x.stemmed[strings.TrimSuffix(form[:i], "o")]
		if ending := x.roots["-"+form[i:]]; ending != nil && first != 0 {
			return x.written[first] + " " + strings.Join(ending, " ")
		}
	}
	return ""
}

// abbreviates reports whether t, in brackets, only repeats the other words: "toxic shock syndrome (TSS)".
func abbreviates(t token, tokens []token) bool {
	if !t.bracketed || len(t.text) < 2 || len(t.text) > 6 || t.text[0] != tokens[0].text[0] || tokens[0].bracketed {
		return false
	}
	rest := t.text
	for _, other := range tokens {
		for i := 0; i < len(other.text) && rest != "" && !other.bracketed; i++ {
			if other.text[i] == rest[0] {
				rest = rest[1:]
			}
		}
	}
	return rest == ""
}

// nearest returns the known word that is fewest edits away, and of those the commonest.
func (x *lexicon) nearest(typed string) (meant string, sure bool) {
	if len(typed) < shortestTypo {
		return "", false
	}
	limit := 1
	if len(typed) >= shortestDoubleTypo {
		limit = 2
	}
	sound, outline, best, rivals := skeleton(typed), words.OutlineOf(typed), 0, false
	for _, s := range x.spelling[typed[0]] {
		if outline.LeastEdits(s.outline) > limit+1 {
			continue
		}
		known := s.text
		edits := words.Edits(typed, known, limit+1)
		if edits > limit+1 || len(known) < shortestTypo || otherPrefix(typed, known) {
			continue
		}
		// An edit that keeps the sound counts for less, and buys one edit more in a long word.
		alike := skeleton(known) == sound
		if edits > limit && (!alike || limit == 1) {
			continue
		}
		rank := 3 * edits
		if !alike {
			rank += 2
		}
		switch {
		case meant == "" || rank < best:
			meant, best, rivals = known, rank, false
			sure = len(typed) > shortestTypo && edits <= limit && (alike || edits == 1 && slip(typed, known))
		case rank == best:
			rivals = rivals || !slices.Equal(x.word(known).senses, x.word(meant).senses)
			if x.word(known).uses > x.word(meant).uses {
				meant = known
			}
		}
	}
	return meant, sure && !rivals
}

// slip reports whether one edit to a long word is a letter dropped, added or swapped, or a
// changed vowel. A changed consonant too often makes another word: dysphasia, dysphagia.
func slip(typed, known string) bool {
	consonants := func(s string) []byte {
		letters := slices.DeleteFunc([]byte(s), func(c byte) bool { return strings.IndexByte("aeiouy", c) >= 0 })
		slices.Sort(letters)
		return letters
	}
	return len(known) >= shortestDoubleTypo && (len(typed) != len(known) || slices.Equal(consonants(typed), consonants(known)))
}

// contrasts are beginnings that are a letter or two apart and mean different things.
var contrasts = []string{"hyper", "hypo", "inter", "intra", "micro", "macro", "abd", "add", "ureth", "ureter", "ile", "ili", "pre", "post"}

func otherPrefix(a, b string) bool {
	prefix := func(s string) int {
		return slices.IndexFunc(contrasts, func(p string) bool { return strings.HasPrefix(s, p) })
	}
	i, j := prefix(a), prefix(b)
	return i >= 0 && j >= 0 && i != j
}

// halves splits two known words that were typed without a space.
func (x *lexicon) halves(typed string) string {
	for i := 3; i <= len(typed)-4; i++ {
		first, second := x.forms[typed[:i]], x.forms[singular(typed[i:])]
		if first != 0 && second != 0 && x.plainWord(typed[:i]) && x.plainWord(typed[i:]) {
			return typed[:i] + " " + typed[i:]
		}
	}
	return ""
}

func (x *lexicon) plainWord(text string) bool {
	c := x.senses[x.word(text).senses[0]].class
	return c == finding || c == site || c == organ || len(text) > 5
}

// fused returns the tokens with the first pair joined that the dictionary writes as one word, or nil.
func (x *lexicon) fused(tokens []token) []token {
	for i := 0; i+1 < len(tokens); i++ {
		both := respell(tokens[i].text + tokens[i+1].text)
		if !tokens[i+1].opens && len(both) > 5 && (x.forms[singular(both)] != 0 || x.decompose(singular(both)) != nil) && !x.joining[tokens[i].text] {
			return slices.Concat(tokens[:i], standIn(tokens[i:i+2], both), tokens[i+2:])
		}
	}
	return nil
}
