package icd10cm

import (
	"regexp"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/condition"
	"rubric/internal/words"
)

// stemOf returns the concept that a code's seventh character extends, or the code itself.
func stemOf(d *terminology.Dictionary, id terminology.ID) terminology.ID {
	if c := d.Concepts[id]; len(c.Code) == len("S72.001A") && d.Concepts[c.Parent].Level != LevelChapter {
		return c.Parent
	}
	return id
}

// sideOf returns the side that a title names, if it names just one, and the rest of the title.
func sideOf(title string) (side, rest string) {
	var others []string
	for _, t := range words.Tokens(title) {
		switch t {
		case "left", "right", "bilateral":
			side += t
		case "unspecified", "side", "eye", "eyes", "ear", "ears", "of", "the":
		default:
			others = append(others, strings.TrimSuffix(t, "s"))
		}
	}
	return side, strings.Join(others, " ")
}

// sidelessSibling returns the stem that says the same as a sided one but names no side, or the stem itself.
func sidelessSibling(d *terminology.Dictionary, stem terminology.ID) (sibling terminology.ID, side string) {
	title := d.Concepts[stem].Name
	if !hasSide(title) {
		return stem, ""
	}
	side, rest := sideOf(title)
	for _, other := range d.Children(d.Concepts[stem].Parent) {
		if name := d.Concepts[other].Name; side != "" && !hasSide(name) {
			if _, otherRest := sideOf(name); otherRest == rest {
				return other, side
			}
		}
	}
	return stem, ""
}

func hasSide(title string) bool {
	return strings.Contains(title, " left") || strings.Contains(title, " right") || strings.Contains(title, " bilateral")
}

// firstCode returns a stem's first billable code, which is the initial encounter where it has several.
func firstCode(d *terminology.Dictionary, stem terminology.ID) terminology.ID {
	if children := d.Children(stem); !d.Concepts[stem].Codable && len(children) > 0 && d.Concepts[children[0]].Codable {
		return children[0]
	}
	return stem
}

// families groups the billable codes that differ only in side or seventh
// character. Names lead to the first of each: no side, initial encounter.
func families(d *terminology.Dictionary) map[terminology.ID][]condition.Variant {
	found := map[terminology.ID][]condition.Variant{}
	lastStem, head, side := terminology.None, terminology.None, ""
	for i, c := range d.Concepts {
		if !c.Codable {
			continue
		}
		id := terminology.ID(i)
		stem := stemOf(d, id)
		if stem != lastStem {
			head, side = sidelessSibling(d, stem)
			if head = firstCode(d, head); !d.Concepts[head].Codable {
				head, side = firstCode(d, stem), ""
			}
			lastStem = stem
		}
		v := condition.Variant{Concept: id, Words: side}
		for _, organ := range []string{" eye", " ear"} {
			if side != "" && strings.Contains(c.Name, organ) {
				v.Words += organ
			}
		}
		if stem != id {
			v.Words += " " + extension(d.Concepts[stem].Name, c.Name)
			switch {
			case strings.Contains(v.Words, "initial encounter"):
				v.Assumes = "The text does not say whether this is the initial encounter, a later one or a sequela."
			case !strings.Contains(v.Words, "unspecified"):
				v.Assumes = "The text does not give the detail that the seventh character needs."
			}
		}
		if id == head {
			found[head] = slices.Insert(found[head], 0, v)
		} else {
			found[head] = append(found[head], v)
		}
	}
	for head, variants := range found {
		if len(variants) == 1 {
			delete(found, head)
		}
	}
	return found
}

// extension returns what a seventh character adds to its stem's title.
func extension(stem, title string) string {
	if rest, ok := strings.CutPrefix(title, stem); ok {
		return rest
	}
	return title[strings.LastIndex(title, ",")+1:]
}

// meaning embeds one title for each family. It leaves out pregnancy, injuries and
// external causes, whose long and nearly equal titles the index tells apart better.
func meaning(d *terminology.Dictionary, id terminology.ID) string {
	c := d.Concepts[id]
	if !c.Codable || strings.ContainsAny(c.Code[:1], "OSTVWXY") {
		return ""
	}
	stem := stemOf(d, id)
	if firstCode(d, stem) != id {
		return ""
	}
	if sibling, _ := sidelessSibling(d, stem); sibling != stem {
		return ""
	}
	return unspecified.ReplaceAllString(d.Concepts[stem].Name, "")
}

// unspecified matches the parts of a title that only say what a verbatim leaves unsaid.
var unspecified = regexp.MustCompile(`(?i)^unspecified |, (unspecified|not elsewhere classified)[^,]*|, [a-z ]+ unspecified| unspecified`)
