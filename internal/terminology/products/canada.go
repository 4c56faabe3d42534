package products

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology/atc"
	"rubric/internal/terminology/medicine"
)

// The Drug Product Database comes as an extract for each status: marketed (no
// suffix), approved, dormant and inactive. Its files have no header, and are
// joined on their first column.
var canadaFile = regexp.MustCompile(`^(drug|ingred|route|form|ther|comp|package|pharm|schedule|status|vet|biosimilar|inactive)(_ap|_dr|_ia)?\.txt$`)

// readCanada reads the extracts among files, and returns the other files.
func readCanada(ctx context.Context, files []dataset.File) (registers []register, rest []dataset.File, err error) {
	extracts := map[string]map[string]dataset.File{}
	for _, f := range files {
		m := canadaFile.FindStringSubmatch(strings.ToLower(path.Base(f.Name)))
		if m == nil {
			rest = append(rest, f)
			continue
		}
		if extracts[m[2]] == nil {
			extracts[m[2]] = map[string]dataset.File{}
		}
		extracts[m[2]][m[1]] = f
	}
	for _, suffix := range slices.Sorted(maps.Keys(extracts)) {
		r, err := readExtract(ctx, suffix, extracts[suffix])
		if err != nil {
			return nil, nil, err
		}
		registers = append(registers, r)
	}
	return registers, rest, nil
}

func readExtract(ctx context.Context, suffix string, files map[string]dataset.File) (register, error) {
	r := register{name: "canada" + suffix, codes: map[string]string{}}
	products := map[string]*medicine.Product{}
	describe := func(p *medicine.Product, row []string) { p.Route += " " + row[2] }
	tables := []struct {
		name     string
		columns  int
		optional bool
		read     func(p *medicine.Product, row []string)
	}{
		{"drug", 5, false, nil},
		{"ingred", 6, false, func(p *medicine.Product, row []string) {
			p.Ingredients, p.Strength = append(p.Ingredients, row[2]), p.Strength+" "+row[4]+" "+row[5]
		}},
		{"route", 3, false, describe},
		{"form", 3, true, describe},
		{"ther", 3, false, func(p *medicine.Product, row []string) {
			code, ok := atc.CleanCode(row[1])
			name := row[2]
			if code == "D02BA30" { // Canada's own code for sunscreens with several filters
				code, name = "D02BA", "PROTECTIVES AGAINST UV-RADIATION FOR TOPICAL USE"
			}
			if ok {
				p.Code, r.codes[code] = code, name
			}
		}},
	}
	for _, t := range tables {
		f, ok := files[t.name]
		if !ok && t.optional {
			continue
		}
		if !ok {
			return r, fault.Invalid("Health Canada's extract lacks %s%s.txt. Import the whole zip as it was published.", t.name, suffix)
		}
		table, err := dataset.Open(ctx, f, dataset.Options{NoHeader: true})
		if err != nil {
			return r, err
		}
		if len(table.Columns) < t.columns {
			table.Close()
			return r, fault.Invalid("%s has %d columns, and Health Canada's file of that name has at least %d.", f.Name, len(table.Columns), t.columns)
		}
		err = eachRow(table, func(row []string) {
			key := strings.TrimSpace(row[0])
			if p := products[key]; t.read != nil && p != nil {
				t.read(p, row)
			} else if class := strings.TrimSpace(row[2]); t.read == nil && (strings.EqualFold(class, "Human") || strings.EqualFold(class, "Radiopharmaceutical")) {
				products[key] = &medicine.Product{Brand: row[4]}
			}
		})
		if err != nil {
			return r, err
		}
	}
	for _, p := range products {
		if len(p.Ingredients) > 0 && strings.TrimSpace(p.Brand) != "" {
			r.products = append(r.products, *p)
		}
	}
	if len(r.products) == 0 {
		return r, fault.Invalid("%s lists no medicines for human use that have ingredients in %s.", files["drug"].Name, files["ingred"].Name)
	}
	return r, nil
}
