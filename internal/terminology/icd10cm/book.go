package icd10cm

import (
	"slices"
	"strings"

	"rubric/internal/terminology"
)

// pathfinder lists every way down the index and its tables.
type pathfinder struct {
	collector
	found []terminology.IndexEntry
}

func book(d *terminology.Dictionary) (*terminology.Book, error) {
	index, err := IndexOf(d)
	if err != nil {
		return nil, err
	}
	p := pathfinder{collector: collector{d: d, index: index, sizes: map[*Term]int{}}}
	for _, t := range index.Diseases {
		p.descend(t, nil, "", NoCell)
	}
	for _, t := range index.ExternalCauses {
		p.descend(t, nil, "External causes", NoCell)
		// A note says "playing tennis", never "activity, tennis".
		if t.Title == "Activity" {
			for _, sub := range t.Terms {
				p.descend(sub, []string{"(Activity)"}, "External causes", NoCell)
			}
		}
	}
	for _, t := range index.Drugs {
		p.descend(t, []string{"Poisoning, overdose, intoxication"}, "Table of drugs", Accidental)
		p.descend(t, []string{"Adverse effect"}, "Table of drugs", AdverseEffect)
	}
	for _, root := range index.Neoplasms {
		for cell, lead := range []string{
			MalignantPrimary: "Cancer, carcinoma, adenocarcinoma, malignancy", MalignantSecondary: "Metastasis, metastases, metastatic",
			InSitu: "Carcinoma in situ", Benign: "Benign neoplasm or tumor", UnspecifiedBehavior: "Neoplasm, tumor",
		} {
			for _, site := range root.Terms {
				if lead != "" {
					p.descend(site, []string{lead}, "Table of neoplasms", cell)
				}
			}
		}
	}
	// A seventh character is never looked up by name.
	titles := terminology.TitleEntries(d, func(c terminology.Concept) bool { return c.Level != LevelChapter && len(c.Code) < len("S00.00XA") })
	return &terminology.Book{Entries: append(p.found, titles...), Complete: NewCompleter(d).Complete}, nil
}

func (p *pathfinder) descend(t *Term, above []string, via string, cell int) {
	path := append(slices.Clip(above), strings.TrimSpace(t.Title+" "+t.Modifiers))
	coded := p.keep(t, path, via, cell)
	for _, sub := range t.Terms {
		p.descend(sub, path, via, cell)
	}
	if via != "" || strings.HasPrefix(t.Title, "specified site") {
		return
	}
	for _, reference := range []string{t.See, t.SeeAlso} {
		if reference == "" {
			continue
		}
		target, cell := p.index.Follow(reference)
		if target == nil || target == t {
			continue
		}
		if !coded {
			p.keep(target, path, "see "+reference, cell)
		}
		if p.size(target) <= largestReference {
			for _, sub := range target.Terms {
				p.descend(sub, path, "see "+reference, cell)
			}
		}
	}
}

func (p *pathfinder) keep(t *Term, path []string, via string, cell int) bool {
	code := t.Code
	if cell != NoCell && t.Cells != nil {
		code = t.Cells[cell]
	}
	// An index of a later year has subdivisions that this year's codes lack.
	for ; len(code) >= len("A00"); code = code[:len(code)-1] {
		if id := p.d.Find(code); id != terminology.None {
			p.found = append(p.found, terminology.IndexEntry{Path: path, Via: via, Concept: id})
			return true
		}
	}
	return false
}
