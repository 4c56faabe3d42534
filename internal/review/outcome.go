package review

import (
	"slices"
	"time"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Outcome is what a person does with a term. It is also the kind of its event.
type Outcome string

// The outcomes.
const (
	Accept    Outcome = "accept" // several codes split the term
	Reject    Outcome = "reject"
	Query     Outcome = "query"
	Answer    Outcome = "answer" // the site's, which reopens the term
	Uncodable Outcome = "uncodable"
	Pass      Outcome = "pass" // to a lead
	Skip      Outcome = "skip"
	Comment   Outcome = "comment"
	Approve   Outcome = "approve"
	Reopen    Outcome = "reopen" // sends a decided term back to the queue
	Assign    Outcome = "assign"
	Override  Outcome = "override" // codes one record, or with no codes returns it to its term
)

// Why a term is kept from machines.
const (
	HeldReopened  = "reopened"
	HeldAnswered  = "answered"
	HeldPassed    = "passed"
	HeldWithdrawn = "withdrawn"
)

// Standing is all that a person can change about a term: an event's before and after.
type Standing struct {
	State      string     `json:"state"`
	Codes      []string   `json:"codes"`
	Rejected   []string   `json:"rejected,omitempty"`
	DecidedBy  string     `json:"decided_by,omitempty"`
	DecidedAt  *time.Time `json:"decided_at,omitempty"`
	ApprovedBy string     `json:"approved_by,omitempty"`
	Question   string     `json:"question,omitempty"`
	Held       string     `json:"held,omitempty"`
	Assignee   int64      `json:"assignee,omitempty"`
	Act        int64      `json:"act,omitempty"`
	// Record is set only by an override.
	Record *RecordCoding `json:"record,omitempty"`
}

// RecordCoding is one record's own codes. With none, it has its term's.
type RecordCoding struct {
	Delivery  int64     `json:"delivery"`
	Position  int32     `json:"position"`
	Codes     []string  `json:"codes"`
	DecidedBy string    `json:"decided_by,omitempty"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
}

// StandingOf returns where a term stands.
func StandingOf(t store.Term) Standing {
	return Standing{
		State: t.State, Codes: t.Codes, Rejected: t.Rejected, DecidedBy: t.DecidedBy, DecidedAt: t.DecidedAt,
		ApprovedBy: t.ApprovedBy, Question: t.Question, Held: t.Held, Assignee: t.AssigneeID, Act: t.ActID,
	}
}

// Decided reports whether a person has settled a term in this state.
func Decided(state string) bool {
	return state == study.Coded || state == study.Approved || state == study.Uncodable
}

func (s Standing) settle(state string, codes []string, by account.User) Standing {
	s.State, s.Codes, s.DecidedBy, s.DecidedAt = state, codes, by.Name, new(time.Now().UTC())
	s.ApprovedBy, s.Question, s.Held = "", "", ""
	return s
}

func (s Standing) open(state, held string) Standing {
	s.State, s.Codes, s.DecidedBy, s.DecidedAt = state, []string{}, "", nil
	s.ApprovedBy, s.Question, s.Held = "", "", held
	return s
}

// after is the state machine: where a decision leaves a term, or why it cannot be made.
func (s Standing) after(d Decision, by account.User, dataset study.Dataset) (Standing, error) {
	if s.State == study.Approved && !by.Is(account.Lead) && d.Outcome != Comment && d.Outcome != Skip {
		return s, fault.Forbidden("This term is approved, so only a lead can change it.")
	}
	switch d.Outcome {
	case Accept:
		return s.settle(study.Coded, d.Codes, by), nil
	case Uncodable:
		return s.settle(study.Uncodable, []string{}, by), nil
	case Reject:
		if Decided(s.State) || s.State == study.Queried {
			return s, fault.Conflict("This term is not waiting for a coder. Reopen it, or choose another code.")
		}
		if !slices.Contains(s.Rejected, d.Codes[0]) {
			s.Rejected = append(slices.Clone(s.Rejected), d.Codes[0])
		}
		return s.open(study.Deferred, s.Held), nil
	case Query:
		s = s.open(study.Queried, s.Held)
		s.Question = d.Note
	case Answer:
		if s.State != study.Queried {
			return s, fault.Conflict("This term has no open query.")
		}
		s.Rejected = nil // the answer may bring a rejected code back
		return s.open(study.Deferred, HeldAnswered), nil
	case Pass:
		s.Assignee = 0
		return s.open(study.Deferred, HeldPassed), nil
	case Reopen:
		s.Rejected = nil
		return s.open(study.Deferred, HeldReopened), nil
	case Approve:
		return s.approve(by, dataset)
	case Assign:
		if s.Assignee = d.Assignee; s.Held == HeldPassed {
			s.Held = HeldReopened
		}
	case Override:
		// The term is what gets approved, so a change to one of its records asks for approval again.
		if dataset.Approval && len(s.Codes) > 0 {
			return s.settle(study.Coded, s.Codes, by), nil
		} else if dataset.Approval && s.State == study.Uncodable {
			return s.settle(study.Uncodable, s.Codes, by), nil
		}
	case Skip, Comment:
	}
	return s, nil
}

func (s Standing) approve(by account.User, dataset study.Dataset) (Standing, error) {
	switch {
	case !by.Is(account.Lead) && (!dataset.Approval || !by.Is(account.Coder)):
		return s, by.Require(account.Lead)
	case s.State == study.Auto:
		s = s.settle(study.Coded, s.Codes, by)
	case !Decided(s.State) || s.ApprovedBy != "":
		return s, fault.Conflict("This term has no decision that waits for approval.")
	case dataset.Approval && s.DecidedBy == by.Name:
		return s, fault.Forbidden("This study needs a second person to approve your decision.")
	}
	if s.ApprovedBy = by.Name; s.State == study.Coded {
		s.State = study.Approved
	}
	return s, nil
}

// role is the least that an outcome needs.
func (o Outcome) role() account.Role {
	if o == Assign {
		return account.Lead
	}
	return account.Coder
}

// changes reports whether an outcome alters the term, and so must have seen it as it is.
func (o Outcome) changes() bool { return o != Skip && o != Comment }
