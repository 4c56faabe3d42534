package medicine

import (
	"slices"
	"strings"
	"sync"
)

var substanceLists = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for _, line := range list("substances") {
		all[line.Head] = append(all[line.Head], line.Items...)
	}
	return all
})

// isVehicle reports whether other medicines are given in a substance, as in saline.
func isVehicle(name string) bool { return slices.Contains(substanceLists()["vehicle"], name) }

// isNutrient reports whether a substance is sold together with minerals, rather than as their salt.
func isNutrient(name string) bool {
	return slices.ContainsFunc(substanceLists()["nutrient"], func(part string) bool { return strings.Contains(name, part) })
}

// hasStem reports whether a word ends as the names of substances do.
func hasStem(word string) bool {
	return slices.ContainsFunc(substanceLists()["stem"], func(stem string) bool {
		return len(word) > len(stem)+1 && strings.HasSuffix(strings.TrimSuffix(word, "e"), stem)
	})
}

// secondIngredient expands an abbreviation that is safe only beside another name.
func secondIngredient(word string) (string, bool) {
	for _, item := range substanceLists()["second"] {
		if short, long, _ := strings.Cut(item, " "); short == word {
			return long, true
		}
	}
	return "", false
}
