package api

import (
	"time"

	"rubric/internal/align"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Wording is a verbatim with its context.
type Wording struct {
	Verbatim   string `json:"verbatim" minLength:"1"`
	Route      string `json:"route,omitempty"`
	Indication string `json:"indication,omitempty"`
	Form       string `json:"form,omitempty"`
	Dose       string `json:"dose,omitempty"`
}

// Term is a distinct verbatim and context of a dataset.
type Term struct {
	ID      int64 `json:"id"`
	Dataset int64 `json:"dataset"`
	Wording
	Records    int32      `json:"records"`
	State      string     `json:"state" enum:"pending,auto,deferred,coded,approved,queried,uncodable,failed"`
	Revision   int32      `json:"revision" doc:"Send it back with a decision."`
	Codes      []Concept  `json:"codes" nullable:"false" doc:"The accepted coding; several for a split."`
	Suggestion string     `json:"suggestion,omitempty" doc:"The machine's best code. Left out once a person has decided."`
	Confidence *float64   `json:"confidence,omitempty" doc:"The probability of the suggestion."`
	Entropy    *float64   `json:"entropy,omitempty" doc:"In bits."`
	DecidedBy  string     `json:"decided_by,omitempty"`
	DecidedAt  *time.Time `json:"decided_at,omitempty"`
}

func termOf(t store.Term, content *terminology.Dictionary) Term {
	out := Term{
		ID: t.ID, Dataset: t.DatasetID, Wording: Wording{t.Verbatim, t.Route, t.Indication, t.Form, t.Dose}, Records: t.Records,
		State: t.State, Revision: t.Revision, Codes: []Concept{}, DecidedBy: t.DecidedBy, DecidedAt: t.DecidedAt,
	}
	for _, code := range t.Codes {
		out.Codes = append(out.Codes, conceptOf(content, code))
	}
	if t.Suggestion != "" && (t.State == study.Auto || t.State == study.Deferred) {
		out.Suggestion, out.Confidence, out.Entropy = t.Suggestion, &t.Confidence, &t.Entropy
	}
	return out
}

// Candidate is a code that a term might have.
type Candidate struct {
	Concept
	Probability float64 `json:"probability"`
}

func candidatesOf(content *terminology.Dictionary, shown []align.Candidate) []Candidate {
	out := make([]Candidate, len(shown))
	for i, c := range shown {
		out[i] = Candidate{conceptOf(content, c.Code), c.Probability}
	}
	return out
}

// Item is a term as a coder sees it.
type Item struct {
	Term
	Candidates []Candidate `json:"candidates" nullable:"false"`
	Reasons    []string    `json:"reasons,omitempty" doc:"Why it waits for a coder."`
}

func listTerms(c call, in *struct {
	InDataset
	Paging
	State string `query:"state" enum:"pending,auto,deferred,coded,approved,queried,uncodable,failed"`
}) (*reply[Page[Term]], error) {
	d, err := c.Studies.Dataset(c.ctx, c.user, in.Dataset)
	if err != nil {
		return nil, err
	}
	content, err := c.Catalog.Content(c.ctx, d.DictionaryID)
	if err != nil {
		return nil, err
	}
	terms, err := c.DB.TermsAfter(c.ctx, store.TermsAfterParams{DatasetID: d.ID, State: in.State, After: in.After, Most: in.Limit + 1})
	return pageOf(in.Paging, terms, func(t store.Term) (int64, Term) { return t.ID, termOf(t, content) }), err
}

// OfTerm names a term in the path.
type OfTerm struct {
	Term int64 `path:"term"`
}

func getTerm(c call, in *OfTerm) (*reply[Item], error) {
	item, err := c.Review.Item(c.ctx, c.user, in.Term)
	if err != nil {
		return nil, err
	}
	out := Item{Term: termOf(item.Term, item.Content), Candidates: candidatesOf(item.Content, item.Shown)}
	if item.State == study.Deferred {
		out.Reasons = item.Reasons()
	}
	return &reply[Item]{out}, nil
}

// Decision is what a person says about a term.
type Decision struct {
	Revision int32    `json:"revision" doc:"Of the term as you saw it. If it has changed since, the answer is 409."`
	Outcome  string   `json:"outcome" enum:"accept,reject,query,answer,uncodable,pass,approve,reopen"`
	Codes    []string `json:"codes,omitempty" doc:"To accept (several split the term) or to reject."`
	Note     text     `json:"note,omitempty" doc:"The reason, or a query's question or answer."`
}

func decide(c call, in *struct {
	OfTerm
	Body Decision
}) (*reply[Item], error) {
	d := in.Body
	err := c.Review.DecideOnce(c.ctx, c.user, review.Decision{
		Term: in.Term, Revision: d.Revision, Outcome: review.Outcome(d.Outcome), Codes: d.Codes, Note: string(d.Note),
	})
	if err != nil {
		return nil, err
	}
	return getTerm(c, &in.OfTerm)
}
