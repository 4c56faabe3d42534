package notes

import (
	"strings"
	"unicode"

	"rubric/internal/words"
)

// key is the hash of a word's stem. A model holds keys, never a note's words.
type key uint64

// hash is 64-bit FNV-1a.
func hash(s string) key {
	h := key(14695981039346656037)
	for i := range len(s) {
		h = (h ^ key(s[i])) * 1099511628211
	}
	return h
}

// mix derives the key of a pair.
func (k key) mix(other key) key {
	h := (k*31 + other) * 0x9E3779B97F4A7C15
	return h ^ h>>29
}

// respelling levels the ways in which languages spell Greek and Latin roots.
var respelling = strings.NewReplacer(
	"ph", "f", "qu", "c", "k", "c", "y", "i", "ae", "e", "oe", "e", "ction", "cion", "tion", "cion", "h", "", "z", "s", "nm", "m", "mf", "nf", "mph", "nf",
)

// stem drops a folded word's number and gender, and respells a long one, so
// that "pneumonias" and "neumonia" agree. Short words would collide.
func stem(word string) string {
	if len(word) > 3 {
		word = strings.TrimSuffix(word, "s")
	}
	if len(word) > 3 && strings.ContainsAny(word[len(word)-1:], "aeo") {
		word = word[:len(word)-1]
	}
	if len(word) < 6 || word[0] <= '9' {
		return word
	}
	if start := word[:2]; start == "pn" || start == "ps" || start == "es" && strings.ContainsAny(word[2:3], "cpqtf") {
		word = word[1:]
	}
	respelt := []byte(respelling.Replace(word))
	kept := respelt[:0]
	for _, b := range respelt {
		if len(kept) == 0 || b != kept[len(kept)-1] || b > unicode.MaxASCII {
			kept = append(kept, b)
		}
	}
	return string(kept)
}

type token struct {
	Span
	word, stem string // folded
	key        key
	sentence   int
	// before is the strongest mark between this token and the last: a line
	// break, '.', ':', ',' for any other punctuation, '-' within a compound, or ' '.
	before   byte
	capitals bool // an abbreviation, by its looks
	joining  bool
	rank     int // how many tokens that are not joining come before it
	context  Context
	section  section
	heading  bool // it is in a section's heading
	listed   bool // its sentence is short and starts a line, as in a list of problems
}

type document struct {
	runes     []rune
	tokens    []token
	concluded bool // it has a section of conclusions
}

// longestSentence cuts text without punctuation, so that work per token stays bounded.
const longestSentence = 120

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// spaceless reports whether a script puts no spaces between words. Each of its characters is a token.
func spaceless(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func parse(text string) *document {
	d := &document{runes: []rune(text)}
	last, sentence, length, rank := 0, -1, 0, 0
	for i := 0; i < len(d.runes); {
		if !inWord(d.runes[i]) {
			i++
			continue
		}
		end := i + 1
		for end < len(d.runes) && inWord(d.runes[end]) && !spaceless(d.runes[i]) && !spaceless(d.runes[end]) {
			end++
		}
		written := string(d.runes[i:end])
		// Capitals with dots between them, as in C.O.P.D., are one word.
		for len(written) < 8 && d.initial(i) && end+1 < len(d.runes) && d.runes[end] == '.' && d.initial(end+1) {
			written, end = written+string(d.runes[end+1]), end+2
		}
		t := token{Span: Span{i, end}, word: words.Fold(written), before: mark(d.runes[last:i], d.runes[i]), rank: rank}
		if last == 0 {
			t.before = '\n'
		}
		if length++; t.before == '\n' || t.before == '.' || length > longestSentence {
			sentence, length = sentence+1, 1
		}
		t.stem, t.sentence = stem(t.word), sentence
		t.key, t.capitals = hash(t.stem), written == strings.ToUpper(written) && unicode.IsUpper(d.runes[i])
		// The A of "hepatitis A" is no article.
		if t.joining = cues.joining[t.word] && (!t.capitals || len(t.word) > 1 || length == 1); !t.joining {
			rank++
		}
		d.tokens, last, i = append(d.tokens, t), end, end
	}
	d.markSections()
	d.markContext()
	return d
}

func (d *document) initial(i int) bool {
	return unicode.IsUpper(d.runes[i]) && (i+1 == len(d.runes) || !inWord(d.runes[i+1]))
}

func mark(between []rune, next rune) byte {
	gap := string(between)
	switch {
	case gap == " " || gap == "":
		return ' '
	case gap == "-" || gap == "'" || gap == "’" || gap == "/" || len(gap) == 1 && unicode.IsDigit(next) && gap != "\n":
		return '-'
	// A line that goes on in lower case was only wrapped.
	case strings.ContainsAny(gap, "\n\r") && (!unicode.IsLower(next) || strings.TrimSpace(gap) != "" || strings.Count(gap, "\n") > 1):
		return '\n'
	case strings.ContainsAny(gap, ".?!;。"):
		return '.'
	case strings.Contains(gap, ":"):
		return ':'
	case strings.TrimSpace(gap) == "":
		return ' '
	}
	return ','
}

// sentences calls do with the bounds of each sentence, as token positions.
func (d *document) sentences(do func(from, to int)) {
	from := 0
	for i := range d.tokens {
		if i+1 == len(d.tokens) || d.tokens[i+1].sentence != d.tokens[i].sentence {
			do(from, i+1)
			from = i + 1
		}
	}
}

// spans joins sorted tokens into runs, across joining words and nothing else.
func (d *document) spans(tokens []int) []Span {
	var spans []Span
	for n, i := range tokens {
		if t := d.tokens[i]; n > 0 && t.rank-d.tokens[tokens[n-1]].rank <= 1 && t.sentence == d.tokens[tokens[n-1]].sentence {
			spans[len(spans)-1].End = t.End
		} else {
			spans = append(spans, t.Span)
		}
	}
	return spans
}
