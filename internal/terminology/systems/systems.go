// Package systems lists the coding systems. Adding one takes a subpackage of
// terminology and a line here.
package systems

import (
	"strings"

	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/terminology/atc"
	"rubric/internal/terminology/custom"
	"rubric/internal/terminology/icd10"
	"rubric/internal/terminology/icd10cm"
	"rubric/internal/terminology/icd10pcs"
	"rubric/internal/terminology/meddra"
	"rubric/internal/terminology/products"
	"rubric/internal/terminology/whodrug"
)

// All holds every system, in the order that pages offer them.
var All = []*terminology.System{
	// Medicines.
	atc.System,
	products.System,
	whodrug.System,

	// Conditions.
	meddra.System,
	icd10cm.System,
	icd10.System,

	// Procedures.
	icd10pcs.System,

	custom.System,
}

// Find returns the system of a kind.
func Find(kind string) (*terminology.System, error) {
	var kinds []string
	for _, s := range All {
		if strings.EqualFold(s.Kind, kind) {
			return s, nil
		}
		kinds = append(kinds, s.Kind)
	}
	return nil, fault.Invalid("%q is not a kind of dictionary. The kinds are %s.", kind, strings.Join(kinds, ", "))
}
