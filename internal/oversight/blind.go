package oversight

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/policy"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
	"rubric/internal/uncertainty"
)

// The kinds of blind coding.
const (
	Audit  = "audit"  // of any term; the answer is a label
	Second = "second" // of a term that another person decided
)

// Task is a term to code blind. It holds nothing that Rubric or a colleague thought of it.
type Task struct {
	ID      int64
	Kind    string
	Term    terminology.Term
	Dataset study.Dataset
	Content *terminology.Dictionary
}

// sampled reports whether a dataset's terms go to coders blind.
func sampled(d study.Dataset) bool { return d.Study.LockedAt == nil && !d.Notes() }

// NextTask keeps a term of one study, or of any for 0, for a coder. It returns
// a Task with no ID if there is none.
func (s *Service) NextTask(ctx context.Context, by account.User, studyID int64) (Task, error) {
	all, err := s.visible(ctx, by, account.Coder, studyID)
	if err != nil {
		return Task{}, err
	}
	for {
		next, err := s.DB.NextBlind(ctx, by.Name, by.ID, all.where(sampled).ids())
		if store.Missing(err) {
			return Task{}, nil
		} else if err != nil {
			return Task{}, err
		}
		if taken, err := s.DB.TakeTask(ctx, next.ID, next.Kind, store.Optional(by.ID)); err != nil {
			return Task{}, err
		} else if taken > 0 {
			return s.Task(ctx, by, next.ID, next.Kind)
		}
	}
}

// Task returns a term as a blind coder sees it.
func (s *Service) Task(ctx context.Context, by account.User, term int64, kind string) (Task, error) {
	if kind != Audit && kind != Second {
		return Task{}, fault.NotFound("There is no such task.")
	}
	item, err := s.Review.Item(ctx, by, term)
	return Task{term, kind, study.TermOf(item.Term), item.Dataset, item.Content}, err
}

// coding names a list of codes at the dataset's level, so that two can be compared.
func coding(d study.Dataset, content *terminology.Dictionary, codes []string) string {
	parts := slices.Clone(codes)
	for i, code := range codes {
		if id := content.Find(code); id != terminology.None {
			parts[i] = content.Concepts[content.At(id, int(d.Level))].Code
		}
	}
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), "|")
}

// Answer records a blind coding: one code, several for a split, or none for not codable.
//
// It settles a term that waits in the queue, and replaces a machine's code that
// it contradicts. A person's decision stands until a lead rules. None of this
// passes through review.Decide, so that a label never teaches.
func (s *Service) Answer(ctx context.Context, by account.User, term int64, kind string, codes []string) error {
	task, err := s.Task(ctx, by, term, kind)
	if err != nil {
		return err
	}
	if codes, err = review.Codable(task.Dataset.Dictionary.Title(), task.Content, codes); err != nil {
		return err
	}
	return s.Studies.Edit(ctx, by, account.Coder, task.Dataset.ID, func(tx *store.Tx, d study.Dataset) error {
		t, err := tx.Term(ctx, term)
		if err != nil {
			return err
		}
		if open, err := tx.AwaitsBlindAnswer(ctx, kind, term); err != nil {
			return err
		} else if !open || !sampled(d) || d.DictionaryID != task.Dataset.DictionaryID {
			return fault.Conflict("This term no longer needs a blind answer, so yours was not saved.")
		} else if kind == Second && t.DecidedBy == by.Name {
			return fault.Forbidden("You decided this term, so someone else must code it a second time.")
		}
		answer := store.AddBlindAnswerParams{
			TermID: term, Kind: kind, DatasetID: d.ID, Codes: codes, Coder: by.Name, FirstState: t.State, FirstCodes: t.Codes, FirstBy: t.DecidedBy,
			Agreed: t.State != study.Auto && !review.Decided(t.State) || coding(d, task.Content, codes) == coding(d, task.Content, t.Codes),
		}
		if t.State == study.Auto && t.SynonymID == nil {
			answer.CalibrationID = d.CalibrationID
		}
		return record(ctx, tx, by, d, t, answer)
	})
}

func record(ctx context.Context, tx *store.Tx, by account.User, d study.Dataset, t store.Term, a store.AddBlindAnswerParams) error {
	if err := tx.AddBlindAnswer(ctx, a); err != nil {
		return err
	}
	if err := tx.FinishTask(ctx, t.ID, a.Kind); err != nil {
		return err
	}
	kind, detail := "second-coding", map[string]any{"answer": a.Codes, "agreed": a.Agreed}
	if a.Kind == Second {
		return logAnswer(ctx, tx, by, d, t, kind, detail, nil)
	}
	var settled []string
	// A term that someone set aside, or that carries a doubt, needs a coder who can see why.
	if t.State == study.Auto && !a.Agreed || t.State == study.Deferred && t.Held == "" && t.Doubt == "" {
		settled = a.Codes
	}
	if err := logAnswer(ctx, tx, by, d, t, "audit", detail, settled); err != nil {
		return err
	}
	if err := policy.KeepAudit(ctx, tx, d, t, a.Codes); err != nil || a.CalibrationID == nil || a.Agreed {
		return err
	}
	return checkGuarantee(ctx, tx, d)
}

