package review

import (
	"context"
	"slices"
	"time"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
	"rubric/internal/study"
)

// act is one submit on its way into the database.
type act struct {
	id      int64
	by      account.User
	outcome Outcome
	dataset study.Dataset
	steps   []*step
}

// step is an act's work on one term.
type step struct {
	Decision
	feedback      Feedback
	before, after Standing
	lesson        *learn.Lesson // what it would teach
}

// prepare does all the work that needs no lock.
func (s *Service) prepare(ctx context.Context, by account.User, decisions []Decision) (*act, error) {
	if err := checkCount(len(decisions)); err != nil {
		return nil, err
	}
	first, err := s.Item(ctx, by, decisions[0].Term)
	if err != nil {
		return nil, err
	}
	a, seen := &act{by: by, outcome: decisions[0].Outcome, dataset: first.Dataset}, map[int64]bool{}
	for _, d := range decisions {
		if d.Outcome != a.outcome || seen[d.Term] {
			return nil, fault.Invalid("One action has one outcome, and names each term once.")
		}
		seen[d.Term] = true
		if d, err = d.checked(first.Dataset, first.Content); err != nil {
			return nil, err
		}
		a.steps = append(a.steps, &step{Decision: d, feedback: Feedback{Revision: d.Revision, Note: d.Note, ShownAt: d.ShownAt, Bulk: len(decisions) > 1}})
	}
	if len(decisions) == 1 {
		for i, c := range first.Shown {
			a.steps[0].feedback.Shown = append(a.steps[0].feedback.Shown, Shown{c.Code, i + 1, c.Probability})
		}
	}
	return a, s.readLessons(ctx, a)
}

func (a *act) terms() []int64 {
	ids := make([]int64, len(a.steps))
	for i, st := range a.steps {
		ids[i] = st.Term
	}
	return ids
}

func termsByID(ctx context.Context, q *store.Queries, ids []int64) (map[int64]store.Term, error) {
	rows, err := q.TermsByID(ctx, ids)
	terms := make(map[int64]store.Term, len(rows))
	for _, row := range rows {
		terms[row.ID] = row
	}
	return terms, err
}

func (a *act) commit(ctx context.Context, tx *store.Tx) error {
	terms, err := termsByID(ctx, tx.Queries, a.terms())
	if err != nil {
		return err
	}
	if a.id, err = tx.AddAct(ctx, a.by.ID, string(a.outcome), a.dataset.ID); err != nil {
		return err
	}
	var refusal error
	var kept []*step
	for _, st := range a.steps {
		if err := a.judge(ctx, tx, st, terms[st.Term]); fault.From(err) != nil {
			refusal = err
		} else if err != nil {
			return err
		} else {
			kept = append(kept, st)
		}
	}
	if a.steps = kept; len(kept) == 0 {
		return refusal
	}
	if err := a.write(ctx, tx, string(a.outcome)); err != nil {
		return err
	}
	if a.outcome == Skip {
		return tx.AddSkips(ctx, a.by.ID, a.terms())
	}
	if err := a.keepNotes(ctx, tx); err != nil {
		return err
	}
	return a.teach(ctx, tx)
}

// judge works out a step against its term as it now stands.
func (a *act) judge(ctx context.Context, tx *store.Tx, st *step, t store.Term) (err error) {
	if t.DatasetID != a.dataset.ID {
		return fault.NotFound("There is no such term.")
	} else if a.outcome.changes() && t.Revision != st.Revision {
		return errStale(t)
	}
	st.before = StandingOf(t)
	if st.after, err = st.before.after(st.Decision, a.by, a.dataset); err != nil {
		return err
	}
	if a.outcome.changes() {
		st.after.Act = a.id
	}
	f := &st.feedback
	if f.Act, f.Prediction = a.id, t.PredictionID; f.Bulk && t.Suggestion != "" {
		f.Shown = []Shown{{t.Suggestion, 1, t.Confidence}}
	}
	if len(st.Codes) > 0 {
		f.Code = st.Codes[0]
		f.Rank = slices.IndexFunc(f.Shown, func(s Shown) bool { return s.Code == f.Code }) + 1
	}
	if a.outcome == Override {
		return a.judgeRecord(ctx, tx, st)
	}
	if a.outcome == Assign && st.Assignee != 0 {
		if ok, err := tx.IsReviewer(ctx, st.Assignee, a.dataset.StudyID); err != nil || ok {
			return err
		}
		return fault.Invalid("Terms can be assigned only to the study's coders and leads.")
	}
	return nil
}

func (a *act) judgeRecord(ctx context.Context, tx *store.Tx, st *step) error {
	delivery := *a.dataset.DeliveryID
	if term, err := tx.TermOfRecord(ctx, delivery, st.Record); err != nil && !store.Missing(err) {
		return err
	} else if term != st.Term {
		return fault.Invalid("Row %d is not one of this term's records.", st.Record)
	}
	old, err := tx.Override(ctx, delivery, st.Record)
	if err != nil && !store.Missing(err) {
		return err
	}
	st.before.Record = &RecordCoding{delivery, st.Record, old.Codes, old.DecidedBy, old.DecidedAt}
	st.after.Record = &RecordCoding{delivery, st.Record, st.Codes, a.by.Name, time.Now().UTC()}
	return nil
}

// write moves each step's term to its after, and logs it.
func (a *act) write(ctx context.Context, tx *store.Tx, kind string) error {
	log := store.LogTermsParams{
		StudyID: a.dataset.StudyID, Actor: a.by.Name, UserID: store.Optional(a.by.ID), Kind: kind,
		DatasetID: a.dataset.ID, Ids: a.terms(), ActID: a.id,
	}
	for _, st := range a.steps {
		log.Befores, log.Afters = append(log.Befores, store.JSON(st.before)), append(log.Afters, store.JSON(st.after))
		log.Details = append(log.Details, store.JSON(st.feedback))
		if err := st.after.Record.write(ctx, tx); err != nil {
			return err
		}
	}
	if a.outcome.changes() {
		if err := tx.SetStandings(ctx, log.Ids, log.Afters); err != nil {
			return err
		}
	}
	return tx.LogTerms(ctx, log)
}

func (r *RecordCoding) write(ctx context.Context, tx *store.Tx) error {
	switch {
	case r == nil:
		return nil
	case len(r.Codes) == 0:
		return tx.DropOverride(ctx, r.Delivery, r.Position)
	}
	return tx.SetOverride(ctx, store.SetOverrideParams{DeliveryID: r.Delivery, Position: r.Position, Codes: r.Codes, DecidedBy: r.DecidedBy, DecidedAt: r.DecidedAt})
}

func (a *act) keepNotes(ctx context.Context, tx *store.Tx) error {
	notes := store.AddCommentsParams{ActID: a.id, Kind: string(a.outcome), Author: a.by.Name}
	for _, st := range a.steps {
		if st.Note != "" {
			notes.TermIds, notes.Texts = append(notes.TermIds, st.Term), append(notes.Texts, st.Note)
		}
	}
	if notes.Texts == nil {
		return nil
	}
	return tx.AddComments(ctx, notes)
}
