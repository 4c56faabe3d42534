package dataset

import (
	"strings"
	"time"
	"unicode"
)

// Meta describes a table. It is stored with each delivery.
type Meta struct {
	Name     string   `json:"name,omitempty"` // the SAS member or the sheet
	Label    string   `json:"label,omitempty"`
	Format   string   `json:"format,omitempty"`
	Encoding string   `json:"encoding,omitempty"`
	Columns  []Column `json:"columns"`

	// Created is the time that a writer stamps on a file, where its format has one.
	Created time.Time `json:"-"`
}

// Column describes one column. Its name may be empty or another column's.
type Column struct {
	Name    string `json:"name"`
	Label   string `json:"label,omitempty"`
	Type    Type   `json:"type,omitempty"`
	Display string `json:"display,omitempty"` // a SAS format, such as DATE9.
	// Serial marks a date or time that SAS holds as a number. Its cells are ISO 8601.
	Serial bool `json:"serial,omitempty"`
	Key    int  `json:"key,omitempty"` // position in the row key, from 1
	// Short is the name to take in XPORT, where Name is too long for it.
	Short string `json:"short,omitempty"`
}

// Type is a column's type, named as in Dataset-JSON.
type Type string

// The types that Rubric tells apart. Any other, such as URI, is text.
const (
	Untyped  Type = "" // the format has no types
	String   Type = "string"
	Integer  Type = "integer"
	Float    Type = "float"
	Double   Type = "double"
	Decimal  Type = "decimal"
	Boolean  Type = "boolean"
	Date     Type = "date"
	DateTime Type = "datetime"
	Time     Type = "time"
)

// Numeric reports whether the type's cells are numbers.
func (t Type) Numeric() bool { return t == Integer || t == Float || t == Double || t == Decimal }

// Names lists the column names.
func (m Meta) Names() []string {
	names := make([]string, len(m.Columns))
	for i, c := range m.Columns {
		names[i] = c.Name
	}
	return names
}

// Index returns the column that has the earliest of the names, or -1.
// Case, spaces and punctuation do not count: "ATC code" is "atc_code".
func (m Meta) Index(names ...string) int {
	for _, name := range names {
		key := NameKey(name)
		for i, c := range m.Columns {
			if key != "" && NameKey(c.Name) == key {
				return i
			}
		}
	}
	return -1
}

// NameKey reduces a column name to its letters and digits, in lower case.
func NameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
