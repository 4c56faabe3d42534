package review

import (
	"context"
	"time"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Answer is what a coder said about one code for a term.
type Answer struct {
	Term     int64
	Revision int32 // of the term that they were shown
	Code     string
	ShownAt  time.Time
}

// Feedback is an accept or reject event's detail: what was on the screen.
type Feedback struct {
	Code       string    `json:"code"`
	Rank       int       `json:"rank"` // among those shown, from 1; 0 if found by search
	Prediction *int64    `json:"prediction"`
	Shown      []Shown   `json:"shown"`
	ShownAt    time.Time `json:"shown_at,omitzero"`
}

// Shown is a candidate as the coder saw it.
type Shown struct {
	Code        string  `json:"code"`
	Rank        int     `json:"rank"`
	Probability float64 `json:"probability"`
}

// standing is an event's before or after.
type standing struct {
	State string   `json:"state"`
	Codes []string `json:"codes"`
}

// Accept codes all of a term's records to a candidate, or to any other code.
func (s *Service) Accept(ctx context.Context, by account.User, a Answer) error {
	return s.answer(ctx, by, a, "accept", func(tx *store.Tx, code string) (standing, error) {
		return standing{study.Coded, []string{code}}, tx.AcceptCodes(ctx, a.Term, []string{code}, by.Name)
	})
}

// Reject rules a candidate out. The term waits in the queue with the next one first.
func (s *Service) Reject(ctx context.Context, by account.User, a Answer) error {
	return s.answer(ctx, by, a, "reject", func(tx *store.Tx, code string) (standing, error) {
		return standing{study.Deferred, []string{}}, tx.RejectCode(ctx, code, a.Term)
	})
}

func (s *Service) answer(ctx context.Context, by account.User, a Answer, kind string, apply func(*store.Tx, string) (standing, error)) error {
	item, err := s.Item(ctx, by, a.Term)
	if err != nil {
		return err
	}
	concept := item.Content.Find(a.Code)
	if concept == terminology.None || !item.Content.Concepts[concept].Codable {
		return fault.Invalid("%q is not a code that can be chosen in %s.", a.Code, item.Dataset.Dictionary.Title())
	}
	feedback := Feedback{Code: item.Content.Concepts[concept].Code, Prediction: item.PredictionID, ShownAt: a.ShownAt}
	for i, c := range item.Shown {
		feedback.Shown = append(feedback.Shown, Shown{c.Code, i + 1, c.Probability})
		if c.Code == feedback.Code {
			feedback.Rank = i + 1
		}
	}
	return s.Studies.Edit(ctx, by, account.Coder, item.DatasetID, func(tx *store.Tx, d study.Dataset) error {
		term, err := tx.Term(ctx, a.Term)
		if err != nil {
			return err
		}
		if term.Revision != a.Revision {
			return fault.Conflict("This term changed after it was shown to you, so your answer was not saved. Here it is as it stands.")
		}
		after, err := apply(tx, feedback.Code)
		if err != nil {
			return err
		}
		change := d.Change(kind)
		change.Term, change.Before, change.After, change.Detail = term.ID, standing{term.State, term.Codes}, after, feedback
		_, err = tx.Log(ctx, by.Actor, change)
		return err
	})
}
