package icd10pcs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/terminology/cms"
	"rubric/internal/words"
)

const (
	indexAnnex  = "index"
	tableLength = 3
	stemLength  = 4
	codeLength  = 7
)

// release gathers the files of an import.
type release struct {
	order, built map[string]string // titles by code, from the order file and from the tables
	orderYear    string
	tablesYear   string
	index        []indexPath
}

// An order file lists each table, and then its codes.
var orderStart = regexp.MustCompile(`^\s*\d{5} [0-9A-Z]{3}(     0|[0-9A-Z]{4} 1) `)

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	var r release
	if err := cms.ReadFiles(ctx, files, r.take); err != nil {
		return nil, err
	}
	return r.dictionary()
}

func (r *release) take(name, head string, in io.Reader) (content string, err error) {
	switch {
	case orderStart.MatchString(head):
		return "order files", r.readOrder(name, in)
	case strings.Contains(head, "<ICD10PCS.tabular"):
		return "sets of tables", r.readTables(name, in)
	case strings.Contains(head, "<ICD10PCS.index"):
		return "indexes", r.readIndex(name, in)
	}
	return "", nil
}

func (r *release) readOrder(name string, in io.Reader) error {
	order, err := cms.ReadOrder(name, in, "ICD-10-PCS", orderStart)
	if err != nil {
		return err
	}
	r.order, r.orderYear = make(map[string]string, len(order)), cms.Year(name)
	for _, l := range order {
		r.order[l.Code] = l.Title
	}
	// An extract may stop anywhere, but a file that begins with the first table must reach the last section.
	if last := order[len(order)-1]; r.order["001"] != "" && last.Code < "H" {
		return fault.Invalid("%s is cut off: it stops at %s, on line %d.", name, last.Code, last.Number)
	}
	return nil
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
