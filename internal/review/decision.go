package review

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Limits on one submit, all far above real use.
const (
	MaxTerms = 10_000
	MaxNote  = 20_000 // characters
	MaxCodes = 20
)

// Decision is what a person said about one term.
type Decision struct {
	Term     int64
	Revision int32 // of the term that they were shown
	Outcome  Outcome
	Codes    []string // to accept, reject or override with
	Note     string   // the reason, question, answer or comment
	Record   int32    // for Override: the record's position in the current delivery
	Assignee int64    // for Assign: a user, or 0 for anyone
	Synonym  Reach    // for Accept: also propose it as a synonym
	ShownAt  time.Time
}

// Reach says which studies a synonym is for.
type Reach string

// The reaches. The zero one makes no synonym.
const (
	ForStudy Reach = "study"
	ForAll   Reach = "all"
)

// Receipt says what a submit did.
type Receipt struct {
	Act   int64 // to undo it by
	Terms int
	Left  int // terms that were left alone, because they had changed or the outcome did not apply
}

// Feedback is a decision's event detail: what was said, and what was on the screen.
type Feedback struct {
	Act        int64     `json:"act"`
	Revision   int32     `json:"revision"` // of the term as it was shown
	Code       string    `json:"code,omitempty"`
	Rank       int       `json:"rank"` // among those shown, from 1; 0 if found some other way
	Note       string    `json:"note,omitempty"`
	Bulk       bool      `json:"bulk,omitempty"`
	Prediction *int64    `json:"prediction,omitempty"`
	Shown      []Shown   `json:"shown,omitempty"`
	ShownAt    time.Time `json:"shown_at,omitzero"`
}

// Shown is a candidate as the coder saw it.
type Shown struct {
	Code        string  `json:"code"`
	Rank        int     `json:"rank"`
	Probability float64 `json:"probability"`
}

// Decide is the one way in which a person changes terms. The decisions share
// an outcome and a dataset, commit together, and are undone together.
//
// A term that changed after it was shown is never overwritten. It is left out,
// and if that leaves nothing the reason is returned as a fault.
func (s *Service) Decide(ctx context.Context, by account.User, decisions ...Decision) (Receipt, error) {
	a, err := s.prepare(ctx, by, decisions)
	if err != nil {
		return Receipt{}, err
	}
	err = s.Studies.Edit(ctx, by, a.outcome.role(), a.dataset.ID, func(tx *store.Tx, d study.Dataset) error {
		if d.DictionaryID != a.dataset.DictionaryID {
			return errStale(store.Term{})
		}
		if err := d.RequireTerms(); err != nil {
			return err
		}
		a.dataset = d
		return a.commit(ctx, tx)
	})
	if err != nil {
		return Receipt{}, err
	}
	if a.outcome == Reject {
		s.rerank(ctx, a.dataset, a.terms())
	}
	return Receipt{a.id, len(a.steps), len(decisions) - len(a.steps)}, nil
}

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

// checked returns the decision with its codes as the dictionary spells them.
func (d Decision) checked(dataset study.Dataset, content *terminology.Dictionary) (Decision, error) {
	if d.Note = strings.TrimSpace(d.Note); utf8.RuneCountInString(d.Note) > MaxNote {
		return d, fault.Invalid("A note has at most %d characters.", MaxNote)
	}
	if d.Synonym != "" && (d.Outcome != Accept || d.Synonym != ForStudy && d.Synonym != ForAll) {
		return d, fault.Invalid("A synonym comes from an accepted code, and is for the study or for all.")
	}
	switch d.Outcome {
	case Query, Answer, Comment:
		if d.Note == "" {
			return d, fault.Invalid("Write the %s first.", d.Outcome)
		}
	case Accept, Reject, Override:
		var err error
		if d.Codes, err = Codable(dataset.Dictionary.Title(), content, d.Codes); err != nil {
			return d, err
		} else if len(d.Codes) == 0 && d.Outcome != Override || len(d.Codes) > 1 && d.Outcome == Reject {
			return d, fault.Invalid("Choose a code to %s.", d.Outcome)
		}
		return d, nil
	case Uncodable, Pass, Skip, Approve, Reopen, Assign:
	default:
		return d, fault.Invalid("%q is not something that can be done with a term.", d.Outcome)
	}
	d.Codes = nil
	return d, nil
}

// Codable spells codes as the dictionary does, each once.
func Codable(title string, content *terminology.Dictionary, codes []string) ([]string, error) {
	if len(codes) > MaxCodes {
		return nil, fault.Invalid("A term can be split into at most %d codes.", MaxCodes)
	}
	spelt := []string{}
	for _, code := range codes {
		id := content.Find(code)
		if id == terminology.None || !content.Concepts[id].Codable {
			return nil, fault.Invalid("%.40q is not a code that can be chosen in %s.", code, title)
		}
		if !slices.Contains(spelt, content.Concepts[id].Code) {
			spelt = append(spelt, content.Concepts[id].Code)
		}
	}
	return spelt, nil
}

func errStale(t store.Term) error {
	if t.DecidedBy != "" {
		return fault.Conflict("%s decided this term after it was shown to you, so your answer was not saved. Here it is as it stands.", t.DecidedBy)
	}
	return fault.Conflict("This term changed after it was shown to you, so your answer was not saved. Here it is as it stands.")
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
		log.Befores, log.Afters = append(log.Befores, encode(st.before)), append(log.Afters, encode(st.after))
		log.Details = append(log.Details, encode(st.feedback))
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

// encode writes one of this package's own types, none of which can fail.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
