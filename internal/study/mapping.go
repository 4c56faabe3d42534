package study

import (
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/store"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Mapping says which columns hold the verbatim and its context. Columns count
// from 1, since names may be missing or repeated; 0 means none.
type Mapping struct {
	Verbatim   int `json:"verbatim"`
	Route      int `json:"route,omitempty"`
	Indication int `json:"indication,omitempty"`
	Form       int `json:"form,omitempty"`
	Dose       int `json:"dose,omitempty"`
	Unit       int `json:"unit,omitempty"`
}

// Field is one entry of a mapping.
type Field struct {
	Name   string // in forms and flags
	Label  string
	Column *int
	known  []string // the column names that mean it, best first
}

// verbatimColumns are the names of a verbatim's column. SDTM's begin with their domain.
var verbatimColumns = []string{"CMTRT", "AETERM", "MHTERM", "verbatim"}

// Fields lists the mapping's entries, to show or to set them.
func (m *Mapping) Fields() []Field {
	return []Field{
		{"verbatim", "Verbatim", &m.Verbatim, verbatimColumns},
		{"route", "Route", &m.Route, []string{"CMROUTE", "route"}},
		{"indication", "Indication", &m.Indication, []string{"CMINDC", "indication"}},
		{"form", "Form", &m.Form, []string{"CMDOSFRM", "form"}},
		{"dose", "Dose", &m.Dose, []string{"CMDOSE", "CMDOSTXT", "dose"}},
		{"unit", "Dose unit", &m.Unit, []string{"CMDOSU", "unit"}},
	}
}

// Recognise maps the columns that have SDTM's names or plain ones.
func Recognise(meta dataset.Meta) Mapping {
	var m Mapping
	for _, field := range m.Fields() {
		*field.Column = meta.Index(field.known...) + 1
	}
	return m
}

// Domain returns the SDTM domain that the verbatim's column belongs to, or "".
func (m Mapping) Domain(meta dataset.Meta) string {
	for _, name := range verbatimColumns {
		if name == strings.ToUpper(name) && m.Verbatim != 0 && m.Verbatim == meta.Index(name)+1 {
			return name[:2]
		}
	}
	return ""
}

// Term reads a record's verbatim and context.
func (m Mapping) Term(cells []string) terminology.Term {
	cell := func(column int) string {
		if column == 0 {
			return ""
		}
		return words.Squeeze(cells[column-1])
	}
	t := terminology.Term{
		Verbatim: cell(m.Verbatim), Route: cell(m.Route), Indication: cell(m.Indication), Form: cell(m.Form), Dose: cell(m.Dose),
	}
	if unit := cell(m.Unit); t.Dose != "" && unit != "" {
		t.Dose += " " + unit
	}
	return t
}

// TermOf returns a stored term's verbatim and context.
func TermOf(t store.Term) terminology.Term {
	return terminology.Term{Verbatim: t.Verbatim, Route: t.Route, Indication: t.Indication, Form: t.Form, Dose: t.Dose}
}
