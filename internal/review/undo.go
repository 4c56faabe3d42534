package review

import (
	"context"
	"encoding/json"
	"slices"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Undone says what an undo took back.
type Undone struct {
	Receipt
	Outcome Outcome
	Dataset int64
	Term    int64 // the first of its terms
}

// LastAct returns what the user would undo next, or a zero act. It looks back a day.
func (s *Service) LastAct(ctx context.Context, by account.User) (store.LastActRow, error) {
	last, err := s.DB.LastAct(ctx, by.ID)
	if store.Missing(err) {
		return store.LastActRow{}, nil
	}
	return last, err
}

// Undo takes an act back in one step: the user's own, or for a lead anyone's.
// A term that has changed since is left as it is.
func (s *Service) Undo(ctx context.Context, by account.User, id int64) (u Undone, err error) {
	done, err := s.DB.Act(ctx, id)
	if err != nil {
		return u, store.Found(err, "action to undo")
	}
	var a *act
	err = s.Studies.Edit(ctx, by, account.Coder, done.DatasetID, func(tx *store.Tx, d study.Dataset) error {
		if done.UserID != by.ID && !by.Is(account.Lead) {
			return fault.Forbidden("Only a lead can undo someone else's work.")
		}
		if marked, err := tx.MarkActUndone(ctx, id); err != nil {
			return err
		} else if marked == 0 {
			return fault.Conflict("That was already undone.")
		}
		a = &act{by: by, outcome: Outcome(done.Outcome), dataset: d}
		first, err := a.reverse(ctx, tx, done)
		u = Undone{Receipt{id, len(a.steps), len(done.EventIds) - len(a.steps)}, a.outcome, d.ID, first}
		if err != nil || len(a.steps) == 0 {
			return err
		}
		return a.takeBack(ctx, tx, done)
	})
	if err == nil && u.Terms == 0 {
		// The act stays marked, so that the next undo reaches the one before it.
		err = fault.Conflict("That can no longer be undone, because the term has changed since.")
	} else if err == nil && (a.outcome == Reject || a.outcome == Reopen || a.outcome == Answer) {
		s.rerank(ctx, a.dataset, a.terms())
	}
	return u, err
}

// reverse adds a step for each of an act's terms that is still as the act left it.
func (a *act) reverse(ctx context.Context, tx *store.Tx, done store.Act) (first int64, err error) {
	events, err := tx.ActEvents(ctx, done.EventIds)
	if err != nil {
		return 0, err
	}
	for _, e := range events {
		st := &step{Decision: Decision{Term: e.TermID}, feedback: Feedback{Act: done.ID, Bulk: len(events) > 1}}
		if err := json.Unmarshal(e.Before, &st.after); err != nil {
			return 0, err
		}
		if err := json.Unmarshal(e.After, &st.before); err != nil {
			return 0, err
		}
		a.steps = append(a.steps, st)
	}
	terms, err := termsByID(ctx, tx.Queries, a.terms())
	if err != nil {
		return 0, err
	}
	a.steps = slices.DeleteFunc(a.steps, func(st *step) bool {
		now, left := StandingOf(terms[st.Term]), st.before
		same := now.Act == left.Act && now.State == left.State && now.DecidedBy == left.DecidedBy && slices.Equal(now.Codes, left.Codes)
		if !a.outcome.changes() {
			st.before, st.after = now, now
		}
		return a.outcome.changes() && (!same || done.DictionaryID != a.dataset.DictionaryID ||
			left.Record != nil && left.Record.Delivery != *a.dataset.DeliveryID)
	})
	return events[0].TermID, nil
}

func (a *act) takeBack(ctx context.Context, tx *store.Tx, done store.Act) error {
	if err := a.write(ctx, tx, "undo"); err != nil {
		return err
	}
	if err := tx.DropActComments(ctx, a.terms(), done.ID); err != nil {
		return err
	}
	if a.outcome == Skip {
		return tx.DropSkips(ctx, done.UserID, a.terms())
	} else if !a.outcome.changes() {
		return nil
	}
	if err := a.unteach(ctx, tx, done); err != nil {
		return err
	}
	// The threshold may have moved since a machine last judged these terms.
	_, err := tx.ApplyPolicy(ctx, store.Machine, a.terms())
	return err
}

// unteach withdraws the act's synonyms, and restores the lessons that it had ended.
// Its own lessons ended as its terms changed.
func (a *act) unteach(ctx context.Context, tx *store.Tx, done store.Act) error {
	synonyms, err := tx.ActSynonyms(ctx, done.ID)
	if err != nil {
		return err
	}
	for _, syn := range synonyms {
		if err := setStatus(ctx, tx, a.by, a.dataset.StudyID, syn, Withdrawn); err != nil {
			return err
		}
	}
	var recoded []int64
	for _, st := range a.steps {
		if st.recoded() {
			recoded = append(recoded, st.Term)
		}
	}
	return tx.RestoreLessons(ctx, recoded, done.EventIds[0])
}
