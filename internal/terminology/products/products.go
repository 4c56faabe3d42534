// Package products reads national medicine registers, which lead from a trade
// name to its ingredients, route and ATC code. They supplement the ATC index,
// and stand in for it where there is none.
package products

import (
	"context"
	"maps"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/terminology/atc"
	"rubric/internal/terminology/medicine"
	"rubric/internal/words"
)

// System is the medicine registers. It codes by ATC's rules, to the codes that the registers know.
var System = func() *terminology.System {
	s := *atc.System
	s.Kind, s.Title, s.Supplements = "products", "Medicine registers", atc.System.Kind
	s.Help = "Any of these, as published: Health Canada's Drug Product Database extracts, the FDA's Orange Book or Drugs@FDA, " +
		"the EMA's table of medicines, and the DrugBank vocabulary. Each import adds to the registers already loaded."
	s.Threshold = 0.5 // stricter than with the index, since the registers lack some of a substance's codes
	s.Read, s.Rules, s.Sample, s.Successors = read, atc.RegisterRules, nil, nil
	s.Sources = []terminology.Source{
		{Name: "dpd-marketed.zip", URL: "https://www.canada.ca/content/dam/hc-sc/documents/services/drug-product-database/allfiles.zip"},
		{Name: "fda-orange-book.zip", URL: "https://www.fda.gov/media/76860/download?attachment"},
		{Name: "ema-medicines.xlsx", URL: "https://www.ema.europa.eu/en/documents/report/medicines-output-medicines-report_en.xlsx"},
	}
	return &s
}()

// register is what one publisher's files hold.
type register struct {
	name     string // a later file with the same name replaces it
	products []medicine.Product
	codes    map[string]string // the names that it gives to ATC codes
}

// codesPrefix starts the annex key of each register's code names, a line "code name" for each.
const codesPrefix = "codes/"

func read(ctx context.Context, files []dataset.File, previous *terminology.Dictionary) (*terminology.Dictionary, error) {
	registers, rest, err := readCanada(ctx, files)
	if err != nil {
		return nil, err
	}
	for _, f := range rest {
		// A publisher's zip holds other tables too, such as patents.
		r, err := readTable(ctx, f)
		switch {
		case err != nil:
			return nil, err
		case r != nil && len(r.products) == 0:
			return nil, fault.Invalid("%s lists no medicines.", f.Name)
		case r != nil:
			registers = append(registers, *r)
		case !isCompanion(f):
			return nil, fault.Invalid("%s is not a medicine register that Rubric knows. %s", f.Name, known)
		}
	}
	if len(registers) == 0 {
		return nil, fault.Invalid("There is no medicine register among the files. %s", known)
	}
	annex := map[string][]byte{}
	if previous != nil {
		maps.Copy(annex, previous.Annex)
	}
	for _, r := range registers {
		medicine.StoreProducts(annex, r.name, r.products)
		var lines []string
		for _, code := range slices.Sorted(maps.Keys(r.codes)) {
			lines = append(lines, code+" "+words.Squeeze(r.codes[code]))
		}
		annex[codesPrefix+r.name] = []byte(strings.Join(lines, "\n"))
	}
	return terminology.NewDictionary("", atc.Concepts(codeNames(annex)), annex)
}

const known = "It reads Health Canada's drug, ingred, route, form and ther files, the FDA's products.txt, the EMA's medicines table and the DrugBank vocabulary."

// codeNames unites the registers' names for codes. Canada's, which are WHO's own, sort first and prevail.
func codeNames(annex map[string][]byte) map[string]string {
	names := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(annex)) {
		if !strings.HasPrefix(key, codesPrefix) {
			continue
		}
		for line := range strings.Lines(string(annex[key])) {
			if code, name, _ := strings.Cut(strings.TrimSpace(line), " "); names[code] == "" && name != "" {
				names[code] = name
			}
		}
	}
	return names
}
