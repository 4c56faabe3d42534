package review

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"rubric/internal/account"
	"rubric/internal/fault"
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
