package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/store"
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

// concepts returns what the sponsor coded a record to: several for a split, and none for a gap.
func (r *sponsorReader) concepts(cells []string) []terminology.ID {
	for i, c := range r.columns {
		if !c.Given {
			continue
		}
		var ids []terminology.ID
		for part := range strings.SplitSeq(cells[c.at], "|") {
			ids = append(ids, r.only(r.find(part), r.columns[i+1:], cells, c.Code || c.Suffix == ""))
		}
		if !slices.Contains(ids, terminology.None) {
			return slices.Compact(ids)
		}
	}
	return nil
}

// only returns the one codable concept that lies under the delivered classes, or None.
// A code needs no class to bear it out.
func (r *sponsorReader) only(named []terminology.ID, classes []sponsorColumn, cells []string, isCode bool) terminology.ID {
	found := terminology.None
	for _, id := range named {
		id = r.content.Find(r.content.Concepts[id].Code) // a MedDRA PT stands for its own LLT
		outside := func(class sponsorColumn) bool {
			groups := r.find(cells[class.at])
			return class.Narrows && groups != nil && !slices.ContainsFunc(r.content.Path(id), func(above terminology.ID) bool { return slices.Contains(groups, above) })
		}
		if id == found || !r.content.Concepts[id].Codable || (!isCode || len(named) > 1) && slices.ContainsFunc(classes, outside) {
			continue
		}
		if found != terminology.None {
			return terminology.None
		}
		found = id
	}
	return found
}

// Given is a sponsor's coding, as a term keeps it.
type Given struct {
	Codes []string
	Doubt string
	// Agreeing lists the suggestions that bear it out: those that share its concept at the coding level.
	Agreeing []string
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

// SponsorCoding is how a dataset's delivered codes stand.
type SponsorCoding struct {
	Dataset
	Columns []string
	// Kept are coded as the sponsor had them, Disputed wait for a person, and
	// Changed were decided otherwise. Gaps came with no code that the dictionary has.
	Kept, Disputed, Changed, Gaps Count
	Disagreements                 []store.Term // the largest of the disputed and the changed
}

// SponsorCoding returns how a dataset's delivered codes stand.
func (s *Service) SponsorCoding(ctx context.Context, by account.User, id int64) (c SponsorCoding, err error) {
	if c.Dataset, err = s.Dataset(ctx, by, id); err != nil {
		return c, err
	}
	delivery, err := Present(ctx, s.DB.Queries, c.Dataset)
	if err != nil {
		return c, err
	}
	c.Columns = SponsorColumns(delivery.Meta, delivery.Mapping, c.Domain, c.Dictionary.System)
	rows, err := s.DB.SponsorCounts(ctx, id)
	if err != nil {
		return c, err
	}
	counts := map[string]*Count{"kept": &c.Kept, "disputed": &c.Disputed, "changed": &c.Changed, "gap": &c.Gaps}
	for _, row := range rows {
		*counts[row.Standing] = Count{row.Terms, row.Records}
	}
	c.Disagreements, err = s.DB.SponsorDisagreements(ctx, id)
	return c, err
}

// SetRecode chooses between filling only the sponsor's gaps, and coding every
// term so that coders review those where Rubric and the sponsor disagree.
func (s *Service) SetRecode(ctx context.Context, by account.User, id int64, recode bool) error {
	return s.Edit(ctx, by, account.Lead, id, func(tx *store.Tx, d Dataset) error {
		if d.Recode == recode {
			return nil
		}
		if err := setRecode(ctx, tx, by, d, recode); err != nil {
			return err
		}
		if err := keepSponsorCodes(ctx, tx, d); err != nil {
			return err
		}
		return startRun(ctx, tx, by, d)
	})
}

func setRecode(ctx context.Context, tx *store.Tx, by account.User, d Dataset, recode bool) error {
	if err := tx.SetRecode(ctx, d.ID, recode); err != nil {
		return err
	}
	change := d.Change("sponsor-policy")
	change.Before, change.After = map[string]any{"recode": d.Recode}, map[string]any{"recode": recode}
	if _, err := tx.Log(ctx, by.Actor, change); err != nil || !recode {
		return err
	}
	return tx.ReopenSponsorCodes(ctx, store.ReopenSponsorCodesParams{DatasetID: d.ID, StudyID: d.StudyID, Sponsor: Sponsor, Actor: by.Name})
}

func keepSponsorCodes(ctx context.Context, tx *store.Tx, d Dataset) error {
	ids, err := tx.SponsorTerms(ctx, d.ID)
	if err != nil {
		return err
	}
	return tx.KeepSponsorCodes(ctx, Sponsor, ids)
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
		for _, id := range r.concepts(cells) {
			codes = append(codes, content.Concepts[id].Code)
		}
		return codes
	}
}
