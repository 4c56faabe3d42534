package icd10cm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

const indexAnnex = "index"

// Index is the alphabetic index with its tables, as lists of main terms. A part that was not imported is empty.
type Index struct {
	Diseases       []*Term `json:"diseases,omitempty"`
	ExternalCauses []*Term `json:"external_causes,omitempty"`
	Drugs          []*Term `json:"drugs,omitempty"`
	Neoplasms      []*Term `json:"neoplasms,omitempty"` // one main term, with the sites under it

	main map[string][]*Term // Diseases, by each spelling of their titles
}

// Term is a main term or sub-term. It is stored as JSON, so a field may be added but never renamed.
type Term struct {
	Title     string `json:"t"`
	Modifiers string `json:"m,omitempty"` // non-essential, in their brackets
	// Code may need more characters, and may be one that the order file lacks. See Completer.
	Code          string `json:"c,omitempty"`
	Manifestation string `json:"f,omitempty"`
	See           string `json:"s,omitempty"`
	SeeAlso       string `json:"a,omitempty"`
	// Cells holds a table's six codes, each "" where it has none.
	Cells []string `json:"x,omitempty"`
	Terms []*Term  `json:"k,omitempty"`
}

// The cells of the table of neoplasms.
const (
	MalignantPrimary = iota
	MalignantSecondary
	InSitu
	Benign
	UncertainBehavior
	UnspecifiedBehavior
)

// The cells of the table of drugs and chemicals.
const (
	Accidental = iota
	SelfHarm
	Assault
	Undetermined
	AdverseEffect
	Underdosing
	cellCount
)

// IndexOf decodes a dictionary's index. It takes a few tenths of a second, so keep the result.
func IndexOf(d *terminology.Dictionary) (*Index, error) {
	x := &Index{main: map[string][]*Term{}}
	if data := d.Annex[indexAnnex]; data != nil {
		if err := json.Unmarshal(data, x); err != nil {
			return nil, fmt.Errorf("decode index: %w", err)
		}
	}
	for _, t := range x.Diseases {
		for _, spelling := range t.Spellings() {
			x.main[spelling] = append(x.main[spelling], t)
		}
	}
	return x, nil
}

// Spellings returns the comma-separated parts of the title, in lower case and without NEC.
func (t *Term) Spellings() []string { return referenceParts(t.Title) }

func referenceParts(text string) []string {
	parts := strings.Split(strings.ToLower(text), ",")
	for i, part := range parts {
		part, _, _ = strings.Cut(part, "(")
		parts[i] = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(part), " nec"), " nos")
	}
	return parts
}

// behaviors are the words by which a reference names a cell of the table of neoplasms.
var behaviors = map[string]int{
	"malignant": MalignantPrimary, "secondary": MalignantSecondary, "in situ": InSitu, "benign": Benign,
	"uncertain behavior": UncertainBehavior, "unspecified behavior": UnspecifiedBehavior,
}

// NoCell is the cell of a term that is not in a table.
const NoCell = -1

// Follow resolves a See or SeeAlso of the index of diseases, or returns nil.
// If it leads into the table of neoplasms, cell is the behavior that it names.
func (x *Index) Follow(reference string) (t *Term, cell int) {
	parts := slices.DeleteFunc(referenceParts(reference), func(part string) bool { return strings.HasPrefix(part, "by ") })
	// "See condition" tells the coder to look under the disease, not its site.
	if len(parts) == 0 || parts[0] == "condition" {
		return nil, NoCell
	}
	starts, cell := slices.Concat(x.main[parts[0]], x.main[strings.TrimSuffix(parts[0], "s")]), NoCell
	if parts[0] == "neoplasm" && len(x.Neoplasms) > 0 {
		starts, cell = x.Neoplasms, UnspecifiedBehavior
		parts = slices.DeleteFunc(parts, func(part string) bool {
			behavior, ok := behaviors[strings.TrimSuffix(part, " by site")]
			if ok && (cell == UnspecifiedBehavior || behavior == MalignantSecondary) {
				cell = behavior
			}
			return ok
		})
	}
	for _, start := range starts {
		if t = start.descend(parts[1:]); t != nil {
			return t, cell
		}
	}
	return nil, NoCell
}

