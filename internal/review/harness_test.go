package review_test

import (
	"fmt"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Codes of the sample dictionaries.
const (
	lansoprazole = "A02BC03"
	omeprazole   = "A02BC01"
	paracetamol  = "N02BE01"
	painAspirin  = "N02BA01"
	heartAspirin = "B01AC06"
)

// bench is a Rubric with one coded study, a coder and a lead.
type bench struct {
	*apptest.Rubric
	t           *testing.T
	d           study.Dataset
	coder, lead account.User
}

// drugs codes a study of medicines. Each row is a verbatim, then any route and indication.
func drugs(t *testing.T, rows ...string) *bench { return newBench(t, "atc", rows) }

func events(t *testing.T, rows ...string) *bench { return newBench(t, "meddra", rows) }

func newBench(t *testing.T, kind string, rows []string) *bench {
	t.Parallel()
	b := &bench{Rubric: apptest.New(t), t: t}
	b.d = b.study("First", kind, rows...)
	b.coder, b.lead = b.User("coder-a", account.Coder, b.d), b.User("lead", account.Lead, b.d)
	return b
}

func (b *bench) study(name, kind string, rows ...string) study.Dataset {
	csv := "USUBJID,verbatim,route,indication\n"
	for i, row := range rows {
		csv += fmt.Sprintf("S-%d,%s%s\n", i+1, row, strings.Repeat(",", 2-strings.Count(row, ",")))
	}
	return apptest.Must(b.Studies.Dataset(b.t.Context(), b.System, b.Code(name, kind, csv).ID))
}

// in returns the bench as it is for another study.
func (b *bench) in(d study.Dataset) *bench {
	other := *b
	other.d = d
	return &other
}

// term finds a term by its row, as drugs takes it.
func (b *bench) term(row string) store.Term {
	b.t.Helper()
	cells := strings.Split(row+",,", ",")
	id := b.Count(`SELECT id FROM terms WHERE dataset_id = $1 AND verbatim = $2 AND route = $3 AND indication = $4`, b.d.ID, cells[0], cells[1], cells[2])
	return apptest.Must(b.DB.Term(b.t.Context(), int64(id)))
}

func (b *bench) open(by account.User, row string) review.Item {
	b.t.Helper()
	return apptest.Must(b.Review.Open(b.t.Context(), by, b.term(row).ID))
}

// try opens a term and decides it.
func (b *bench) try(by account.User, row string, d review.Decision) (review.Receipt, error) {
	b.t.Helper()
	item := b.open(by, row)
	d.Term, d.Revision = item.ID, item.Revision
	return b.Review.Decide(b.t.Context(), by, d)
}

func (b *bench) decide(by account.User, row string, d review.Decision) review.Receipt {
	b.t.Helper()
	receipt, err := b.try(by, row, d)
	apptest.Check(b.t, err)
	return receipt
}

func (b *bench) accept(row string, codes ...string) review.Receipt {
	b.t.Helper()
	return b.decide(b.coder, row, review.Decision{Outcome: review.Accept, Codes: codes})
}

func (b *bench) undo(by account.User, r review.Receipt) review.Undone {
	b.t.Helper()
	undone, err := b.Review.Undo(b.t.Context(), by, r.Act)
	apptest.Check(b.t, err)
	return undone
}

func (b *bench) catchUp() {
	b.t.Helper()
	apptest.Check(b.t, b.Review.CatchUp(b.t.Context()))
}

func (b *bench) next(by account.User) review.Item {
	b.t.Helper()
	item, _, err := b.Review.Next(b.t.Context(), by, review.Scope{})
	apptest.Check(b.t, err)
	return item
}

func (b *bench) setRules(r review.Rules) {
	b.t.Helper()
	apptest.Check(b.t, b.Review.SetRules(b.t.Context(), b.lead, b.d, r))
	b.d = apptest.Must(b.Studies.Dataset(b.t.Context(), b.lead, b.d.ID))
}

// want checks a term's state, and its codes or else its suggestion.
func (b *bench) want(row, state string, codes ...string) {
	b.t.Helper()
	t := b.term(row)
	got := t.Codes
	if len(got) == 0 {
		got = []string{t.Suggestion}
	}
	if t.State != state || codes != nil && fmt.Sprint(got) != fmt.Sprint(codes) {
		b.t.Errorf("%q is %s %v, want %s %v", row, t.State, got, state, codes)
	}
}

// code returns the code of a name in the study's dictionary.
func (b *bench) code(name string) string {
	ctx := b.t.Context()
	match := apptest.Must(b.Catalog.Search(ctx, b.d.Dictionary, name, true, 1))[0]
	return apptest.Must(b.Catalog.Content(ctx, b.d.DictionaryID)).Concepts[match.Concept].Code
}

func wantFault(t *testing.T, err error, kind fault.Kind) {
	t.Helper()
	if !fault.Is(err, kind) {
		t.Errorf("got %v, want a fault of kind %d", err, kind)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// unknowns makes up verbatims that resemble neither each other nor any medicine.
func unknowns(n int) []string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf("qx%dz", i)
	}
	return rows
}
