package atc

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
	"rubric/internal/words"
)

// release gathers what the files of one import say.
type release struct {
	names       map[string]string
	places      map[string]string // where each code was named, for messages
	facts       map[string][]terminology.Fact
	synonyms    map[string][]string
	products    []medicine.Product
	alterations []string
}

// layouts lists the tables that are understood, each by the columns that it must have.
var layouts = []struct {
	columns [][]string
	read    func(r *release, row cells) error
}{
	{[][]string{{"Previous ATC code"}, {"New ATC code"}}, (*release).alteration},
	{[][]string{{"atc_code"}, {"brand_name"}, {"ingredients"}}, (*release).combination},
	{[][]string{{"Class ID"}, {"Preferred Label"}}, (*release).bioportal},
	{[][]string{{"concept_code"}, {"concept_name"}, {"vocabulary_id"}}, (*release).omop},
	{[][]string{{"ATC code_L1"}, {"name_L1"}}, (*release).wide},
	{[][]string{codeColumns, nameColumns}, (*release).plain},
}

var (
	codeColumns = []string{"atc_code", "atc", "code"}
	nameColumns = []string{"atc_name", "ATC level name", "name", "description"}
)

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	r := &release{
		names: map[string]string{}, places: map[string]string{},
		facts: map[string][]terminology.Fact{}, synonyms: map[string][]string{},
	}
	for _, f := range files {
		if err := r.file(ctx, f); err != nil {
			return nil, err
		}
	}
	if len(r.names) == 0 {
		return nil, fault.Invalid("There is no ATC index among the files. The lists of alterations and of combination products are imported together with an index.")
	}
	for _, code := range slices.Sorted(maps.Keys(r.names)) {
		if parent := parentOf(code); parent != "" && r.names[parent] == "" {
			return nil, fault.Invalid("%s: %s is listed, but its group %s is not. The index must hold all five levels.", r.places[code], code, parent)
		}
	}
	// The index is published in the order of its codes, from A to V.
	const manyCodes = 500
	if len(r.names) > manyCodes && r.names["A"] != "" && r.names["V"] == "" {
		last := slices.Max(slices.Collect(maps.Keys(r.names)))
		return nil, fault.Invalid("%s: the index ends at %s, before group V. The file may be cut off.", r.places[last], last)
	}
	concepts := Concepts(r.names)
	for i := range concepts {
		c := &concepts[i]
		c.Facts, c.Names = r.facts[c.Code], r.synonyms[c.Code]
	}
	annex := map[string][]byte{}
	if len(r.products) > 0 {
		medicine.StoreProducts(annex, "who", r.products)
	}
	if len(r.alterations) > 0 {
		annex[alterationsKey] = []byte(strings.Join(r.alterations, "\n"))
	}
	return terminology.NewDictionary("", concepts, annex)
}

func (r *release) file(ctx context.Context, f dataset.File) error {
	var expect []string
	for _, layout := range layouts {
		expect = append(expect, layout.columns[0]...)
	}
	table, err := dataset.Open(ctx, f, dataset.Options{Expect: expect})
	if err != nil {
		return err
	}
	defer table.Close()
	for _, layout := range layouts {
		if !slices.ContainsFunc(layout.columns, func(names []string) bool { return table.Index(names...) < 0 }) {
			return eachRow(f, table, func(row cells) error { return layout.read(r, row) })
		}
	}
	return fault.Invalid("%s is not an ATC index: it needs a column of codes (atc_code) and one of names (atc_name).", f.Name)
}

func eachRow(f dataset.File, table *dataset.Table, read func(cells) error) error {
	row := cells{file: f.Name, table: table, columns: map[string]int{}}
	return table.EachOfSome(func(next []string) error {
		row.row = next
		return read(row)
	})
}

// cells is one row of a table.
type cells struct {
	file    string
	table   *dataset.Table
	columns map[string]int // by the first of a column's possible names
	row     []string
}

// get returns the cell in the first of the named columns that exists. R's NA is empty.
func (c cells) get(names ...string) string {
	at, ok := c.columns[names[0]]
	if !ok {
		at = c.table.Index(names...)
		c.columns[names[0]] = at
	}
	if at < 0 || strings.TrimSpace(c.row[at]) == "NA" {
		return ""
	}
	return words.Squeeze(c.row[at])
}

func (c cells) place() string { return c.file + ", " + c.table.Place() }

func (c cells) code(text string) (string, error) {
	code, ok := CleanCode(text)
	if !ok {
		return "", fault.Invalid("%s: %q is not an ATC code.", c.place(), text)
	}
	return code, nil
}

