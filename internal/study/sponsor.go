package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Sponsor is who decided a term that keeps the code it was delivered with.
const Sponsor = "sponsor"

// placeholders stand where a code is missing, even if a dictionary has the word.
var placeholders = []string{"uncoded", "not coded", "uncodable", "multiple", "na", "n/a", "none", "null", "unk", "unknown", "pending"}

// sponsorColumn is a delivered column that says something about the sponsor's code.
type sponsorColumn struct {
	terminology.Variable
	at int
}

// SponsorColumns names the columns from which a file's own codes are read.
func SponsorColumns(meta dataset.Meta, m Mapping, domain string, system *terminology.System) []string {
	var names []string
	for _, c := range sponsorColumns(meta, m, domain, system) {
		names = append(names, meta.Columns[c.at].Name)
	}
	return names
}

// sponsorColumns lists them with the most specific first.
func sponsorColumns(meta dataset.Meta, m Mapping, domain string, system *terminology.System) []sponsorColumn {
	var columns []sponsorColumn
	for _, v := range system.SDTM() {
		if at := findColumn(meta, domain+v.Suffix); at >= 0 && (v.Given || v.Narrows) && at != m.Code-1 {
			columns = append(columns, sponsorColumn{v, at})
		}
	}
	rank := func(c sponsorColumn) int {
		if c.Code {
			return 2*c.Level + 1
		}
		return 2 * c.Level
	}
	slices.SortStableFunc(columns, func(a, b sponsorColumn) int { return cmp.Compare(rank(b), rank(a)) })
	if m.Code != 0 {
		columns = slices.Insert(columns, 0, sponsorColumn{terminology.Variable{Given: true, Level: len(system.Levels)}, m.Code - 1})
	}
	return columns
}

// sponsorReader finds in a dictionary the codes that records were delivered with.
type sponsorReader struct {
	columns []sponsorColumn
	state   int // the rubric_state column of an export that is delivered again, or -1
	content *terminology.Dictionary
	byName  map[string][]terminology.ID
}

func newSponsorReader(meta dataset.Meta, in Delivery, content *terminology.Dictionary) *sponsorReader {
	r := &sponsorReader{columns: sponsorColumns(meta, in.Mapping, in.Domain, in.Dictionary.System), state: meta.Index("rubric_state", "RSTATE"), content: content}
	if len(r.columns) > 0 {
		r.byName = make(map[string][]terminology.ID, len(content.Concepts))
		for id, c := range content.Concepts {
			key := words.Fold(words.Squeeze(c.Name))
			r.byName[key] = append(r.byName[key], terminology.ID(id))
		}
	}
	return r
}

// written returns a record's values in the sponsor's columns, or "" if it has none.
func (r *sponsorReader) written(cells []string) string {
	// What a machine accepted must not come back as something that a person did.
	if r.state >= 0 && cells[r.state] == Auto {
		return ""
	}
	var b strings.Builder
	for _, c := range r.columns {
		if value := strings.TrimSpace(cells[c.at]); value != "" {
			b.WriteString(c.Suffix + "=" + value + "\n")
		}
	}
	return b.String()
}

// find returns the concepts that a value names or is the code of.
func (r *sponsorReader) find(value string) []terminology.ID {
	value = words.Fold(words.Squeeze(value))
	if slices.Contains(placeholders, value) {
		return nil
	}
	// pandas writes a column of codes that has a gap as 10019211.0.
	for _, code := range []string{value, strings.TrimSuffix(value, ".0")} {
		if id := r.content.Find(code); id != terminology.None {
			return []terminology.ID{id}
		}
	}
	return r.byName[value]
}

