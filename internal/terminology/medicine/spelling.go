// Package medicine reads the name of a medicine as a pharmacist does: its
// substances and salts, brand, strength, form and route. It also knows how
// route, dose and indication choose between ATC groups. Coding systems for
// medicines build on it; its knowledge is in the word lists under lists/.
package medicine

import (
	"strings"
	"unicode/utf8"
)

// shortWord is the length up to which a word is compared letter for letter.
// Below it, respelling would confuse abbreviations with each other.
const shortWord = 4

var latin = strings.NewReplacer(
	"ß", "ss", "ø", "o", "æ", "ae", "œ", "oe", "ł", "l", "ı", "i", "α", "alfa", "β", "beta", "μ", "mc",
	"гидр", "hydr", "геп", "hep", "а", "a", "б", "b", "в", "v", "г", "g", "д", "d", "е", "e", "ж", "zh",
	"з", "z", "и", "i", "і", "i", "к", "k", "л", "l", "м", "m", "н", "n", "о", "o", "п", "p", "р", "r",
	"с", "s", "т", "t", "у", "u", "ф", "f", "х", "ch", "ц", "c", "ч", "ch", "ш", "sh", "ы", "y", "ь", "",
	"э", "e", "ю", "yu", "я", "ya",
)

// romanise writes a folded word in plain Latin letters where it can.
func romanise(word string) string {
	if strings.IndexFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) < 0 {
		return word
	}
	return latin.Replace(word)
}

var sounds = strings.NewReplacer(
	"mph", "nf", "mf", "nf", "ph", "f", "qu", "c", "ks", "x", "cs", "x", "ae", "e", "oe", "e",
	"h", "", "k", "c", "z", "s", "y", "i", "j", "i", "w", "v",
)

// shortened holds the words whose usual spelling is too short for skeleton to reach.
var shortened = map[string]string{"acide": "acid", "acido": "acid", "acidum": "acid", "acids": "acid", "alpha": "alfa"}

// skeleton reduces a folded word to what its spellings share across languages,
// so that hydrochlorothiazide, hidroclorotiazida and hydrochlorothiazidum agree.
// It follows the way that INNs are adapted: ph/f, th/t, y/i, c/k, doubled
// letters, the Spanish e before s, and the grammatical ending.
func skeleton(word string) string {
	if len(word) <= shortWord {
		return word
	}
	if short, ok := shortened[word]; ok {
		return short
	}
	spelt := sounds.Replace(word)
	single := make([]byte, 0, len(spelt))
	for i := range len(spelt) {
		if c := spelt[i]; i == 0 || c != spelt[i-1] || c < 'a' || c > 'z' {
			single = append(single, c)
		}
	}
	if len(single) <= shortWord {
		return word
	}
	s := string(single)
	if len(s) > 2*shortWord && (strings.HasPrefix(s, "esp") || strings.HasPrefix(s, "est")) {
		s = s[1:]
	}
	for _, ending := range []string{"um", "us", "es", "as", "os", "s", "e", "a", "o", "i"} {
		if stem, ok := strings.CutSuffix(s, ending); ok && len(stem) > shortWord {
			return stem
		}
	}
	return s
}

// acidStems returns the adjectives that a Germanic acid may stand for:
// tranexaminezuur and Tranexamsäure are both tranexamic acid.
func acidStems(word string) []string {
	for _, acid := range []string{"zuur", "saure", "saeure", "syra", "syre", "happo"} {
		stem, ok := strings.CutSuffix(word, acid)
		if !ok {
			continue
		}
		stems := []string{stem + "ic"}
		for _, ending := range []string{"ine", "in", "ium", "iini", "i", "e"} {
			if short, ok := strings.CutSuffix(stem, ending); ok {
				stems = append(stems, short+"ic")
			}
		}
		return stems
	}
	return nil
}