// name records a code's name, and returns the code.
func (r *release) name(row cells, text, name string) (string, error) {
	code, err := row.code(text)
	switch known := r.names[code]; {
	case err != nil:
		return "", err
	case known != "" && name != "" && !strings.EqualFold(known, name):
		return "", fault.Invalid("%s: %s is called %q, but %q at %s. Import one version of the index at a time.", row.place(), code, name, known, r.places[code])
	case known == "" && name == "":
		return "", fault.Invalid("%s: %s has no name. The file may be cut off.", row.place(), code)
	case known == "":
		r.names[code], r.places[code] = name, row.place()
	}
	return code, nil
}

var dddRoutes = map[string]string{
	"O": "oral", "P": "parenteral", "R": "rectal", "N": "nasal", "V": "vaginal", "SL": "sublingual", "TD": "transdermal",
}

func (r *release) dose(code, amount, unit, route, note string) {
	add := func(label, value string) {
		if fact := (terminology.Fact{Label: label, Value: words.Squeeze(value)}); !slices.Contains(r.facts[code], fact) {
			r.facts[code] = append(r.facts[code], fact)
		}
	}
	if amount != "" {
		if long, ok := dddRoutes[route]; ok {
			route = long
		}
		add("Defined daily dose", amount+" "+unit+" "+route)
	}
	if note != "" {
		add("Note", note)
	}
}

func (r *release) plain(row cells) error {
	code, err := r.name(row, row.get(codeColumns...), row.get(nameColumns...))
	if err == nil {
		r.dose(code, row.get("ddd"), row.get("uom", "unit", "u"), row.get("adm_r", "route"), row.get("note", "comment"))
	}
	return err
}

func (r *release) wide(row cells) error {
	var code string
	for level := 1; level <= len(codeLengths); level++ {
		text := row.get(fmt.Sprint("ATC code_L", level))
		if text == "" {
			continue
		}
		var err error
		if code, err = r.name(row, text, row.get(fmt.Sprint("name_L", level))); err != nil {
			return err
		}
	}
	r.dose(code, row.get("DDD_L5"), row.get("U_L5"), row.get("Adm.R_L5"), row.get("Note_L5"))
	return nil
}

func (r *release) bioportal(row cells) error {
	id := row.get("Class ID")
	if strings.Contains(id, "/STY/") || strings.EqualFold(row.get("Obsolete"), "true") { // UMLS adds its semantic types
		return nil
	}
	code, err := r.name(row, path.Base(id), row.get("Preferred Label"))
	if synonyms := row.get("Synonyms"); err == nil && synonyms != "" {
		r.synonyms[code] = strings.Split(synonyms, "|")
	}
	return err
}

func (r *release) omop(row cells) error {
	if !strings.EqualFold(row.get("vocabulary_id"), "ATC") || row.get("invalid_reason") != "" {
		return nil
	}
	name, routes, _ := strings.Cut(row.get("concept_name"), "; ")
	code, err := r.name(row, row.get("concept_code"), name)
	if err == nil && routes != "" {
		r.facts[code] = []terminology.Fact{{Label: "Routes", Value: routes}}
	}
	return err
}

func (r *release) alteration(row cells) error {
	// WHO marks footnotes beside codes, and writes "deleted" where there is no new one.
	old, next := codeInText.FindString(strings.ToUpper(row.get("Previous ATC code"))), codeInText.FindString(strings.ToUpper(row.get("New ATC code")))
	if old == "" {
		_, err := row.code(row.get("Previous ATC code"))
		return err
	}
	if next != "" {
		r.alterations = append(r.alterations, old+" "+next)
	}
	return nil
}

var (
	codeInText = regexp.MustCompile(`[A-Z]\d\d[A-Z]([A-Z](\d\d)?)?`)
	strength   = regexp.MustCompile(`[\s(),]*\b\d[\d.,]*\s*(mg|g|mcg|ml|MU|U|IU|mmol)\b.*|\s+\d[\d.,]*\s*$`)
	brandBreak = regexp.MustCompile(`\s*[/,]\s*`)
)

func (r *release) combination(row cells) error {
	code, err := row.code(row.get("atc_code"))
	if err != nil {
		return err
	}
	var ingredients []string
	for part := range strings.SplitSeq(row.get("ingredients"), "/") {
		if name := strings.TrimSpace(strength.ReplaceAllString(part, "")); len(name) > len("dose") {
			ingredients = append(ingredients, name)
		}
	}
	for _, brand := range brandBreak.Split(row.get("brand_name"), -1) {
		if brand != "" && len(ingredients) > 1 {
			r.products = append(r.products, medicine.Product{Brand: brand, Ingredients: ingredients, Route: row.get("dosage_form"), Code: code})
		}
	}
	return nil
}
