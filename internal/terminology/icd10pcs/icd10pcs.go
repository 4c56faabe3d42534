// Package icd10pcs reads ICD-10-PCS as CMS publishes it. A code has seven
// characters: three name a table, the fourth a body part, and the rest the
// approach, device and qualifier. The index mostly stops at the fourth.
package icd10pcs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/condition"
	"rubric/internal/words"
)

// The levels of the hierarchy.
const (
	LevelSection = iota
	LevelTable
	LevelBodyPart
	LevelCode
)

// System is ICD-10-PCS.
var System = &terminology.System{
	Kind:  "icd10pcs",
	Title: "ICD-10-PCS",
	Help: "From CMS: the zip of code tables and index, or the order file, or both. " +
		"Given both, the order file says which codes exist, so their years may differ.",
	Levels: []terminology.Level{
		{Name: "Section", Column: "section"}, {Name: "Table", Column: "table"},
		{Name: "Body part", Column: "body_part"}, {Name: "Code", Column: "icd10pcs"},
	},
	CodingLevel:  LevelCode,
	ScoringLevel: LevelCode,
	// A phrase seldom gives approach, device and qualifier, so nothing is accepted unseen until a lead says so.
	Threshold: 0,
	Sources: []terminology.Source{
		{Name: "icd10pcs-2026-order.zip", URL: "https://www.cms.gov/files/zip/2026-icd-10-pcs-order-file-long-and-abbreviated-titles.zip"},
		{Name: "icd10pcs-2026-tables.zip", URL: "https://www.cms.gov/files/zip/2026-icd-10-pcs-code-tables-and-index.zip"},
	},
	Read:   read,
	Sample: sample,
	Rules:  rules,
	// Codes under one body part differ only in words that the rules compare exactly.
	Meaning: func(*terminology.Dictionary, terminology.ID) string { return "" },
	InNotes: terminology.Procedure,
	Book:    book,
	Weights: condition.Weights,
	Prior:   condition.Prior,
}

func book(d *terminology.Dictionary) (*terminology.Book, error) {
	var index []indexPath
	if err := json.Unmarshal(d.Annex[indexAnnex], &index); err != nil {
		return nil, fmt.Errorf("decode index: %w", err)
	}
	b := &terminology.Book{Complete: func(id terminology.ID, text string) terminology.ID { return complete(d, id, text) }}
	for _, p := range index {
		id := d.Find(p.Code)
		if id == terminology.None && len(p.Code) > stemLength {
			id = d.Find(p.Code[:stemLength])
		}
		if id == terminology.None {
			continue
		}
		b.Entries = append(b.Entries, terminology.IndexEntry{Path: p.Path, Via: p.Via, Concept: id})
		// A reference to a table leaves the body part to the coder.
		if p.Via != "" && d.Concepts[id].Level == LevelTable {
			for _, part := range d.Children(id) {
				if _, site, ok := strings.Cut(d.Concepts[part].Name, " of "); ok {
					path := append(slices.Clip(p.Path), strings.ReplaceAll(site, ",", ""))
					b.Entries = append(b.Entries, terminology.IndexEntry{Path: path, Via: p.Via, Concept: part})
				}
			}
		}
	}
	b.Entries = append(b.Entries, terminology.TitleEntries(d, func(c terminology.Concept) bool { return c.Level == LevelBodyPart })...)
	return b, nil
}

// approaches gives, for the end of a word in a note, the words that a title uses for it.
var approaches = [][2]string{
	{"laparoscopic", "percutaneous endoscopic"}, {"arthroscopic", "percutaneous endoscopic"}, {"thoracoscopic", "percutaneous endoscopic"},
	{"laparoscopy", "percutaneous endoscopic"}, {"arthroscopy", "percutaneous endoscopic"}, {"thoracoscopy", "percutaneous endoscopic"},
	{"scopy", "via natural artificial opening endoscopic"}, {"transurethral", "via natural artificial opening endoscopic"},
	{"needle", "percutaneous"}, {"biopsy", "diagnostic"},
}

// presumed are the words of a title that say nothing, or that are taken for granted where a text is silent.
var presumed = strings.Fields("approach open of with or to using and")

func details(d *terminology.Dictionary, id terminology.ID) []string {
	stem := words.Tokens(d.Concepts[d.Concepts[id].Parent].Name)
	return slices.DeleteFunc(words.Tokens(d.Concepts[id].Name), func(w string) bool {
		return slices.Contains(stem, w) || slices.Contains(presumed, w)
	})
}

// complete chooses among a body part's codes. A table is too broad to complete.
func complete(d *terminology.Dictionary, id terminology.ID, text string) terminology.ID {
	if d.Concepts[id].Codable {
		return id
	}
	if d.Concepts[id].Level != LevelBodyPart {
		return terminology.None
	}
	said := words.Tokens(text)
	for _, word := range said {
		if i := slices.IndexFunc(approaches, func(a [2]string) bool { return strings.HasSuffix(word, a[0]) }); i >= 0 {
			said = append(said, strings.Fields(approaches[i][1])...)
		}
	}
	best, most := terminology.None, 0
	for _, code := range d.Children(id) {
		score := 0
		for _, word := range details(d, code) {
			if score--; slices.Contains(said, word) {
				score += 3
			}
		}
		if best == terminology.None || score > most {
			best, most = code, score
		}
	}
	return best
}

// rules lets a name lead to a body part's plainest code, with its other codes as variants.
func rules(d, _ *terminology.Dictionary) (terminology.Rules, error) {
	b, err := book(d)
	if err != nil {
		return nil, err
	}
	scheme := condition.Scheme{CodingLevel: LevelCode, Detailed: true, Variants: map[terminology.ID][]condition.Variant{}}
	plainest := map[terminology.ID]terminology.ID{}
	for i, c := range d.Concepts {
		id := terminology.ID(i)
		if c.Codable {
			scheme.Entries = append(scheme.Entries, condition.Entry{Text: c.Name, Concept: id, Whole: true, Unlisted: true})
		} else if c.Level == LevelBodyPart {
			plainest[id] = complete(d, id, "")
			scheme.Variants[plainest[id]] = variants(d, id, plainest[id])
		}
	}
	for _, e := range b.Entries {
		entry := condition.Entry{Text: strings.Join(e.Path, ", "), Concept: e.Concept, Unlisted: !e.Title}
		if code, ok := plainest[e.Concept]; ok {
			entry.Concept = code
		}
		if d.Concepts[entry.Concept].Codable {
			scheme.Entries = append(scheme.Entries, entry)
		}
	}
	return condition.NewRules(d, scheme), nil
}

func variants(d *terminology.Dictionary, part, plainest terminology.ID) []condition.Variant {
	const assumes = "The text does not give the approach, device and qualifier."
	list := []condition.Variant{{Concept: plainest, Words: "open", Assumes: assumes}}
	for _, code := range d.Children(part) {
		if code == plainest {
			continue
		}
		said := strings.Join(details(d, code), " ")
		list = append(list, condition.Variant{Concept: code, Words: said, Assumes: assumes})
		if rest, ok := strings.CutPrefix(said, approaches[0][1]); ok {
			list = append(list, condition.Variant{Concept: code, Words: approaches[0][0] + rest, Assumes: assumes})
		}
	}
	return list
}