// read returns what the sponsor coded a record to: several concepts for a split.
// Failing that, options holds the concepts of a name that fits more than one.
func (r *sponsorReader) read(cells []string) (coded, options []terminology.ID) {
	for i, c := range r.columns {
		if !c.Given {
			continue
		}
		parts := strings.Split(cells[c.at], "|")
		coded = nil
		for _, part := range parts {
			named := r.codable(r.find(part))
			fitting := slices.DeleteFunc(slices.Clone(named), func(id terminology.ID) bool { return r.outside(id, r.columns[i+1:], cells) })
			switch {
			case len(named) == 1 && (c.Code || c.Suffix == ""): // a code needs no class to bear it out
				coded = append(coded, named[0])
			case len(fitting) == 1:
				coded = append(coded, fitting[0])
			case options == nil && len(fitting) > 0:
				options = fitting
			case options == nil:
				options = named
			}
		}
		if len(coded) == len(parts) {
			return slices.Compact(coded), nil
		}
	}
	return nil, options
}

func (r *sponsorReader) codable(named []terminology.ID) (ids []terminology.ID) {
	for _, id := range named {
		id = r.content.Find(r.content.Concepts[id].Code) // a MedDRA PT stands for its own LLT
		if r.content.Concepts[id].Codable && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// outside reports whether a record names a class that a concept is not in.
func (r *sponsorReader) outside(id terminology.ID, classes []sponsorColumn, cells []string) bool {
	return slices.ContainsFunc(classes, func(class sponsorColumn) bool {
		groups := r.find(cells[class.at])
		return class.Narrows && groups != nil && !slices.ContainsFunc(r.content.Path(id), func(above terminology.ID) bool { return slices.Contains(groups, above) })
	})
}

// given describes what a record was delivered with. It is empty for a gap.
func (r *sponsorReader) given(system *terminology.System, cells []string) (g Given) {
	coded, options := r.read(cells)
	if coded != nil {
		return GivenAs(system, r.content, coded)
	}
	for _, id := range options {
		g.Agreeing = append(g.Agreeing, r.content.Concepts[id].Code)
		g.Doubt = fmt.Sprintf("The sponsor named %s, without settling its code.", r.content.Concepts[id].Name)
	}
	return g
}

// Given is a sponsor's coding, as a term keeps it. With no codes, it is a name
// that has several: Rubric may choose among those, and accept no other.
type Given struct {
	Codes []string
	Doubt string
	// Agreeing lists the suggestions that bear it out: those that share its concept at the coding level.
	Agreeing []string
}

func (g Given) bearsOut(codes []string) bool {
	if g.Codes != nil {
		return slices.Equal(codes, g.Codes)
	}
	return len(codes) == 1 && slices.Contains(g.Agreeing, codes[0])
}

// GivenAs describes a sponsor's coding to the concepts of a dictionary.
func GivenAs(system *terminology.System, content *terminology.Dictionary, ids []terminology.ID) Given {
	var g Given
	var labels []string
	for _, id := range ids {
		g.Codes, labels = append(g.Codes, content.Concepts[id].Code), append(labels, content.Concepts[id].Label())
	}
	g.Doubt = fmt.Sprintf("The sponsor coded this to %s.", strings.Join(labels, " and "))
	if len(ids) > 1 {
		g.Agreeing = []string{strings.Join(g.Codes, "|")} // no suggestion is a split
		return g
	}
	for under := []terminology.ID{content.At(ids[0], system.CodingLevel)}; len(under) > 0; under = under[1:] {
		if c := content.Concepts[under[0]]; c.Codable {
			g.Agreeing = append(g.Agreeing, c.Code)
		}
		under = append(under, content.Children(under[0])...)
	}
	return g
}

// SponsorCodes returns a reader of the codes that a file's records came with, or nil if it has no column of them.
func SponsorCodes(meta dataset.Meta, m Mapping, v catalog.Version, content *terminology.Dictionary) func(cells []string) []string {
	r := newSponsorReader(meta, Delivery{Mapping: m, Domain: m.Domain(meta), Dictionary: v}, content)
	if len(r.columns) == 0 {
		return nil
	}
	return func(cells []string) (codes []string) {
		if r.written(cells) == "" {
			return nil
		}
		coded, _ := r.read(cells)
		for _, id := range coded {
			codes = append(codes, content.Concepts[id].Code)
		}
		return codes
	}
}
