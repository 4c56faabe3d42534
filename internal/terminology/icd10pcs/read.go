package icd10pcs

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

const (
	indexAnnex  = "index"
	tableLength = 3
	stemLength  = 4
	codeLength  = 7
)

// release gathers the files of an import, each known by its content.
type release struct {
	sources      map[string]string // the file that gave each kind of content
	order, built map[string]string // titles by code, from the order file and from the tables
	orderYear    string
	tablesYear   string
	index        []indexPath
}

var (
	skipped = regexp.MustCompile(`(?i)\.(pdf|xsd|xlsx?|docx?)$`)
	year    = regexp.MustCompile(`20\d\d`)
	// An order file is fixed width: a serial number, a table or code, a billable flag, a short title and a long one.
	orderStart = regexp.MustCompile(`^\s*\d{5} [0-9A-Z]{3}(     0|[0-9A-Z]{4} 1) `)
)

const longTitleColumn = 77

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	r := release{sources: map[string]string{}}
	for _, f := range files {
		if skipped.MatchString(f.Name) {
			continue
		}
		text, _, err := dataset.Text(f)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(r.add(f.Name, text), text.Close(), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return r.dictionary()
}

// add reads one file, and passes over one that it does not recognise.
func (r *release) add(name string, text io.Reader) (err error) {
	in := bufio.NewReader(text)
	start, _ := in.Peek(in.Size()) // an error comes again when the file is read
	var content string
	switch head := string(start); {
	case orderStart.MatchString(head):
		content, r.orderYear = "order files", year.FindString(path.Base(name))
		r.order, err = readOrder(name, in)
	case strings.Contains(head, "<ICD10PCS.tabular"):
		content, err = "sets of tables", r.readTables(name, in)
	case strings.Contains(head, "<ICD10PCS.index"):
		content, err = "indexes", r.readIndex(name, in)
	default:
		return nil
	}
	if other, ok := r.sources[content]; ok && err == nil {
		return fault.Invalid("%s and %s are both %s. Import one of each.", other, name, content)
	}
	r.sources[content] = name
	return err
}

func readOrder(name string, in io.Reader) (map[string]string, error) {
	titles := map[string]string{}
	lines, line, last := bufio.NewScanner(in), 0, ""
	for lines.Scan() {
		line++
		text := strings.TrimSpace(lines.Text())
		if text == "" {
			continue
		}
		if len(text) <= longTitleColumn || !orderStart.MatchString(text[:16]) {
			return nil, fault.Invalid("%s, line %d: this is not a whole line of an ICD-10-PCS order file. It may be cut off, or of another system.", name, line)
		}
		last = strings.TrimSpace(text[6:13])
		titles[last] = strings.TrimSpace(strings.ToValidUTF8(text[longTitleColumn:], ""))
	}
	if err := lines.Err(); err != nil {
		return nil, fault.Invalid("%s, line %d cannot be read (%v).", name, line+1, err)
	}
	// An extract may stop anywhere, but a file that begins with the first table must reach the last section.
	if titles["001"] != "" && last < "H" {
		return nil, fault.Invalid("%s is cut off: it stops at %s, on line %d.", name, last, line)
	}
	return titles, nil
}

var sections = map[byte]string{
	'0': "Medical and Surgical", '1': "Obstetrics", '2': "Placement", '3': "Administration", '4': "Measurement and Monitoring",
	'5': "Extracorporeal or Systemic Assistance and Performance", '6': "Extracorporeal or Systemic Therapies", '7': "Osteopathic",
	'8': "Other Procedures", '9': "Chiropractic", 'B': "Imaging", 'C': "Nuclear Medicine", 'D': "Radiation Therapy",
	'F': "Physical Rehabilitation and Diagnostic Audiology", 'G': "Mental Health", 'H': "Substance Abuse Treatment", 'X': "New Technology",
}

func (r *release) dictionary() (*terminology.Dictionary, error) {
	titles, version := r.order, r.orderYear
	if titles == nil {
		titles, version = r.built, r.tablesYear
	}
	codes := slices.DeleteFunc(slices.Sorted(maps.Keys(titles)), func(code string) bool { return len(code) != codeLength })
	if len(codes) == 0 {
		return nil, fault.Invalid("There are no ICD-10-PCS codes here. They are in a file named like icd10pcs_tables_2025.xml or icd10pcs_order_2025.txt.")
	}
	var concepts []terminology.Concept
	var open [LevelCode]terminology.ID // the latest concept at each level
	for i, code := range codes {
		parent := terminology.None
		for level, length := range []int{1, tableLength, stemLength} {
			if stem := code[:length]; i == 0 || codes[i-1][:length] != stem {
				name := cmp.Or(titles[stem], r.built[stem])
				if level == LevelSection {
					name = cmp.Or(sections[stem[0]], stem)
				} else if name == "" {
					name = sharedTitle(codes[i:], stem, titles)
				}
				open[level] = terminology.ID(len(concepts))
				concepts = append(concepts, terminology.Concept{Code: stem, Name: name, Level: level, Parent: parent})
			}
			parent = open[level]
		}
		concepts = append(concepts, terminology.Concept{Code: code, Name: titles[code], Level: LevelCode, Parent: parent, Codable: true})
	}
	index, err := json.Marshal(r.index)
	if err != nil {
		return nil, fmt.Errorf("encode index: %w", err)
	}
	return terminology.NewDictionary(version, concepts, map[string][]byte{indexAnnex: index})
}

var laterAxes = regexp.MustCompile(`(, (Open|Percutaneous|External|Via)\b| (with|using|to|from) ).*`)

// sharedTitle names a stem by its codes' titles, which an order file gives in full only.
func sharedTitle(codes []string, stem string, titles map[string]string) string {
	title := titles[codes[0]]
	for _, code := range codes {
		if !strings.HasPrefix(code, stem) {
			break
		}
		if short := laterAxes.ReplaceAllString(titles[code], ""); len(short) < len(title) {
			title = short
		}
	}
	return words.Squeeze(title)
}
