package condition

import (
	"hash/fnv"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"rubric/internal/words"
)

// token is a word or number of a text, before its meaning is looked up.
type token struct {
	text      string // folded and respelled
	written   string // as in the text
	typed     string // what was there before a correction that is only a guess
	source    uint64 // a bit for each token of the original text that it stands for
	opens     bool   // punctuation comes before it
	bracketed bool
}

// signs are the symbols that say something.
var signs = map[rune]string{
	'?': "query", '&': "and", '/': "and", '+': "plus", '<': "below", '≤': "below", '>': "above", '≥': "above",
	'↑': "increased", '↓': "decreased",
}

// split cuts a text into tokens. Only the first 64 get a source bit.
func split(text string) []token { return splitWith(text, normalise) }

func normalise(written string) string { return respell(words.Fold(written)) }

func splitWith(text string, normalise func(string) string) []token {
	tokens := make([]token, 0, len(text)/6+2)
	opens, depth := true, 0
	add := func(word, written string) {
		tokens = append(tokens, token{text: word, written: written, source: 1 << len(tokens), opens: opens, bracketed: depth > 0})
		opens = false
	}
	for i := 0; i < len(text); {
		if end := wordEnd(text, i); end > i {
			written := text[i:end]
			if word := normalise(written); word != "" && (word != "s" || !afterApostrophe(text[:i])) {
				add(word, written)
			}
			i = end
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch r {
		case '(', '[':
			opens, depth = true, depth+1
		case ')', ']':
			opens, depth = true, max(depth-1, 0)
		case ',', ';', ':', '/', '\n', '–', '—':
			opens = true
		case '-':
			opens = opens || i > 0 && text[i-1] == ' '
		}
		if sign, ok := signs[r]; ok {
			add(sign, string(r))
		}
		i += size
	}
	return tokens
}

// wordEnd keeps a decimal such as 6.2, and shorthand such as r/o, in one piece.
func wordEnd(text string, start int) int {
	i := start
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.Is(unicode.Mn, r) {
			decimal := r == '.' && i > start && isNumber(text[start:]) && isNumber(text[i+1:])
			shorthand := r == '/' && i == start+1 && !isNumber(text[start:]) && i+1 < len(text) &&
				unicode.IsLetter(rune(text[i+1])) && (i+2 == len(text) || !unicode.IsLetter(rune(text[i+2])))
			if !decimal && !shorthand {
				break
			}
		}
		i += size
	}
	return i
}

func isNumber(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

func afterApostrophe(before string) bool {
	r, _ := utf8.DecodeLastRuneInString(before)
	return r == '\'' || r == '’' || r == '`'
}

// fingerprint is equal for texts that differ only in case, accents, punctuation or national spelling.
func fingerprint(tokens []token) uint64 {
	h := fnv.New64a()
	for _, t := range tokens {
		h.Write([]byte(t.text))
		h.Write([]byte{' '})
	}
	return h.Sum64()
}

// substitutions replaces runs of tokens. It is keyed by a run's first word, longest run first.
type substitutions map[string][]substitution

type substitution struct{ from, to []string }

func (s substitutions) add(from, to string) {
	texts := func(text string) (list []string) {
		for _, t := range split(text) {
			list = append(list, t.text)
		}
		return list
	}
	sub := substitution{texts(from), texts(to)}
	list := append(s[sub.from[0]], sub)
	slices.SortStableFunc(list, func(a, b substitution) int { return len(b.from) - len(a.from) })
	s[sub.from[0]] = list
}

// apply replaces each run whose first token is allowed.
func (s substitutions) apply(tokens []token, allowed func(token) bool) []token {
	for i := 0; i < len(tokens); i++ {
		for _, sub := range s[tokens[i].text] {
			run := tokens[i:min(i+len(sub.from), len(tokens))]
			same := func(t token, word string) bool { return t.text == word || strings.TrimSuffix(t.text, "s") == word }
			if !slices.EqualFunc(run, sub.from, same) || allowed != nil && !allowed(tokens[i]) ||
				slices.ContainsFunc(run[1:], func(t token) bool { return t.opens }) {
				continue
			}
			tokens = slices.Concat(tokens[:i], standIn(run, sub.to...), tokens[i+len(run):])
			i += len(sub.to) - 1
			break
		}
	}
	return tokens
}

// standIn makes the tokens that take the place of a run.
func standIn(run []token, texts ...string) []token {
	t := run[0]
	for _, other := range run {
		t.source |= other.source
	}
	tokens := make([]token, len(texts))
	for i, text := range texts {
		t.text, t.written = text, text
		tokens[i] = t
		t.opens = false
	}
	return tokens
}
