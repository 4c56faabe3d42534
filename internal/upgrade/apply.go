package upgrade

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Apply moves a dataset to a version, and starts coding again what no person has decided.
func (s *Service) Apply(ctx context.Context, by account.User, id int64, to catalog.Version) (impact Impact, err error) {
	// Synonyms go first, for the run to use them. Each gains a successor and
	// itself stays, so this does no harm if the move then fails.
	if err := s.Studies.Edit(ctx, by, account.Lead, id, func(tx *store.Tx, d study.Dataset) (err error) {
		impact, err = s.assess(ctx, tx.Queries, d, to)
		return err
	}); err != nil {
		return impact, err
	}
	synonyms := impact.Counts[Synonym]
	for _, item := range impact.Items {
		if item.Holder == Synonym && item.next != nil && !serves(impact.from, impact.to, item.was) {
			if err := s.Review.MoveSynonym(ctx, by, item.id, to, item.next); err != nil {
				return impact, err
			}
		}
	}
	err = s.Studies.Edit(ctx, by, account.Lead, id, func(tx *store.Tx, d study.Dataset) (err error) {
		if impact, err = s.assess(ctx, tx.Queries, d, to); err != nil {
			return err
		}
		impact.Counts[Synonym] = synonyms
		return move{impact, tx, by}.run(ctx)
	})
	return impact, err
}

type move struct {
	Impact
	tx *store.Tx
	by account.User
}

func (m move) run(ctx context.Context) error {
	change := m.Change("upgrade")
	change.Before, change.After, change.Detail = map[string]any{"dictionary": m.Dictionary.Ref()}, map[string]any{"dictionary": m.To.Ref()}, m.Counts
	if _, err := m.tx.Log(ctx, m.by.Actor, change); err != nil {
		return err
	}
	if err := m.tx.ForgetPredictions(ctx, m.StudyID, m.by.Name, m.ID); err != nil {
		return err
	}
	// A guarantee, and any threshold that only it justified, belong to the old version's engine.
	if m.SnapshotID != nil || m.CalibrationID != nil || m.ThresholdModel != "" {
		policy := study.Policy{Threshold: min(m.Threshold, m.To.System.Threshold)}
		if _, err := study.SetPolicy(ctx, m.tx, m.by, m.Dataset, policy, map[string]any{"reason": "Moved to " + m.To.Ref()}); err != nil {
			return err
		}
	}
	if err := m.tx.SetDictionary(ctx, m.ID, m.To.ID); err != nil {
		return err
	}
	if err := m.carrySponsorCodes(ctx); err != nil {
		return err
	}
	if err := m.carryDecisions(ctx); err != nil {
		return err
	}
	return study.RunAfresh(ctx, m.tx, m.by, m.Dataset)
}

func (m move) carrySponsorCodes(ctx context.Context) error {
	for _, t := range m.terms {
		if len(t.SponsorCodes) == 0 {
			continue
		}
		coding := store.SetSponsorCodingParams{ID: t.ID, SponsorCodes: t.SponsorCodes, Agreeing: []string{}, Doubt: t.Doubt}
		if next, _, _ := m.To.System.FollowAll(m.from, m.to, t.SponsorCodes); next != nil {
			ids := make([]terminology.ID, len(next))
			for i, code := range next {
				ids[i] = m.to.Find(code)
			}
			if coding.SponsorCodes = next; t.Keepable {
				given := study.GivenAs(m.To.System, m.to, ids)
				coding.Agreeing, coding.Doubt = given.Agreeing, given.Doubt
			}
		}
		if err := m.tx.SetSponsorCoding(ctx, coding); err != nil {
			return err
		}
	}
	return nil
}

func (m move) carryDecisions(ctx context.Context) error {
	standing := map[int64]*store.TermsWithCodesRow{}
	for i := range m.terms {
		standing[m.terms[i].ID] = &m.terms[i]
	}
	doubts, fates := map[int64][]string{}, map[int64][]terminology.Fate{}
	for _, item := range m.Items {
		var err error
		switch {
		case item.Holder == Auto || item.Holder == Synonym:
		case item.Change == terminology.Retired:
			doubts[item.id], fates[item.id] = append(doubts[item.id], m.doubt(item)), append(fates[item.id], item.Fates...)
			if item.Holder == Override {
				err = m.tx.RetireOverride(ctx, *m.DeliveryID, item.position)
			}
		case item.Holder == Override:
			if err = m.tx.ReplaceOverrideCodes(ctx, *m.DeliveryID, item.position, item.next); err == nil {
				err = m.log(ctx, "upgrade-record", item.id, review.Standing{State: study.Coded, Codes: item.was}, review.Standing{State: study.Coded, Codes: item.next}, item.Fates)
			}
		default:
			t := standing[item.id]
			if err = m.tx.ReplaceTermCodes(ctx, item.id, item.next); err == nil {
				err = m.log(ctx, "upgrade-code", item.id, review.Standing{State: t.State, Codes: t.Codes}, review.Standing{State: t.State, Codes: item.next}, item.Fates)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(doubts)) {
		if err := m.reopen(ctx, id, doubts[id], fates[id]); err != nil {
			return err
		}
	}
	return nil
}

// reopen sends a term to the queue. So does a retired code on one of its
// records, which would otherwise take the term's code with nobody having said so.
func (m move) reopen(ctx context.Context, id int64, doubts []string, fates []terminology.Fate) error {
	t, err := m.tx.Term(ctx, id)
	if err != nil {
		return err
	}
	if next, _, _ := m.To.System.FollowAll(m.to, m.to, t.Codes); next != nil && t.DecidedBy != "" {
		doubts = append(doubts, fmt.Sprintf("%s had coded the other records to %s.", t.DecidedBy, strings.Join(t.Codes, " and ")))
	}
	if err := m.tx.ReopenWithDoubt(ctx, id, strings.Join(doubts, " ")); err != nil {
		return err
	}
	return m.log(ctx, "upgrade-reopen", id, review.StandingOf(t), review.Standing{State: study.Pending, Codes: []string{}}, fates)
}

// doubt tells the coder what the decision was, and what has become of each of its codes.
func (m move) doubt(item Item) string {
	what := "this"
	if item.Holder == Override {
		what = fmt.Sprint("row ", item.position)
	}
	var was, now []string
	for _, fate := range item.Fates {
		if was = append(was, fate.Code+" "+fate.Name); fate.Change == terminology.Retired {
			now = append(now, strings.TrimSpace(fmt.Sprintf("%s has retired %s. %s", m.To.Title(), fate.Code, fate.Detail)))
		}
	}
	return fmt.Sprintf("In %s, %s coded %s to %s. %s", m.Dictionary.Title(), item.By, what, strings.Join(was, " and "), strings.Join(now, " "))
}

func (m move) log(ctx context.Context, kind string, term int64, before, after review.Standing, fates []terminology.Fate) error {
	change := m.Change(kind)
	change.Term, change.Before, change.After, change.Detail = term, before, after, map[string]any{"dictionary": m.To.Ref(), "fates": fates}
	_, err := m.tx.Log(ctx, m.by.Actor, change)
	return err
}
