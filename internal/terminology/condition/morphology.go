package condition

import "strings"

// british maps spellings to American ones. It is applied to names and
// verbatims alike, so it need only be consistent, not correct.
var british = strings.NewReplacer(
	"coel", "cel", "oen", "oen", "oem", "oem", "oel", "oel", "oer", "oer", "oex", "oex", // gastro-enteritis keeps its o
	"ooe", "e", "aoe", "e", "ae", "e", "oe", "e", "tumour", "tumor", "colour", "color", "viour", "vior", "labour", "labor", "odour", "odor",
	"humour", "humor", "isation", "ization", "lised", "lized", "nised", "nized", "rised", "rized", "tised", "tized",
	"mised", "mized", "lising", "lizing", "tising", "tizing", "nising", "nizing", "sulph", "sulf", "leuco", "leuko",
	"goitre", "goiter", "centre", "center", "titre", "titer", "grey", "gray", "ß", "ss", "œ", "e", "æ", "e",
)

func respell(word string) string {
	if len(word) <= 4 || !strings.ContainsAny(word, "ouiœæß") && !strings.Contains(word, "ae") {
		return word
	}
	if stem, ok := strings.CutSuffix(word, "ae"); ok {
		word = stem + "a" // a Latin plural, not a British spelling
	}
	return british.Replace(word)
}

// ending is a suffix and what replaces it.
type ending struct{ from, to string }

var plurals = []ending{
	{"ss", "ss"}, {"us", "us"}, {"is", "is"}, {"ies", "y"}, {"sses", "ss"}, {"shes", "sh"}, {"aches", "ache"},
	{"ches", "ch"}, {"xes", "x"}, {"uses", "us"}, {"oses", "osis"}, {"stases", "stasis"}, {"s", ""},
}

func singular(word string) string {
	if len(word) > 3 && word[len(word)-1] == 's' {
		return cut(word, plurals, 2)
	}
	return word
}

// derivations turn adjectives, verbs and nouns into one stem. Longer endings come first.
var derivations = []ending{
	{"ization", ""}, {"plastic", "plas"}, {"ational", ""}, {"bility", "bl"}, {"iness", ""}, {"ation", ""}, {"ating", ""}, {"ative", ""},
	{"atory", ""}, {"atous", ""}, {"cular", "cl"}, {"izing", ""}, {"ivity", ""}, {"lytic", "lys"}, {"ional", ""},
	{"ated", ""}, {"atic", ""}, {"ized", ""}, {"osis", "os"}, {"otic", "os"}, {"itic", "it"}, {"ical", ""}, {"ious", ""},
	{"eous", ""}, {"ness", ""}, {"ment", ""}, {"ence", ""}, {"ency", ""}, {"ance", ""}, {"ancy", ""},
	{"ate", ""}, {"ial", ""}, {"eal", ""}, {"ous", ""}, {"ity", ""}, {"ing", ""}, {"ion", ""}, {"ive", ""}, {"ent", ""},
	{"ant", ""}, {"ary", ""}, {"ism", ""}, {"ful", ""}, {"ium", ""}, {"ian", ""}, {"ica", ""}, {"ied", ""},
	{"al", ""}, {"ic", ""}, {"ia", ""}, {"ea", ""}, {"ed", ""}, {"ar", ""}, {"us", ""}, {"um", ""}, {"is", ""}, {"ly", ""},
	{"y", ""}, {"a", ""}, {"e", ""}, {"i", ""},
}

// stem takes a singular word. Under four letters, too many unrelated words would meet.
func stem(word string) string {
	s := cut(word, derivations, 4)
	if n := len(s); n > 4 && s[n-1] == s[n-2] {
		return s[:n-1]
	}
	return s
}

func cut(word string, endings []ending, least int) string {
	for _, e := range endings {
		if rest, ok := strings.CutSuffix(word, e.from); ok && len(rest)+len(e.to) >= least {
			return rest + e.to
		}
	}
	return word
}

// decompose splits a word into Greek and Latin roots and returns their English
// words: gastr-o-enter-itis. It returns nil unless the whole word is accounted for.
func (x *lexicon) decompose(word string) []string {
	for n := len(word) - 3; n >= 2; n-- {
		meaning, ok := x.roots[word[:n]]
		if !ok {
			continue
		}
		for _, rest := range []string{word[n:], strings.TrimPrefix(word[n:], "o"), strings.TrimPrefix(word[n:], "i")} {
			tail, ok := x.roots["-"+rest]
			if !ok {
				tail = x.decompose(rest)
			}
			if tail != nil {
				return append(meaning[:len(meaning):len(meaning)], tail...)
			}
		}
	}
	return nil
}

// sounds merges the letters that people confuse when they spell by ear.
var sounds = strings.NewReplacer(
	"ph", "f", "th", "t", "ch", "k", "ck", "k", "sc", "s", "ce", "s", "ci", "s", "cy", "s", "c", "k", "z", "s", "ti", "s",
	"a", "", "e", "", "i", "", "o", "", "u", "", "y", "", "h", "",
)

// skeleton is a word's consonants as they sound, without doubling.
func skeleton(word string) string {
	var b []byte
	for _, c := range []byte(sounds.Replace(word)) {
		if len(b) == 0 || b[len(b)-1] != c {
			b = append(b, c)
		}
	}
	return string(b)
}
