package learn

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "7") }

// onlyTablet is a dictionary of one common word, and of clonidine.
func onlyTablet(word string) (float64, bool) {
	if word == "tablet" {
		return 1, true
	}
	return 8, word == "clonidine"
}

func names(matches []Match) string {
	var found []string
	for _, m := range matches {
		for _, l := range m.Lessons {
			found = append(found, fmt.Sprintf("%s:%.2f", l.Traits.Name, m.Likeness))
		}
	}
	return strings.Join(found, " ")
}

func TestNearFindsSpellingsButNotLookAlikes(t *testing.T) {
	a := NewArchive()
	for i, name := range []string{"zoton", "clopidine", "ast", "abc123", "brillox tablet"} {
		a.Add(Lesson{ID: int64(i), Taught: 1, Traits: Traits{Name: name}})
	}
	for sought, want := range map[string]string{
		"zoton": "zoton:1.00", "zotton": "zoton:0.90", "oztno": "", "zoton fastab": "zoton:0.75", "fastab zoton": "zoton:0.71",
		"clonidine": "", "alt": "", "abc124": "", "quorvex tablet": "", "brillox": "brillox tablet:0.94",
	} {
		if got := names(a.At(1, 0).Near(sought, onlyTablet)); got != want {
			t.Errorf("%q is near %q, want %q", sought, got, want)
		}
	}
}

func TestAMemoryIsTheSameWhateverCameLaterAndInWhateverOrder(t *testing.T) {
	name := rapid.StringMatching(`[ab]{3,5}( [ab]{3,4})?`)
	rapid.Check(t, func(t *rapid.T) {
		const at = 5
		var all []Lesson
		then := NewArchive()
		for id := range rapid.Int64Range(0, 60).Draw(t, "lessons") {
			l := Lesson{ID: id, Taught: rapid.Int64Range(1, 9).Draw(t, "taught"), Traits: Traits{Name: name.Draw(t, "name")}}
			if rapid.Bool().Draw(t, "withdrawn") {
				l.Withdrawn = l.Taught + rapid.Int64Range(1, 5).Draw(t, "later")
			}
			if all = append(all, l); l.Taught <= at && (l.Withdrawn == 0 || l.Withdrawn > at) {
				l.Withdrawn = 0
				then.Add(l)
			}
		}
		slices.Reverse(all)
		now, sought := NewArchive(), name.Draw(t, "sought")
		now.Add(all...)
		if got, want := names(now.At(at, 0).Near(sought, onlyTablet)), names(then.At(at, 0).Near(sought, onlyTablet)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
