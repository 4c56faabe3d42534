// Package words turns clinical text into the form in which it is compared:
// lower case, no accents, one token per word or number.
package words

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold lower-cases s and removes its accents, so that Ménière equals Meniere.
func Fold(s string) string {
	if strings.IndexFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) < 0 {
		return strings.ToLower(s)
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(s))
}

// Tokens returns the folded runs of letters and digits in s.
func Tokens(s string) []string {
	return strings.FieldsFunc(Fold(s), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// Key is s without case, accents or punctuation.
func Key(s string) string { return strings.Join(Tokens(s), " ") }

// Squeeze trims s and reduces each run of white space to one space.
func Squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// Storable returns s as Postgres can hold it: valid UTF-8 with no NUL.
func Storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "")
}

// Lines returns the entries of an embedded word list: its trimmed lines,
// without blank ones and # comments.
func Lines(list string) []string {
	var lines []string
	for line := range strings.Lines(list) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// Outline is a word's length and the letters that it has. It rules out most
// of a vocabulary at far less cost than Edits.
type Outline struct {
	letters uint32
	length  int32
}

// OutlineOf returns a word's outline.
func OutlineOf(word string) Outline {
	o := Outline{length: int32(len(word))}
	for i := range len(word) {
		o.letters |= 1 << (word[i] % 32)
	}
	return o
}

// LeastEdits is never more than Edits of the two words: each letter that only
// one has costs an edit, and so does the other's surplus length.
func (a Outline) LeastEdits(b Outline) int {
	missing := bits.OnesCount32(a.letters&^b.letters) + int(max(b.length-a.length, 0))
	extra := bits.OnesCount32(b.letters&^a.letters) + int(max(a.length-b.length, 0))
	return max(missing, extra)
}

// Edits counts the typing errors between a and b: insertions, deletions,
// substitutions and swaps of neighbours (optimal string alignment, on bytes).
// It stops early, and returns limit+1, where there are more than limit.
func Edits(a, b string, limit int) int {
	if len(a)-len(b) > limit || len(b)-len(a) > limit {
		return limit + 1
	}
	var scratch [3 * 32]int
	rows, n := scratch[:], len(b)+1
	if 3*n > len(rows) {
		rows = make([]int, 3*n)
	}
	older, old, row := rows[:n], rows[n:2*n], rows[2*n:3*n]
	for j := range old {
		old[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		least := i
		for j := 1; j <= len(b); j++ {
			d := old[j-1]
			if a[i-1] != b[j-1] {
				d = 1 + min(d, old[j], row[j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d = min(d, older[j-2]+1)
				}
			}
			row[j], least = d, min(least, d)
		}
		if least > limit {
			return limit + 1
		}
		older, old, row = old, row, older
	}
	return min(old[len(b)], limit+1)
}
