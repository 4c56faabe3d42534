package icd10cm

import (
	_ "embed"
	"io"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/terminology/cms"
	"rubric/internal/words"
)

//go:embed chapters.txt
var chapterList string

var orderStart = regexp.MustCompile(`^\s*\d{5} [A-Z][0-9A-Z]{2}[0-9A-Z ]{4} [01] `)

func readOrder(name string, in io.Reader) ([]cms.Line, error) {
	order, err := cms.ReadOrder(name, in, "ICD-10-CM", orderStart)
	if err != nil {
		return nil, err
	}
	// An extract may stop anywhere, but a file that has run from A00 without a gap must reach the last category.
	last, reaches := order[len(order)-1], slices.ContainsFunc(order, func(l cms.Line) bool { return l.Code == "Z99" })
	if !last.Billable || order[0].Code == "A00" && last.Serial == len(order) && !reaches {
		return nil, fault.Invalid("%s is cut off: it stops at %s, on line %d.", name, dotted(last.Code), last.Number)
	}
	return order, nil
}

func dotted(code string) string {
	if len(code) <= 3 {
		return code
	}
	return code[:3] + "." + code[3:]
}

// hierarchy puts each code under the longest earlier code that begins it. ids
// has the codes without their dots, and the chapters by their ranges.
func hierarchy(order []cms.Line) (concepts []terminology.Concept, ids map[string]terminology.ID) {
	chapters := words.Lines(chapterList)
	concepts, ids = make([]terminology.Concept, 0, len(order)+len(chapters)), make(map[string]terminology.ID, len(order))
	add := func(key string, c terminology.Concept) {
		ids[key], concepts = terminology.ID(len(concepts)), append(concepts, c)
	}
	for _, l := range order {
		c := terminology.Concept{Code: dotted(l.Code), Name: l.Title, Level: LevelCode, Parent: terminology.None, Codable: l.Billable}
		if len(l.Code) == 3 {
			c.Level = LevelCategory
		}
		for n := len(l.Code) - 1; n >= 3 && c.Parent == terminology.None; n-- {
			if id, ok := ids[l.Code[:n]]; ok {
				c.Parent = id
			}
		}
		if c.Parent == terminology.None {
			span, title := chapterOf(chapters, l.Code)
			if _, ok := ids[span]; !ok {
				add(span, terminology.Concept{Code: span, Name: title, Level: LevelChapter, Parent: terminology.None})
			}
			c.Parent = ids[span]
		}
		add(l.Code, c)
	}
	return concepts, ids
}

// chapterOf goes by where chapters begin, since their ends move as categories are added.
func chapterOf(chapters []string, code string) (span, title string) {
	found := chapters[0]
	for _, chapter := range chapters {
		if chapter[0] < code[0] || chapter[0] == code[0] && (chapter[1] <= code[1] || chapter[1:3] == "00") {
			found = chapter
		}
	}
	span, title, _ = strings.Cut(found, " ")
	return span, title
}
