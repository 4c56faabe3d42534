package condition

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryListHasLinesOfItsShape(t *testing.T) {
	separators := map[string]string{
		"abbreviations": "=", "collocations": "=", "compounds": "=", "roots": "=", "rewordings": ">",
		"binding": ":", "classes": ":", "grammar": ":", "implied": ":", "kinds": ":",
	}
	files, err := lists.ReadDir("lists")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		name := strings.TrimSuffix(f.Name(), ".txt")
		separator, paired := separators[name]
		if !paired {
			separator = ":"
		}
		for _, line := range list(name, separator) {
			if len(line[0]) == 0 || paired && len(line[1]) == 0 {
				t.Errorf("%s: half a line: %v", name, line)
			}
		}
	}
}

// A word with two classes would get the later one, perhaps becoming one that may be dropped.
func TestNoSenseIsListedUnderTwoClasses(t *testing.T) {
	x := newLexicon()
	for _, line := range list("classes", ":") {
		for _, w := range line[1] {
			if got := classes[x.senses[x.simple(w)].class].name; got != line[0][0] {
				t.Errorf("%s is listed as %s but ends as %s", w, line[0][0], got)
			}
		}
	}
}

func TestWordsThatOnlyLookAlikeKeepTheirOwnSenses(t *testing.T) {
	x := newLexicon()
	for _, pair := range [][2]string{
		{"extreme", "extremity"}, {"massive", "mass"}, {"sleepy", "sleep"}, {"suicidal", "suicide"}, {"previous", "previa"},
		{"hypertension", "hypotension"}, {"hyperplasia", "hypoplasia"}, {"ileum", "ileus"}, {"nervous", "nerve"}, {"burning", "burn"},
	} {
		if slices.Equal(x.word(pair[0]).senses, x.word(pair[1]).senses) {
			t.Errorf("%s and %s have one sense", pair[0], pair[1])
		}
	}
}
