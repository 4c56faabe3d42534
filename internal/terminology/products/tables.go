package products

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology/atc"
	"rubric/internal/terminology/medicine"
)

// layouts lists the registers that are one table. read gets the cells of columns, in order.
var layouts = []struct {
	name    string
	columns []string
	read    func(r *register, cells []string)
}{
	{orangeBook, []string{"Trade_Name", "Ingredient", "DF;Route"}, (*register).fda},
	{"fda-drugs", []string{"DrugName", "ActiveIngredient", "Form"}, (*register).fda},
	{"drugbank", []string{"DrugBank ID", "Common name", "Synonyms"}, (*register).drugbank},
	{"ema", []string{
		"Name of medicine", "Category", "International non-proprietary name (INN) / common name", "Active substance", "ATC code (human)",
	}, (*register).ema},
}

// isCompanion reports whether a file is one of those that the FDA ships beside its products.
func isCompanion(f dataset.File) bool {
	name := strings.ToLower(path.Base(f.Name))
	return slices.ContainsFunc([]string{"patent", "exclusivity", "application", "submission", "marketingstatus", "actiontypes", "join_", "te.txt", "readme"},
		func(start string) bool { return strings.HasPrefix(name, start) })
}

// readTable reads a register that is one table, or returns nil if f is none.
func readTable(ctx context.Context, f dataset.File) (*register, error) {
	if isCompanion(f) {
		return nil, nil
	}
	var expect []string
	for _, layout := range layouts {
		expect = append(expect, layout.columns[0])
	}
	table, err := dataset.Open(ctx, f, dataset.Options{Expect: expect, Ragged: true})
	if err != nil {
		return nil, err
	}
	for _, layout := range layouts {
		at := make([]int, len(layout.columns))
		for i, name := range layout.columns {
			at[i] = table.Index(name)
		}
		if slices.Contains(at, -1) {
			continue
		}
		r, cells := &register{name: layout.name, codes: map[string]string{}}, make([]string, len(at))
		return r, eachRow(table, func(row []string) {
			for i, column := range at {
				cells[i] = strings.TrimSpace(row[column])
			}
			layout.read(r, cells)
		})
	}
	table.Close()
	if table.Format == dataset.XLSX {
		return nil, nil
	}
	return readOrangeBook(f)
}

const (
	orangeBook       = "fda-orange-book"
	orangeBookHeader = "Ingredient~DF;Route~Trade_Name~"
)

// readOrangeBook reads the file as the FDA writes it: parted by tildes, with no quoting.
// It returns nil for any other file.
func readOrangeBook(f dataset.File) (*register, error) {
	text, _, err := dataset.Text(f)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	r, lines, width := &register{name: orangeBook}, bufio.NewScanner(text), 0
	for n := 1; lines.Scan(); n++ {
		switch cells := strings.Split(lines.Text(), "~"); {
		case strings.TrimSpace(lines.Text()) == "":
		case width == 0 && !strings.HasPrefix(lines.Text(), orangeBookHeader):
			return nil, nil
		case width == 0:
			width = len(cells)
		case len(cells) < max(width, 3):
			return nil, fault.Invalid("%s, line %d has %d of its %d fields. The file may be cut off.", f.Name, n, len(cells), width)
		default:
			r.fda([]string{cells[2], cells[0], cells[1]})
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fault.Invalid("%s has a line that is too long for a product.", f.Name)
	}
	return r, lines.Err()
}

// eachRow reads a table to its end, and closes it.
func eachRow(table *dataset.Table, read func(row []string)) error {
	defer table.Close()
	return table.Each(func(row []string) error {
		read(row)
		return nil
	})
}

func (r *register) add(p medicine.Product) {
	p.Ingredients = slices.DeleteFunc(p.Ingredients, func(name string) bool { return strings.TrimSpace(name) == "" })
	if p.Brand != "" && len(p.Ingredients) > 0 {
		r.products = append(r.products, p)
	}
}

// fda leaves the strength out: it only helps to choose between codes, and the FDA gives none.
func (r *register) fda(cells []string) {
	r.add(medicine.Product{Brand: cells[0], Ingredients: strings.Split(cells[1], ";"), Route: cells[2]})
}

func (r *register) drugbank(cells []string) {
	if cells[1] == "" {
		return
	}
	names := []string{cells[1]}
	if cells[2] != "" {
		names = append(names, strings.Split(cells[2], " | ")...)
	}
	r.products = append(r.products, medicine.Product{Ingredients: names})
}

var (
	ingredientBreak = regexp.MustCompile(`\s*[;/+]\s*|,\s+| and `)
	formerName      = regexp.MustCompile(`(?i)\s*\((?:previously|formerly)(?: known as)? ([^)]*)\).*`)
)

func (r *register) ema(cells []string) {
	if !strings.EqualFold(cells[1], "Human") {
		return
	}
	name := cmp.Or(cells[2], cells[3])
	ingredients := []string{name}
	// A vaccine's or a cell therapy's name is a description, whose commas part nothing.
	if !strings.Contains(name, "(") && !strings.Contains(strings.ToLower(name), "vaccine") {
		ingredients = ingredientBreak.Split(name, -1)
	}
	code, ok := atc.CleanCode(cells[4])
	if !ok {
		code = ""
	}
	const substanceCode = len("A00AA00")
	if len(code) == substanceCode && r.codes[code] == "" {
		r.codes[code] = strings.Join(ingredients, " and ")
	}
	brands := []string{formerName.ReplaceAllString(cells[0], "")}
	if m := formerName.FindStringSubmatch(cells[0]); m != nil {
		brands = append(brands, m[1])
	}
	for _, brand := range brands {
		r.add(medicine.Product{Brand: brand, Ingredients: slices.Clone(ingredients), Code: code})
	}
}
