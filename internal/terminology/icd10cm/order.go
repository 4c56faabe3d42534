package icd10cm

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

//go:embed chapters.txt
var chapterList string

type orderLine struct {
	code     string // without its dot
	billable bool
	title    string
}

// An order file is fixed width: a serial number, the code, a billable flag, a short title and a long one.
var orderStart = regexp.MustCompile(`^\s*\d{5} [A-Z][0-9A-Z]{2}[0-9A-Z ]{4} [01] `)

const longTitleColumn = 77

func readOrder(name string, in io.Reader) ([]orderLine, error) {
	var order []orderLine
	seen := map[string]int{}
	lines, line, serial := bufio.NewScanner(in), 0, 0
	for lines.Scan() {
		line++
		text := strings.TrimSpace(lines.Text())
		if text == "" {
			continue
		}
		if len(text) <= longTitleColumn || !orderStart.MatchString(text[:16]) {
			return nil, fault.Invalid("%s, line %d: this is not a whole line of an order file. The file may be cut off.", name, line)
		}
		code := strings.TrimSpace(text[6:13])
		if first, ok := seen[code]; ok {
			return nil, fault.Invalid("%s, line %d: %s was already given on line %d.", name, line, dotted(code), first)
		}
		seen[code] = line
		serial, _ = strconv.Atoi(text[:5]) // the pattern let only digits through
		order = append(order, orderLine{code, text[14] == '1', strings.TrimSpace(strings.ToValidUTF8(text[longTitleColumn:], ""))})
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fault.Invalid("%s, line %d is far too long for an order file.", name, line+1)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("read order file: %w", err)
	}
	// An extract may stop anywhere, but a file that has run from A00 without a gap must reach the last category.
	last := order[len(order)-1]
	if !last.billable || order[0].code == "A00" && serial == len(order) && seen["Z99"] == 0 {
		return nil, fault.Invalid("%s is cut off: it stops at %s, on line %d.", name, dotted(last.code), line)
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
func hierarchy(order []orderLine) (concepts []terminology.Concept, ids map[string]terminology.ID) {
	chapters := words.Lines(chapterList)
	concepts, ids = make([]terminology.Concept, 0, len(order)+len(chapters)), make(map[string]terminology.ID, len(order))
	add := func(key string, c terminology.Concept) {
		ids[key], concepts = terminology.ID(len(concepts)), append(concepts, c)
	}
	for _, l := range order {
		c := terminology.Concept{Code: dotted(l.code), Name: l.title, Level: LevelCode, Parent: terminology.None, Codable: l.billable}
		if len(l.code) == 3 {
			c.Level = LevelCategory
		}
		for n := len(l.code) - 1; n >= 3 && c.Parent == terminology.None; n-- {
			if id, ok := ids[l.code[:n]]; ok {
				c.Parent = id
			}
		}
		if c.Parent == terminology.None {
			span, title := chapterOf(chapters, l.code)
			if _, ok := ids[span]; !ok {
				add(span, terminology.Concept{Code: span, Name: title, Level: LevelChapter, Parent: terminology.None})
			}
			c.Parent = ids[span]
		}
		add(l.code, c)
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
