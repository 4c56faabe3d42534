package dataset

import (
	"regexp"
	"strings"
)

// formula matches what a spreadsheet would run on opening a CSV file: a value
// that starts with =, or that starts with +, - or @ and holds a function call,
// a reference or a sum. "-5", "-", "+ve" and "- rash (left arm)" are not.
//
// Apostrophes may come first, so that a value which already looks guarded gets
// one more, and unguard gives back exactly what guard was given.
var formula = regexp.MustCompile(`(?s)^'*\s*(=|[-+@].*(\w\(|[|!=]|\d[-+*/^]\d))`)

func isFormula(cell string) bool {
	return cell != "" && strings.IndexByte("=+-@' \t\r\n", cell[0]) >= 0 && formula.MatchString(cell)
}

// guard puts an apostrophe before a formula, which makes a spreadsheet show it as text.
func guard(cell string) string {
	if isFormula(cell) {
		return "'" + cell
	}
	return cell
}

func unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && isFormula(cell) {
		return cell[1:]
	}
	return cell
}
