package words

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"
)

func TestKeyIgnoresCaseAccentsAndPunctuation(t *testing.T) {
	for text, want := range map[string]string{
		"Ménière's  DISEASE.": "meniere s disease",
		"Ｂ１２ 5µg":             "b12 5μg",
		"头痛":                  "头痛",
		" / ":                 "",
	} {
		if got := Key(text); got != want {
			t.Errorf("Key(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLinesSkipsCommentsAndBlanks(t *testing.T) {
	if got := Lines("# note\n\n one \r\ntwo"); !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("got %q", got)
	}
}

// slowEdits is the recursive definition of the distance.
func slowEdits(a, b string) int {
	if a == "" || b == "" {
		return len(a) + len(b)
	}
	if a[0] == b[0] {
		return slowEdits(a[1:], b[1:])
	}
	d := min(slowEdits(a[1:], b), slowEdits(a, b[1:]), slowEdits(a[1:], b[1:]))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		d = min(d, slowEdits(a[2:], b[2:]))
	}
	return d + 1
}

func TestEditsAgreesWithItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		letters := make([]byte, random.IntN(7))
		for i := range letters {
			letters[i] = "abc"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 3000 {
		a, b, limit := word(), word(), random.IntN(4)
		if got, want := Edits(a, b, limit), min(slowEdits(a, b), limit+1); got != want {
			t.Fatalf("Edits(%q, %q, %d) = %d, want %d", a, b, limit, got, want)
		}
		if least := OutlineOf(a).LeastEdits(OutlineOf(b)); least > slowEdits(a, b) {
			t.Fatalf("%q and %q need fewer than %d edits", a, b, least)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("Ménière's 头痛 \xff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, token := range Tokens(text) {
			if token == "" || !utf8.ValidString(token) {
				t.Errorf("bad token %q", token)
			}
		}
	})
}