// logAnswer logs an event on a term and, unless settled is nil, gives the term those codes.
func logAnswer(ctx context.Context, tx *store.Tx, by account.User, d study.Dataset, t store.Term, kind string, detail any, settled []string) error {
	change := d.Change(kind)
	change.Term, change.Detail = t.ID, detail
	if settled != nil {
		after := review.Standing{State: study.Coded, Codes: settled, DecidedBy: by.Name, DecidedAt: new(time.Now().UTC())}
		if len(settled) == 0 {
			after.State = study.Uncodable
		}
		change.Before, change.After = review.StandingOf(t), after
		standing, err := json.Marshal(after)
		if err != nil {
			return err
		}
		if err := tx.SetStandings(ctx, []int64{t.ID}, [][]byte{standing}); err != nil {
			return err
		}
	}
	_, err := tx.Log(ctx, by.Actor, change)
	return err
}

// checkGuarantee withdraws the dataset's guarantee if its audits, or those of all datasets under it, contradict it.
func checkGuarantee(ctx context.Context, tx *store.Tx, d study.Dataset) error {
	p, err := study.PolicyOf(ctx, tx.Queries, d)
	if err != nil || !p.Guaranteed() {
		return err
	}
	c := p.Calibration
	audits, err := tx.GuaranteeAudits(ctx, d.ID, c.ID)
	if err != nil {
		return err
	}
	promise, wrong, audited := uncertainty.Promise{MaxError: c.MaxError, Confidence: c.Confidence}, audits.WrongHere, audits.AuditedHere
	if !promise.Contradicts(int(wrong), int(audited)) {
		if wrong, audited = audits.Wrong, audits.Audited; !promise.Contradicts(int(wrong), int(audited)) {
			return nil
		}
	}
	why := fmt.Sprintf("Blind audits disagreed with %d of %d auto-accepted terms, against a promise of at most %s wrong.", wrong, audited, policy.Percent(c.MaxError))
	if withdrawn, err := tx.WithdrawCalibration(ctx, c.ID, why); err != nil || withdrawn == 0 {
		return err
	}
	change := d.Change("withdraw-guarantee")
	change.Detail = map[string]any{"calibration": c.ID, "reason": why}
	_, err = tx.Log(ctx, store.Actor{Name: store.Machine}, change)
	return err
}

// Dispute is a blind answer that differs from the term's first coding.
type Dispute struct {
	store.BlindAnswer
	Term    store.Term
	Dataset study.Dataset
	Content *terminology.Dictionary
}

// Disputes lists the disagreements that wait for a lead, in one study or in all for 0.
func (s *Service) Disputes(ctx context.Context, by account.User, studyID int64) ([]Dispute, error) {
	all, err := s.visible(ctx, by, account.Lead, studyID)
	if err != nil {
		return nil, err
	}
	rows, err := s.DB.Disputes(ctx, all.ids())
	if err != nil {
		return nil, err
	}
	disputes, byID := make([]Dispute, len(rows)), all.byID()
	for i, row := range rows {
		disputes[i] = Dispute{BlindAnswer: row.BlindAnswer, Term: row.Term, Dataset: byID[row.Term.DatasetID]}
		if disputes[i].Content, err = s.Catalog.Content(ctx, disputes[i].Dataset.DictionaryID); err != nil {
			return nil, err
		}
	}
	return disputes, nil
}

// Ruling is a lead's answer to a dispute.
type Ruling struct {
	Term     int64
	Kind     string
	Revision int32
	Codes    []string // none for not codable
	Reason   string
}

// Adjudicate gives a disputed term its codes. An audit's label follows the ruling.
func (s *Service) Adjudicate(ctx context.Context, by account.User, r Ruling) error {
	task, err := s.Task(ctx, by, r.Term, r.Kind)
	if err != nil {
		return err
	}
	if r.Codes, err = review.Codable(task.Dataset.Dictionary.Title(), task.Content, r.Codes); err != nil {
		return err
	}
	if r.Reason, err = policy.Reason(r.Reason); err != nil {
		return err
	}
	return s.Studies.Edit(ctx, by, account.Lead, task.Dataset.ID, func(tx *store.Tx, d study.Dataset) error {
		t, err := tx.Term(ctx, r.Term)
		if err != nil {
			return err
		}
		a, err := tx.BlindAnswer(ctx, r.Term, r.Kind)
		if err != nil {
			return store.Found(err, "disagreement")
		}
		upheld := coding(d, task.Content, r.Codes) == coding(d, task.Content, a.FirstCodes)
		if ruled, err := tx.RuleOnBlindAnswer(ctx, store.RuleOnBlindAnswerParams{TermID: r.Term, Kind: r.Kind, RuledBy: by.Name, FirstUpheld: upheld}); err != nil {
			return err
		} else if ruled == 0 || t.Revision != r.Revision {
			return fault.Conflict("This term changed after it was shown to you, so your ruling was not saved.")
		}
		settled := r.Codes
		if review.Decided(t.State) && slices.Equal(t.Codes, r.Codes) {
			settled = nil // the decision keeps its author and its approval
		}
		if err := logAnswer(ctx, tx, by, d, t, "adjudicate", map[string]any{"answer": r.Codes, "reason": r.Reason}, settled); err != nil || r.Kind != Audit {
			return err
		}
		return policy.KeepAudit(ctx, tx, d, t, r.Codes)
	})
}
