package icd10pcs

import (
	"io"
	"slices"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// mostCodes is over ten times a real release. A row multiplies its axes, so a small file could ask for billions.
const mostCodes = 1_000_000

type axis struct {
	Title  string `xml:"title"`
	Labels []struct {
		Code string `xml:"code,attr"`
		Text string `xml:",chardata"`
	} `xml:"label"`
}

func (r *release) readTables(name string, in io.Reader) error {
	var file struct {
		Version string `xml:"version"`
		Tables  []struct {
			Axes []axis `xml:"axis"`
			Rows []struct {
				Axes []axis `xml:"axis"`
			} `xml:"pcsRow"`
		} `xml:"pcsTable"`
	}
	if err := terminology.DecodeXML(name, in, &file); err != nil {
		return err
	}
	r.tablesYear, r.built = strings.TrimSpace(file.Version), map[string]string{}
	total := 0
	for i, table := range file.Tables {
		for _, row := range table.Rows {
			axes, size := slices.Concat(table.Axes, row.Axes), 1
			for _, a := range axes {
				size = min(size*len(a.Labels), mostCodes+1)
			}
			if len(axes) != codeLength || size == 0 {
				return fault.Invalid("%s, table %d: a row does not give all seven characters.", name, i+1)
			}
			if total += size; total > mostCodes {
				return fault.TooLarge("%s holds more than %d codes.", name, mostCodes)
			}
			r.expand(axes, "", nil)
		}
	}
	return nil
}

// expand names every code of a row. The tables hold no titles, so they are put together from the axes.
func (r *release) expand(axes []axis, code string, labels []string) {
	switch len(labels) {
	case tableLength:
		r.built[code] = labels[1] + ", " + labels[2]
	case stemLength, codeLength:
		title := labels[2]
		for i, label := range labels[tableLength:] {
			if label == "None" || strings.HasPrefix(label, "No ") {
				continue
			}
			if axes[tableLength+i].Title == "Approach" {
				label += " Approach"
			}
			if i == 0 {
				title += " of " + label
			} else {
				title += ", " + label
			}
		}
		r.built[code] = title
	}
	if len(labels) < codeLength {
		for _, label := range axes[len(labels)].Labels {
			r.expand(axes, code+strings.TrimSpace(label.Code), append(labels, words.Squeeze(label.Text)))
		}
	}
}

// indexPath is a way through the index to a code or its first characters.
// It is stored as JSON, so a field may be added but never renamed.
type indexPath struct {
	Path []string `json:"p"`
	Via  string   `json:"v,omitempty"`
	Code string   `json:"c"`
}

type target struct {
	Text  string `xml:",chardata"`
	Code  string `xml:"code"`
	Stem  string `xml:"codes"`
	Table string `xml:"tab"`
}

type indexTerm struct {
	target
	Title string      `xml:"title"`
	See   []target    `xml:"see"`
	Terms []indexTerm `xml:"term"`
}

func (r *release) readIndex(name string, in io.Reader) error {
	var file struct {
		Terms []indexTerm `xml:"letter>mainTerm"`
	}
	if err := terminology.DecodeXML(name, in, &file); err != nil {
		return err
	}
	main := map[string]indexTerm{}
	for _, t := range file.Terms {
		main[words.Squeeze(t.Title)] = t
	}
	var descend func(t indexTerm, path []string, via string)
	descend = func(t indexTerm, path []string, via string) {
		// The index puts a comma where it turns a name round, as in "Artery, Femoral".
		if title := words.Squeeze(strings.ReplaceAll(t.Title, ",", " ")); title != "" {
			path = append(slices.Clip(path), title)
		}
		r.keep(t.target, path, via)
		for _, see := range t.See {
			reference := "see " + words.Squeeze(see.Text)
			if !r.keep(see, path, reference) && via == "" {
				for _, sub := range main[words.Squeeze(see.Text)].Terms {
					descend(sub, path, reference)
				}
			}
		}
		for _, sub := range t.Terms {
			descend(sub, path, via)
		}
	}
	for _, t := range file.Terms {
		descend(t, nil, "")
	}
	return nil
}

func (r *release) keep(t target, path []string, via string) bool {
	code := strings.TrimSpace(t.Code + t.Stem + t.Table)
	if code != "" && len(path) > 0 {
		r.index = append(r.index, indexPath{path, via, code})
	}
	return code != ""
}
