package oversight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/policy"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Inconsistency is one verbatim and route that is coded in more than one way.
type Inconsistency struct {
	Uses    []Use
	Codings []string // each with a split's codes joined by |, and empty for not codable
	Records int64
}

// Use is a term's coding, or that of one of its records.
type Use struct {
	Term      store.Term
	Dataset   study.Dataset
	Content   *terminology.Dictionary
	Record    int32 // 0 for the term's own coding
	Codes     []string
	DecidedBy string
	accepted  string
}

// Changeable reports whether Resolve can recode it.
func (u Use) Changeable() bool { return u.Record == 0 && u.Dataset.Study.LockedAt == nil }

func (i Inconsistency) signature() string { return strings.Join(i.Codings, " ") }

// Inconsistencies lists those within or across the studies that the user may
// see, the most records first. For a study, it lists those that touch it.
func (s *Service) Inconsistencies(ctx context.Context, by account.User, studyID int64) ([]Inconsistency, error) {
	if _, err := s.visible(ctx, by, account.Lead, studyID); err != nil {
		return nil, err
	}
	all, err := s.visible(ctx, by, account.Lead, 0)
	if err != nil {
		return nil, err
	}
	// The same words in two notes are rightly coded by what surrounds them.
	rows, err := s.DB.Inconsistencies(ctx, all.where(func(d study.Dataset) bool { return !d.Notes() }).ids())
	if err != nil {
		return nil, err
	}
	var found []Inconsistency
	byID := all.byID()
	for i, row := range rows {
		if i == 0 || row.Matter != rows[i-1].Matter {
			found = append(found, Inconsistency{})
		}
		use := Use{Term: row.Term, Dataset: byID[row.Term.DatasetID], Record: row.Record, Codes: row.Codes, DecidedBy: row.DecidedBy, accepted: row.Accepted}
		if use.Content, err = s.Catalog.Content(ctx, use.Dataset.DictionaryID); err != nil {
			return nil, err
		}
		found[len(found)-1].add(use)
	}
	found = slices.DeleteFunc(found, func(i Inconsistency) bool {
		return slices.ContainsFunc(i.Uses, func(u Use) bool { return u.accepted == i.signature() }) ||
			studyID != 0 && !slices.ContainsFunc(i.Uses, func(u Use) bool { return u.Dataset.StudyID == studyID })
	})
	slices.SortStableFunc(found, func(a, b Inconsistency) int { return cmp.Compare(b.Records, a.Records) })
	return found, nil
}

func (i *Inconsistency) add(u Use) {
	if i.Uses = append(i.Uses, u); u.Record == 0 {
		i.Records += int64(u.Term.Records)
	}
	coding := strings.Join(u.Codes, "|")
	if at, found := slices.BinarySearch(i.Codings, coding); !found {
		i.Codings = slices.Insert(i.Codings, at, coding)
	}
}

// Resolve gives terms, each at the revision that the lead saw, one coding. It
// returns how many it changed. Each dataset's part is an ordinary decision,
// which can be undone, so a refusal in one leaves the earlier ones made.
func (s *Service) Resolve(ctx context.Context, by account.User, revisions map[int64]int32, codes []string, reason string) (changed int, err error) {
	if err := by.Require(account.Lead); err != nil {
		return 0, err
	}
	if reason, err = policy.Reason(reason); err != nil {
		return 0, err
	}
	outcome, decisions := review.Accept, map[int64][]review.Decision{}
	if len(codes) == 0 {
		outcome = review.Uncodable
	}
	for _, id := range slices.Sorted(maps.Keys(revisions)) {
		item, err := s.Review.Item(ctx, by, id)
		if err != nil {
			return 0, err
		}
		if item.Revision != revisions[id] {
			return 0, fault.Conflict("One of these terms changed after it was shown to you, so nothing was recoded.")
		}
		if _, err := review.Codable(item.Dataset.Dictionary.Title(), item.Content, codes); err != nil {
			return 0, err
		}
		if !slices.Equal(item.Codes, codes) {
			decisions[item.DatasetID] = append(decisions[item.DatasetID], review.Decision{Term: id, Revision: item.Revision, Outcome: outcome, Codes: codes, Note: reason})
		}
	}
	for _, dataset := range slices.Sorted(maps.Keys(decisions)) {
		receipt, err := s.Review.Decide(ctx, by, decisions[dataset]...)
		if changed += receipt.Terms; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// AcceptDifference takes a term's inconsistency off the report, as when its
// indications call for different codes, until it gains or loses a coding.
func (s *Service) AcceptDifference(ctx context.Context, by account.User, term int64, reason string) (err error) {
	if reason, err = policy.Reason(reason); err != nil {
		return err
	}
	found, err := s.Inconsistencies(ctx, by, 0)
	if err != nil {
		return err
	}
	for _, i := range found {
		if at := slices.IndexFunc(i.Uses, func(u Use) bool { return u.Term.ID == term }); at >= 0 {
			return s.Studies.Edit(ctx, by, account.Lead, i.Uses[at].Dataset.ID, func(tx *store.Tx, d study.Dataset) error {
				if err := tx.AcceptDifference(ctx, term, i.signature()); err != nil {
					return err
				}
				return logAnswer(ctx, tx, by, d, i.Uses[at].Term, "accept-difference", map[string]any{"codings": i.Codings, "reason": reason}, nil)
			})
		}
	}
	return fault.Conflict("This term is no longer coded in different ways.")
}
