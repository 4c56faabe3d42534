package terminology

import (
	"fmt"
	"slices"
	"strings"

	"rubric/internal/words"
)

// Change is what another version of a dictionary does to a code.
type Change string

// The changes. A code that has several gets the last that applies.
const (
	Unchanged Change = "unchanged"
	Renamed   Change = "renamed"
	Moved     Change = "moved"    // to another place in the hierarchy
	Replaced  Change = "replaced" // by the one code that the publisher names
	Retired   Change = "retired"  // gone or no longer current, with no certain successor
)

// Changes lists the changes from least to greatest.
var Changes = []Change{Unchanged, Renamed, Moved, Replaced, Retired}

// Fate is what becomes of a code in another version.
type Fate struct {
	Change Change `json:"change"`
	Code   string `json:"code"`
	Name   string `json:"name"`
	// NewCode and NewName are empty for a retired code.
	NewCode string `json:"new_code,omitempty"`
	NewName string `json:"new_name,omitempty"`
	Detail  string `json:"detail,omitempty"`
}

// Label is the code with its name.
func (c Concept) Label() string { return c.Code + " " + c.Name }

// Follow finds a code of one version in another.
func (s *System) Follow(from, to *Dictionary, code string) Fate {
	fate, was, is := Fate{Change: Retired, Code: code}, from.Find(code), to.Find(code)
	if was != None {
		fate.Name = from.Concepts[was].Name
	}
	switch {
	case is == None:
		var next []ID
		if s.Successors != nil {
			next = s.Successors(to, code)
		}
		if len(next) != 1 || !to.Concepts[next[0]].Codable {
			fate.Detail = hint(from, to, fate.Name, next)
			return fate
		}
		fate.Change, is = Replaced, next[0]
	case !to.Concepts[is].Codable:
		fate.Detail = "It is still listed, but can no longer be chosen."
		return fate
	case was == None:
		fate.Change = Unchanged
	case !related(fate.Name, to.Concepts[is].Name):
		fate.Detail = fmt.Sprintf("The code now stands for %s.", to.Concepts[is].Name)
		return fate
	default:
		fate.Change, fate.Detail = compare(from, to, was, is)
	}
	fate.NewCode, fate.NewName = to.Concepts[is].Code, to.Concepts[is].Name
	return fate
}

// hint names a retired code's possible successors: the publisher's, and any new code of the same name.
func hint(from, to *Dictionary, name string, successors []ID) string {
	var labels []string
	for i, c := range to.Concepts {
		if slices.Contains(successors, ID(i)) || c.Codable && strings.EqualFold(c.Name, name) && from.Find(c.Code) == None {
			labels = append(labels, c.Label())
		}
	}
	if labels == nil {
		return ""
	}
	return "It may now be " + strings.Join(labels, " or ") + "."
}

// related reports whether two names share the start of a word, as a renaming does and a reuse of the code does not.
func related(a, b string) bool {
	const stem = 4
	return a == b || slices.ContainsFunc(words.Tokens(a), func(word string) bool {
		return len(word) >= stem && strings.Contains(words.Key(b), word[:stem]) || words.Edits(words.Key(a), words.Key(b), 2) <= 2
	})
}

func compare(from, to *Dictionary, was, is ID) (Change, string) {
	old, now := from.Path(was), to.Path(is)
	slices.Reverse(old)
	slices.Reverse(now)
	for i := 1; i < min(len(old), len(now)); i++ {
		if a, b := from.Concepts[old[i]], to.Concepts[now[i]]; a.Code != b.Code {
			return Moved, fmt.Sprintf("From %s to %s.", a.Label(), b.Label())
		}
	}
	switch {
	case len(old) != len(now):
		return Moved, ""
	case !strings.EqualFold(from.Concepts[was].Name, to.Concepts[is].Name):
		return Renamed, ""
	}
	return Unchanged, ""
}

// FollowAll follows a coding. It is certain, and has new codes, only if none of its codes is retired.
func (s *System) FollowAll(from, to *Dictionary, codes []string) (next []string, fates []Fate, greatest Change) {
	greatest = Unchanged
	for _, code := range codes {
		fate := s.Follow(from, to, code)
		if fates = append(fates, fate); !slices.Contains(next, fate.NewCode) {
			next = append(next, fate.NewCode)
		}
		if slices.Index(Changes, fate.Change) > slices.Index(Changes, greatest) {
			greatest = fate.Change
		}
	}
	if greatest == Retired {
		next = nil
	}
	return next, fates, greatest
}
