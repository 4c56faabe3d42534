package export

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/store"
)

var listingColumns = []dataset.Column{
	{Name: "study", Label: "Study"},
	{Name: "verbatim", Label: "Verbatim"},
	{Name: "route", Label: "Route"},
	{Name: "indication", Short: "INDC", Label: "Indication"},
	{Name: "form", Label: "Dose Form"},
	{Name: "dose", Label: "Dose"},
	{Name: "records", Label: "Number of Records", Type: dataset.Integer},
}

// listed is a row of the term listing.
type listed struct {
	*outcome
	term    *store.ListedTermsRow
	study   string
	records int64
}

// writeListing writes a row for each distinct term, sorted so that what is coded alike stands together.
func (f *filing) writeListing(ctx context.Context) error {
	var rows []listed
	for m := range f.members {
		own, err := f.list(ctx, m)
		if err != nil {
			return err
		}
		rows = append(rows, own...)
	}
	slices.SortStableFunc(rows, func(a, b listed) int {
		if (a.codes == "") != (b.codes == "") {
			return cmp.Compare(b.codes, a.codes) // the uncoded come last
		}
		return cmp.Or(slices.Compare(a.levels, b.levels), cmp.Compare(strings.ToLower(a.term.Verbatim), strings.ToLower(b.term.Verbatim)))
	})
	if err := f.start(slices.Concat(listingColumns, codingColumns(f.target, f.mixed()))); err != nil {
		return err
	}
	for _, r := range rows {
		t := r.term
		cells := append([]string{r.study, t.Verbatim, t.Route, t.Indication, t.Form, t.Dose, strconv.FormatInt(r.records, 10)}, r.cells...)
		if err := f.write(cells, r.outcome, r.records); err != nil {
			return err
		}
	}
	return nil
}

// list gives a record that is coded apart from its term a row of its own.
func (f *filing) list(ctx context.Context, m int) ([]listed, error) {
	member, c := f.members[m], f.coders[m]
	terms, err := f.tx.ListedTerms(ctx, member.ID)
	if err != nil {
		return nil, err
	}
	overrides, err := f.tx.DeliveryOverrides(ctx, member.delivery.ID)
	if err != nil {
		return nil, err
	}
	ids, byID := make([]int64, len(terms)), make(map[int64]int, len(terms))
	for i, t := range terms {
		ids[i], byID[t.ID] = t.ID, i
	}
	decisions, err := f.tx.ExportedTerms(ctx, ids)
	if err != nil {
		return nil, err
	}
	rows := make([]listed, len(terms))
	for i, d := range decisions {
		rows[i] = listed{c.outcome(d), &terms[i], member.Study.Name, int64(terms[i].Records)}
	}
	for _, o := range overrides {
		if o.TermID != nil {
			whole := &rows[byID[*o.TermID]]
			whole.records--
			rows = append(rows, listed{c.outcome(overriding(o, whole.comments)), whole.term, member.Study.Name, 1})
		}
	}
	return slices.DeleteFunc(rows, func(r listed) bool { return r.records == 0 }), f.progress(int64(member.delivery.Records))
}
