package review

import (
	"context"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Filter picks some of a dataset's terms. Its zero value picks all.
type Filter struct {
	State      string
	Text       string  // in the verbatim, route or indication
	Code       string  // the accepted or else the suggested one; a final * stands for any ending
	Assignee   *int64  // a user, or 0 for nobody
	Confidence float64 // the least, of a term that no person has decided
	Sort       string  // code, records, verbatim, sure or unsure
}

// Row is a term in a table, with the number of terms that pass the filter, and that also share its code.
type Row = store.FilteredTermsRow

// Table returns a page of the terms that pass a filter.
func (s *Service) Table(ctx context.Context, d study.Dataset, f Filter, page int32) ([]Row, error) {
	return s.filtered(ctx, d, f, PageSize, page*PageSize)
}

func (s *Service) filtered(ctx context.Context, d study.Dataset, f Filter, most, skip int32) (rows []Row, err error) {
	code, prefix := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(f.Code)), "*")
	query := store.FilteredTermsParams{
		DatasetID: d.ID, State: f.State, Text: strings.TrimSpace(f.Text), Code: code, Exact: !prefix,
		Assignee: -1, Confidence: f.Confidence, Sort: f.Sort, Most: most, Skip: skip,
	}
	if f.Assignee != nil {
		query.Assignee = *f.Assignee
	}
	err = s.DB.InView(ctx, func(tx *store.Tx) (err error) {
		rows, err = tx.FilteredTerms(ctx, query)
		return err
	})
	return rows, err
}

// Seen is a term at the revision that someone was shown.
type Seen struct {
	Term     int64
	Revision int32
}

// Matching returns every term that passes a filter, on whichever page.
func (s *Service) Matching(ctx context.Context, d study.Dataset, f Filter) ([]Seen, error) {
	rows, err := s.filtered(ctx, d, f, MaxTerms+1, 0)
	seen := make([]Seen, len(rows))
	for i, row := range rows {
		seen[i] = Seen{row.Term.ID, row.Term.Revision}
	}
	return seen, err
}

// Plan is what a bulk action will do. Decide does it.
type Plan struct {
	Decisions []Decision
	Terms     []store.Term // one for each decision
	Records   int64
	Decided   int // of the terms, those that a person had already decided
	Doubtful  int // and those whose suggestion is taken, though no threshold would accept it
	Left      int // chosen, but changed since or not open to the action
}

// Plan applies one decision to many terms, and changes nothing. An accept with
// no codes takes each term's own suggestion.
func (s *Service) Plan(ctx context.Context, by account.User, d study.Dataset, chosen []Seen, model Decision) (p Plan, err error) {
	if err := by.Require(model.Outcome.role()); err != nil {
		return p, err
	}
	if err := checkCount(len(chosen)); err != nil {
		return p, err
	}
	content, err := s.Catalog.Content(ctx, d.DictionaryID)
	if err != nil {
		return p, err
	}
	suggested := model.Outcome == Accept && len(model.Codes) == 0
	if !suggested {
		if model, err = model.checked(d, content); err != nil {
			return p, err
		}
	}
	ids := make([]int64, len(chosen))
	for i, c := range chosen {
		ids[i] = c.Term
	}
	terms, err := termsByID(ctx, s.DB.Queries, ids)
	if err != nil {
		return p, err
	}
	for _, c := range chosen {
		t, decision := terms[c.Term], model
		if decision.Term, decision.Revision = c.Term, c.Revision; suggested {
			decision.Codes = suggestedCodes(t)
		}
		_, refusal := StandingOf(t).after(decision, by, d)
		if refusal != nil || t.DatasetID != d.ID || t.Revision != c.Revision || suggested && decision.Codes == nil {
			p.Left++
			continue
		}
		p.Decisions, p.Terms, p.Records = append(p.Decisions, decision), append(p.Terms, t), p.Records+int64(t.Records)
		if Decided(t.State) {
			p.Decided++
		} else if suggested && !t.Eligible {
			p.Doubtful++
		}
	}
	if p.Decisions == nil {
		return p, fault.Conflict("That would change none of the chosen terms: they have changed since they were shown, or it does not apply to them.")
	}
	return p, nil
}

func suggestedCodes(t store.Term) []string {
	switch {
	case t.State == study.Auto:
		return t.Codes
	case t.State == study.Deferred && t.Suggestion != "" && !slices.Contains(t.Rejected, t.Suggestion):
		return []string{t.Suggestion}
	}
	return nil
}

func checkCount(terms int) error {
	if terms == 0 {
		return fault.Invalid("Choose at least one term.")
	} else if terms > MaxTerms {
		return fault.TooLarge("One action can change at most %d terms. Narrow the filter.", MaxTerms)
	}
	return nil
}

// Reviewers lists the members that a study's terms can be assigned to.
func (s *Service) Reviewers(ctx context.Context, d study.Dataset) ([]store.MembersRow, error) {
	users, err := s.DB.Members(ctx, d.StudyID)
	return slices.DeleteFunc(users, func(u store.MembersRow) bool {
		return !u.Member && account.Role(u.Role) != account.Admin || account.Role(u.Role) == account.Reader
	}), err
}
