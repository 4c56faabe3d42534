package policy

import (
	"cmp"
	"context"
	"strings"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/evaluate"
	"rubric/internal/fault"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Columns names a coded file's columns, where Rubric would not recognise them.
type Columns struct {
	Verbatim, Route, Indication, Code string
}

// ReadLabels reads a file that is already coded. A `gold` column lists
// acceptable codes. Without one, the codes are read as a sponsor's are from a delivery.
func (s *Service) ReadLabels(ctx context.Context, v catalog.Version, file dataset.File, columns Columns) ([]evaluate.Row, error) {
	engine, err := s.Catalog.LexicalEngine(ctx, v)
	if err != nil {
		return nil, err
	}
	expect := []string{"gold", cmp.Or(columns.Verbatim, "verbatim")}
	for _, topic := range study.Topics {
		expect = append(expect, topic.Name)
	}
	t, err := dataset.Open(ctx, file, dataset.Options{Expect: expect})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	mapping, err := columns.mapping(file.Name, t.Meta)
	if err != nil {
		return nil, err
	}
	gold := t.Index(cmp.Or(columns.Code, "gold"), "code")
	if gold >= 0 {
		mapping.Code = gold + 1
	}
	given := study.SponsorCodes(t.Meta, mapping, v, engine.Dictionary)
	if given == nil {
		return nil, missingColumn(file.Name, t.Meta, "right codes, such as gold,")
	}
	rows, err := evaluate.ReadRows(t, file.Name, func(cells []string) (terminology.Term, string) {
		codes := given(cells)
		// Alternatives stand as written, and so does a code that the dictionary lacks.
		if gold >= 0 && (len(codes) != 1 || engine.Dictionary.Find(cells[gold]) != terminology.None) {
			return mapping.Term(cells), cells[gold]
		}
		// A split is no code of the dictionary, so that no single suggestion matches it.
		return mapping.Term(cells), strings.Join(codes, " + ")
	})
	if gold < 0 || t.Index("gold") != gold {
		rows = distinct(engine.Rules, rows) // a study's rows are records, and figures count terms
	}
	return rows, err
}

func (c Columns) mapping(file string, meta dataset.Meta) (study.Mapping, error) {
	m := study.Recognise(meta)
	for _, name := range []string{c.Verbatim, c.Route, c.Indication, c.Code} {
		if name != "" && meta.Index(name) < 0 {
			return m, fault.Invalid("%s has no column named %q.", file, name)
		}
	}
	for column, name := range map[*int]string{&m.Verbatim: c.Verbatim, &m.Route: c.Route, &m.Indication: c.Indication} {
		if name != "" {
			*column = meta.Index(name) + 1
		}
	}
	if m.Verbatim == 0 {
		return m, missingColumn(file, meta, "verbatims")
	}
	return m, nil
}

func missingColumn(file string, meta dataset.Meta, of string) error {
	return fault.Invalid("Rubric finds no column of %s in %s. Say which it is: %.500s.", of, file, strings.Join(meta.Names(), ", "))
}

// distinct collapses records to terms, as a study does. Repeats of one term
// are not independent evidence. Where they were coded in several ways, the most
// frequent way is the label, as in the ALIGN paper.
func distinct(rules terminology.Rules, rows []evaluate.Row) []evaluate.Row {
	type coding struct{ term, codes string }
	var terms []evaluate.Row
	at, records := map[string]int{}, map[coding]int{}
	for _, row := range rows {
		row.Term = rules.Narrow(row.Term)
		key := string(study.Key(row.Term))
		way := coding{key, strings.Join(row.Gold, "|")}
		records[way] += row.Frequency
		i, seen := at[key]
		if !seen {
			at[key], terms = len(terms), append(terms, row)
			continue
		}
		if terms[i].Frequency += row.Frequency; records[way] > records[coding{key, strings.Join(terms[i].Gold, "|")}] {
			terms[i].Gold = row.Gold
		}
	}
	return terms
}
