package atc

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/terminology"
)

// codeLengths gives the length of a code at each level.
var codeLengths = []int{1, 3, 4, 5, 7}

var codeShape = regexp.MustCompile(`^[A-Z](\d\d([A-Z]([A-Z](\d\d)?)?)?)?$`)

// CleanCode returns a code in upper case with no spaces, and whether it is shaped like one.
func CleanCode(text string) (string, bool) {
	code := strings.ToUpper(strings.Join(strings.Fields(text), ""))
	return code, codeShape.MatchString(code)
}

func levelOf(code string) int { return slices.Index(codeLengths, len(code)) }

// parentOf returns the code one level up, or "" at the top.
func parentOf(code string) string {
	if level := levelOf(code); level > 0 {
		return code[:codeLengths[level-1]]
	}
	return ""
}

// Concepts builds the hierarchy of the named codes. A group that has no name of
// its own is called by its code. Levels 4 and 5 are codable, and so is a
// level-3 group that WHO has not divided.
func Concepts(names map[string]string) []terminology.Concept {
	all, divided := maps.Clone(names), map[string]bool{}
	for code := range names {
		for parent := parentOf(code); parent != ""; parent = parentOf(parent) {
			divided[parent] = true
			if all[parent] == "" {
				all[parent] = "ATC group " + parent
			}
		}
	}
	ids := map[string]terminology.ID{"": terminology.None}
	concepts := make([]terminology.Concept, 0, len(all))
	for i, code := range slices.Sorted(maps.Keys(all)) {
		ids[code] = terminology.ID(i)
		level := levelOf(code)
		concepts = append(concepts, terminology.Concept{
			Code: code, Name: all[code], Level: level, Parent: ids[parentOf(code)],
			Codable: level >= chemicalGroup || level == chemicalGroup-1 && !divided[code],
		})
	}
	return concepts
}

// alterationsKey holds WHO's list of changed codes in the annex, a line "old new" for each.
const alterationsKey = "alterations"

// successors follows the alterations from a code that the dictionary no longer
// has. A code that it still has may have lost a product, but has not moved.
func successors(d *terminology.Dictionary, code string) []terminology.ID {
	var found []terminology.ID
	code, _ = CleanCode(code)
	gone := []string{code}
	for i := 0; i < len(gone) && d.Find(code) == terminology.None; i++ {
		for line := range strings.Lines(string(d.Annex[alterationsKey])) {
			next, ok := strings.CutPrefix(strings.TrimSpace(line), gone[i]+" ")
			switch id := d.Find(next); {
			case !ok:
			case id != terminology.None && !slices.Contains(found, id):
				found = append(found, id)
			case id == terminology.None && !slices.Contains(gone, next):
				gone = append(gone, next)
			}
		}
	}
	return found
}
