package study

import (
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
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
	Code       int `json:"code,omitempty"`   // the sponsor's, where it is not in SDTM's variables
	Record     int `json:"record,omitempty"` // tells a subject's records apart from week to week

	// Sheet and Encoding are empty unless the user chose them.
	Sheet    string `json:"sheet,omitempty"`
	Encoding string `json:"encoding,omitempty"`
}

// Field is one entry of a mapping.
type Field struct {
	Name   string // in forms and flags
	Label  string
	Column *int
	known  []string // the column names that mean it, best first
}

// Topics holds, for each SDTM domain that Rubric codes, the variable of its verbatim.
var Topics = map[string]dataset.Column{
	"CM": {Name: "CMTRT", Label: "Reported Name of Drug, Med, or Therapy", Type: dataset.String},
	"AE": {Name: "AETERM", Label: "Reported Term for the Adverse Event", Type: dataset.String},
	"MH": {Name: "MHTERM", Label: "Reported Term for the Medical History", Type: dataset.String},
}

var (
	verbatimColumns = []string{"CMTRT", "AETERM", "MHTERM", "verbatim"}
	subjectColumns  = []string{"USUBJID", "SUBJID", "subject", "subject id", "PATNUM", "patient", "patient id"}
)

// findColumn is Meta.Index, but also knows an EDC's item names, such as IT.AETERM.
func findColumn(meta dataset.Meta, names ...string) int {
	if at := meta.Index(names...); at >= 0 {
		return at
	}
	items := dataset.Meta{Columns: slices.Clone(meta.Columns)}
	for i, c := range items.Columns {
		items.Columns[i].Name = c.Name[strings.LastIndex(c.Name, ".")+1:]
	}
	return items.Index(names...)
}

// Fields lists the mapping's entries, to show or to set them.
func (m *Mapping) Fields() []Field {
	return []Field{
		{"verbatim", "Verbatim", &m.Verbatim, verbatimColumns},
		{"route", "Route", &m.Route, []string{"CMROUTE", "route"}},
		{"indication", "Indication", &m.Indication, []string{"CMINDC", "indication"}},
		{"form", "Form", &m.Form, []string{"CMDOSFRM", "dose form", "form"}},
		{"dose", "Dose", &m.Dose, []string{"CMDOSE", "CMDOSTXT", "dose"}},
		{"unit", "Dose unit", &m.Unit, []string{"CMDOSU", "unit"}},
		{"code", "Sponsor's code", &m.Code, []string{"rubric_code", "RCODE", "sponsor code"}},
		{"record", "Record id", &m.Record, []string{"CMSEQ", "AESEQ", "MHSEQ", "record id", "row id", "seq", "id"}},
	}
}

// Check returns a fault if the mapping names a column that a file lacks.
func (m Mapping) Check(file string, meta dataset.Meta) error {
	for _, field := range m.Fields() {
		if *field.Column < 0 || *field.Column > len(meta.Columns) {
			return fault.Invalid("%s has no column %d.", file, *field.Column)
		}
	}
	return nil
}

// Recognise maps the columns that have SDTM's names or plain ones.
func Recognise(meta dataset.Meta) Mapping {
	var m Mapping
	for _, field := range m.Fields() {
		*field.Column = findColumn(meta, field.known...) + 1
	}
	return m
}

// Domain returns the SDTM domain that the verbatim's column belongs to, or "".
func (m Mapping) Domain(meta dataset.Meta) string {
	for domain, topic := range Topics {
		if m.Verbatim != 0 && m.Verbatim == findColumn(meta, topic.Name)+1 {
			return domain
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
