package study

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/internal/llm"
	"rubric/internal/llm/ledger"
	"rubric/internal/store"
)

// Method is how a study is coded: locally, or with the language model that a lead agreed to.
type Method struct{ store.StudyMethod }

func methodOf(ctx context.Context, q *store.Queries, study int64) (Method, error) {
	row, err := q.StudyMethod(ctx, study)
	if store.Missing(err) {
		return Method{store.StudyMethod{StudyID: study, Method: align.Local}}, nil
	}
	return Method{row}, err
}

// Method returns how a study is coded.
func (s *Service) Method(ctx context.Context, study store.Study) (Method, error) {
	return methodOf(ctx, s.DB.Queries, study.ID)
}

// languageModel is the method as a snapshot names it: "" for local.
func (m Method) languageModel() string {
	if m.Method == align.Local {
		return ""
	}
	return fmt.Sprintf("%s with %s, prompts %s", m.Method, m.Model, align.PromptVersion())
}

// CheckMethod says why this process may not code a study by its method, if it may not.
func (s *Service) CheckMethod(m Method) error {
	if m.Method == align.Local {
		return nil
	}
	if err := s.Models.Check(); err != nil {
		return err
	}
	if m.Model != s.Models.String() {
		return fault.Conflict("This study may be sent to %s, but Rubric is now set up for %s. A lead must choose the study's method again.", m.Model, s.Models)
	}
	return nil
}

// CheckRun says why this process cannot finish a dataset's run, if it cannot.
// Where no other process can either, the run's terms wait for ever.
func (s *Service) CheckRun(ctx context.Context, d Dataset) error {
	m, err := s.Method(ctx, d.Study)
	if err != nil {
		return err
	}
	return s.CheckMethod(m)
}

// Disclosure says what a language model's methods send, and where.
func Disclosure(c llm.Config) string {
	text := "Sent to " + c.Server() + " (" + c.Model + "): a term's verbatim; its route, indication, form and dose where they " +
		"bear on the code; and its candidates from the dictionary. Subject ids and other columns are never sent. " +
		"Of a clinical note, each lead term is sent with the 300 characters on either side of it, whatever they hold; notes are not in the estimate."
	if c.EmbeddingModel != "" {
		text += " The dictionary's names are also sent, once, to " + c.EmbeddingModel + ", at a cost that is not in the estimate."
	}
	return text
}

// Choice is a method that has been checked, and can be given to a study.
type Choice struct {
	method, model string
	// Cap is the most that the study may spend in all, in US dollars. With nil
	// it keeps the cap that it has, and with +Inf it has none.
	Cap *float64
}

// Choose checks a method. For one that uses the language model, it tests a
// server that has never been tested, with no clinical text.
func (s *Service) Choose(ctx context.Context, by account.User, method string, limit *float64) (*Choice, error) {
	if err := by.Require(account.Lead); err != nil {
		return nil, err
	}
	if !slices.Contains(align.Methods, method) {
		return nil, fault.Invalid("%q is not a method. The methods are %s.", method, strings.Join(align.Methods, ", "))
	}
	if limit != nil && !(*limit >= 0) {
		return nil, fault.Invalid("The spending cap is an amount in US dollars, such as 5 or 0.50.")
	}
	if method == align.Local {
		return &Choice{method: method, Cap: limit}, nil
	}
	if _, err := s.Models.Open(ctx, ledger.Payer{}); err != nil {
		return nil, err
	}
	return &Choice{method, s.Models.String(), limit}, nil
}

// SetMethod changes a study's method or its cap. A new method codes again
// whatever no person has decided; otherwise, paused runs resume.
func (s *Service) SetMethod(ctx context.Context, by account.User, study int64, choice *Choice) error {
	all, err := s.Datasets(ctx, by, study)
	if err != nil {
		return err
	}
	if study == 0 || len(all) == 0 {
		return fault.NotFound("There is no such study.")
	}
	return s.Edit(ctx, by, account.Lead, all[0].ID, func(tx *store.Tx, _ Dataset) error { return choice.apply(ctx, tx, by, study) })
}

// apply does nothing for a nil choice. The caller holds the study.
func (c *Choice) apply(ctx context.Context, tx *store.Tx, by account.User, study int64) error {
	if c == nil {
		return nil
	}
	before, err := methodOf(ctx, tx.Queries, study)
	if err != nil {
		return err
	}
	after := before
	after.Method, after.Model = c.method, c.model
	if c.Cap != nil {
		if after.Cap = c.Cap; math.IsInf(*c.Cap, 1) {
			after.Cap = nil
		}
	}
	if !reflect.DeepEqual(before, after) {
		if err := tx.SetStudyMethod(ctx, store.SetStudyMethodParams{StudyID: study, Method: after.Method, Model: after.Model, Cap: after.Cap}); err != nil {
			return err
		}
		if _, err := tx.Log(ctx, by.Actor, store.Change{Kind: "set-method", Study: study, Before: before.logged(), After: after.logged()}); err != nil {
			return err
		}
	}
	all, err := datasets(ctx, tx.Queries, anyone, study, 0)
	if err != nil {
		return err
	}
	for _, d := range all {
		run, err := tx.LatestRun(ctx, d.ID)
		if store.Missing(err) {
			continue // its first delivery is about to start one
		}
		if err == nil && before.languageModel() != after.languageModel() {
			err = replaceRun(ctx, tx, by, d, run)
		} else if err == nil && run.State == RunPaused {
			err = startRun(ctx, tx, by, d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m Method) logged() map[string]any {
	return map[string]any{"method": m.Method, "model": m.Model, "cap": m.Cap}
}

// Estimate is what a method would send of a study as it stands, and the cost
// if every term had the most candidates and every reply ran to its cap.
type Estimate struct {
	Terms int64
	Cost  float64
}

// Estimates returns an estimate for each method. Cascade may send a term that has yet to be coded, so those count.
func (s *Service) Estimates(ctx context.Context, by account.User, study store.Study) (map[string]Estimate, error) {
	all, err := s.Datasets(ctx, by, study.ID)
	if err != nil {
		return nil, err
	}
	tallies, err := s.Tallies(ctx, slices.DeleteFunc(all, Dataset.Notes)...)
	var open, auto int64
	for _, tally := range tallies {
		open, auto = open+tally.Of(Pending, Failed, Deferred).Terms, auto+tally[Auto].Terms
	}
	each := s.Models.Price(align.TermTokensIn, align.TermTokensOut).Cost
	return map[string]Estimate{
		align.Cascade: {open, float64(open) * each},
		align.Full:    {open + auto, float64(open+auto) * each},
	}, err
}

// Spending lists what a study's runs have paid, the latest first.
func (s *Service) Spending(ctx context.Context, study store.Study) ([]store.RunUsagesRow, error) {
	return s.DB.RunUsages(ctx, study.ID)
}
