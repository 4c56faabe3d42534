package medicine

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"rubric/internal/words"
)

// A verbatim is read up to these limits, which no real medicine's name reaches.
const (
	maxBytes  = 1000
	maxTokens = 120
	maxWord   = 40 // longer words are not respelt
)

// token is a word or a number, with the punctuation that came before it.
type token struct {
	text    string // folded
	key     string // its skeleton; for a salt, that of the salt's usual name
	number  bool
	joined  bool   // follows + & or /
	paused  bool   // follows a comma, semicolon or bracket
	bracket bool   // stands inside brackets
	typed   string // the word as it was typed, if text is a correction
	edits   int    // typing errors corrected
	rival   string // another name that the typed word is nearly as close to
}

func newToken(text string) token {
	t := token{text: text, key: skeleton(text)}
	if s, ok := salts()[t.key]; ok {
		t.key = s.key
	}
	return t
}

var possessive = strings.NewReplacer("'s ", " ", "’s ", " ")

// tokenise splits text at every change between letters and digits, so that
// B12, B-12 and "b 12" agree. whole is false if text was too long to read.
func tokenise(text string) (tokens []token, whole bool) {
	whole = len(text) <= maxBytes
	if !whole {
		text = strings.ToValidUTF8(text[:maxBytes], "")
	}
	text = possessive.Replace(words.Fold(text) + " ")
	tokens = make([]token, 0, min(len(text)/4+1, maxTokens))
	var joined, paused, inWord bool
	depth := 0
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		var t token
		switch {
		case r >= '0' && r <= '9':
			size = numberLength(text)
			t = token{text: text[:size], key: text[:size], number: true}
		case unicode.IsLetter(r):
			if size = strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }); size < 0 {
				size = len(text)
			}
			t = newToken(romanise(text[:size]))
		case r == '?' && inWord && len(text) > 1 && text[1] != ' ' && text[1] != ')': // a hyphen that an encoding lost
		case r == '%' || r == '?':
			t = token{text: text[:size], key: text[:size]}
		case r == '+' || r == '&' || r == '/' || r == '\\':
			joined = true
		case r == '(' || r == '[':
			depth, paused = depth+1, true
		case r == ')' || r == ']':
			depth, paused = max(depth-1, 0), true
		case r == ',' || r == ';':
			paused = true
		}
		text, inWord = text[size:], t.text != ""
		if t.text == "" {
			continue
		}
		if len(tokens) == maxTokens {
			return tokens, false
		}
		t.joined, t.paused, t.bracket = joined, paused, depth > 0
		tokens, joined, paused = append(tokens, t), false, false
	}
	return tokens, whole
}

// numberLength measures the digits that text starts with, and the points and commas between them.
func numberLength(text string) int {
	digit := func(i int) bool { return i < len(text) && text[i] >= '0' && text[i] <= '9' }
	n := 0
	for digit(n) || n < len(text) && (text[n] == '.' || text[n] == ',') && digit(n+1) {
		n++
	}
	return n
}

// value reads a number token. A comma before three digits marks thousands, and
// otherwise decimals.
func (t token) value() float64 {
	text := strings.ReplaceAll(t.text, ",", ".")
	if comma := strings.LastIndexByte(t.text, ','); comma > 0 && len(t.text)-comma == 4 && t.text[0] != '0' {
		text = strings.ReplaceAll(t.text, ",", "")
	}
	v, _ := strconv.ParseFloat(text, 64) // a malformed number counts as no strength
	return v
}

// phrase identifies a run of words. It is a sum of their hashes, so word order
// does not count: "acide folique" is "folic acid".
type phrase uint64

func (p phrase) with(word string) phrase {
	h := uint64(14695981039346656037) // FNV-1a, then the splitmix64 finaliser so that sums do not collide
	for i := range len(word) {
		h = (h ^ uint64(word[i])) * 1099511628211
	}
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return p + phrase(h^h>>31)
}

// bySkeleton identifies tokens whatever their spelling.
func bySkeleton(tokens []token) (p phrase) {
	for _, t := range tokens {
		p = p.with(t.key)
	}
	return p
}

// byLetter identifies tokens as they are spelt. Brands are compared so, since
// one letter tells many of them apart.
func byLetter(tokens []token) (p phrase) {
	for _, t := range tokens {
		p = p.with(t.text)
	}
	return p
}

func split(text string) []token {
	tokens, _ := tokenise(text)
	return tokens
}

func spell(tokens []token) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.text
	}
	return strings.Join(texts, " ")
}

// Tokens returns the words of a name in a form that is the same across spellings, for searching.
func Tokens(text string) []string {
	tokens := split(text)
	keys := make([]string, len(tokens))
	for i, t := range tokens {
		keys[i] = t.key
	}
	return keys
}