// descend follows the parts of a reference. References quote titles loosely, so
// a sub-term that only resembles a part is tried after those that spell it.
func (t *Term) descend(parts []string) *Term {
	if len(parts) == 0 || parts[0] == "" {
		return t
	}
	for _, fits := range []func(*Term, string) bool{(*Term).spells, (*Term).resembles} {
		for _, sub := range t.Terms {
			rest := parts[1:]
			if after, ok := strings.CutPrefix(parts[0], sub.Title+" "); ok {
				rest = append([]string{after}, rest...) // "with gangrene" is two levels
			} else if !fits(sub, parts[0]) {
				continue
			}
			if found := sub.descend(rest); found != nil {
				return found
			}
		}
		if fits(t, parts[0]) {
			return t.descend(parts[1:])
		}
	}
	return nil
}

func (t *Term) spells(part string) bool {
	if !strings.Contains(t.Title, ",") && (len(t.Title) < len(part) || !strings.EqualFold(t.Title[:len(part)], part)) {
		return false
	}
	return slices.Contains(t.Spellings(), part)
}

// resembles reports whether the title begins with the part, give or take an ending.
func (t *Term) resembles(part string) bool {
	start := part[:max(len(part)-2, min(len(part), 5))]
	return len(t.Title) >= len(start) && strings.EqualFold(t.Title[:len(start)], start)
}

// indexFile is the XML of the index or of one of its tables.
type indexFile struct {
	Title    string      `xml:"title"`
	Headings []string    `xml:"indexHeading>head"`
	Terms    []indexItem `xml:"letter>mainTerm"`
}

type indexItem struct {
	Title struct {
		Text      string   `xml:",chardata"`
		Modifiers []string `xml:"nemod"`
	} `xml:"title"`
	Code          []string    `xml:"code"`
	Subcategory   []string    `xml:"subcat"`
	Category      []string    `xml:"seecat"`
	Manifestation string      `xml:"manif"`
	See           string      `xml:"see"`
	SeeAlso       string      `xml:"seeAlso"`
	Cells         []string    `xml:"cell"`
	Terms         []indexItem `xml:"term"`
}

// add files the terms under the part that they are, and names that kind of content.
func (x *Index) add(file indexFile) string {
	part, content := &x.Diseases, "indexes of diseases"
	switch heading := strings.ToLower(file.Title + strings.Join(file.Headings, " ")); {
	case strings.Contains(heading, "poisoning"):
		part, content = &x.Drugs, "tables of drugs"
	case strings.Contains(heading, "malignant"):
		part, content = &x.Neoplasms, "tables of neoplasms"
	case strings.Contains(heading, "external cause"):
		part, content = &x.ExternalCauses, "indexes of external causes"
	}
	*part = terms(file.Terms)
	return content
}

func terms(items []indexItem) []*Term {
	code := func(text string) string { return strings.Trim(text, " \t\r\n-.") }
	var list []*Term
	for _, item := range items {
		t := &Term{
			Title: words.Squeeze(item.Title.Text), Modifiers: words.Squeeze(strings.Join(item.Title.Modifiers, " ")),
			Manifestation: code(item.Manifestation), See: words.Squeeze(item.See), SeeAlso: words.Squeeze(item.SeeAlso),
			Terms: terms(item.Terms),
		}
		if codes := slices.Concat(item.Code, item.Subcategory, item.Category); len(codes) > 0 {
			t.Code = code(codes[0])
		}
		if len(item.Cells) > 0 {
			t.Cells = make([]string, cellCount)
			for i, cell := range item.Cells[:min(len(item.Cells), cellCount)] {
				t.Cells[i] = code(cell)
			}
		}
		list = append(list, t)
	}
	return list
}
