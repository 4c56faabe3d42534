// Package policy lets a lead choose what Rubric may accept by itself: it keeps
// labels, tries engines on them, says what a setting would buy, and applies it.
package policy

import (
	"context"
	"unicode/utf8"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/words"
)

// Service is the policy use cases. All that change something are for leads.
type Service struct {
	DB      *store.DB
	Catalog *catalog.Catalog
	Studies *study.Service
}

// Scope is what a policy is for: a dataset, or a dictionary version's new datasets.
type Scope struct {
	Dictionary catalog.Version
	Dataset    *study.Dataset // nil for the dictionary's default
	Current    study.Policy
	Sampling   study.Sampling
	// Engine is the snapshot that codes there now. Its ID is 0 if there is none yet.
	Engine store.Snapshot
}

// OfDataset returns a dataset's scope.
func (s *Service) OfDataset(ctx context.Context, by account.User, id int64) (Scope, error) {
	if err := by.Require(account.Lead); err != nil {
		return Scope{}, err
	}
	d, err := s.Studies.Dataset(ctx, by, id)
	if err == nil {
		err = d.RequireTerms()
	}
	if err != nil {
		return Scope{}, err
	}
	if err := d.RequireTerms(); err != nil {
		return Scope{}, err
	}
	scope := Scope{Dictionary: d.Dictionary, Dataset: &d, Sampling: study.Sampling{Audit: d.AuditShare, Second: d.SecondShare}}
	if scope.Current, err = study.PolicyOf(ctx, s.DB.Queries, d); err != nil {
		return scope, err
	}
	snapshot, err := engineOf(ctx, s.DB.Queries, d)
	if err == nil && snapshot != nil {
		scope.Engine, err = s.DB.Snapshot(ctx, *snapshot)
	}
	return scope, err
}

// engineOf returns a dataset's pinned snapshot, or else that of its latest run, if any.
func engineOf(ctx context.Context, q *store.Queries, d study.Dataset) (*int64, error) {
	if d.SnapshotID != nil {
		return d.SnapshotID, nil
	}
	run, err := q.LatestRun(ctx, d.ID)
	if store.Missing(err) {
		err = nil
	}
	return run.SnapshotID, err
}

// OfDictionary returns the scope of a dictionary version's default.
func (s *Service) OfDictionary(ctx context.Context, by account.User, id int64) (scope Scope, err error) {
	if err := by.Require(account.Lead); err != nil {
		return scope, err
	}
	if scope.Dictionary, err = s.Catalog.Version(ctx, id); err != nil {
		return scope, err
	}
	scope.Current, scope.Sampling, err = study.DefaultPolicy(ctx, s.DB.Queries, scope.Dictionary)
	if snapshot := scope.Current.Snapshot(); err == nil && snapshot != nil {
		scope.Engine, err = s.DB.Snapshot(ctx, *snapshot)
	}
	return scope, err
}

// Level is the level that the scope's error rates refer to.
func (s Scope) Level() int {
	if s.Dataset != nil {
		return int(s.Dataset.Level)
	}
	return s.Dictionary.System.CodingLevel
}

func (s Scope) datasetID() int64 {
	if s.Dataset != nil {
		return s.Dataset.ID
	}
	return 0
}

func (s Scope) change(kind string) store.Change {
	if s.Dataset != nil {
		return s.Dataset.Change(kind)
	}
	return store.Change{Kind: kind}
}

// edit runs one change, with the scope's dataset, if it has one, held and read afresh.
func (s *Service) edit(ctx context.Context, by account.User, scope Scope, do func(*store.Tx, Scope) error) error {
	if scope.Dataset != nil {
		return s.Studies.Edit(ctx, by, account.Lead, scope.Dataset.ID, func(tx *store.Tx, d study.Dataset) error {
			if d.DictionaryID != scope.Dictionary.ID || int(d.Level) != scope.Level() {
				return fault.Conflict("%s has just changed its dictionary or level. Look at the page again.", d.Title())
			}
			scope.Dataset, scope.Sampling = &d, study.Sampling{Audit: d.AuditShare, Second: d.SecondShare}
			return do(tx, scope)
		})
	}
	if err := by.Require(account.Lead); err != nil {
		return err
	}
	return s.DB.InTx(ctx, func(tx *store.Tx) (err error) {
		if err := tx.HoldStudy(ctx, 0); err != nil {
			return err
		}
		if scope.Current, scope.Sampling, err = study.DefaultPolicy(ctx, tx.Queries, scope.Dictionary); err != nil {
			return err
		}
		return do(tx, scope)
	})
}

const maxReason = 2000

// Reason tidies the reason for a change, which the audit trail must have.
func Reason(text string) (string, error) {
	if text = words.Squeeze(text); text == "" || utf8.RuneCountInString(text) > maxReason {
		return "", fault.Invalid("Give a reason, of at most %d characters. It goes in the audit trail.", maxReason)
	}
	return text, nil
}

// Applied is what Apply did.
type Applied struct {
	Proposal
	Moved int64 // terms that joined or left the queue
}

// Apply makes a choice the scope's policy, as Propose would describe it now.
func (s *Service) Apply(ctx context.Context, by account.User, scope Scope, choice Choice, reason string) (a Applied, err error) {
	if reason, err = Reason(reason); err != nil {
		return a, err
	}
	if a.Proposal, err = s.Propose(ctx, scope, choice); err != nil {
		return a, err
	} else if a.Obstacle != "" {
		return a, fault.Conflict("%s", a.Obstacle)
	}
	err = s.edit(ctx, by, scope, func(tx *store.Tx, scope Scope) (err error) {
		if c := a.Next.Calibration; c != nil {
			*c, err = tx.KeepCalibration(ctx, store.KeepCalibrationParams{
				LabelSetID: c.LabelSetID, SnapshotID: c.SnapshotID, Labels: c.Labels, MaxError: c.MaxError,
				Confidence: c.Confidence, Coverage: c.Coverage, SetFloor: c.SetFloor, CreatedBy: by.Name,
			})
			if err != nil {
				return err
			}
		}
		detail := map[string]any{"reason": reason, "choice": a.Choice, "dictionary": scope.Dictionary.Ref()}
		if scope.Dataset != nil {
			a.Moved, err = study.SetPolicy(ctx, tx, by, *scope.Dataset, a.Next, detail)
			return err
		}
		if err := setDefault(ctx, tx, scope, a.Next, scope.Sampling); err != nil {
			return err
		}
		_, err = tx.Log(ctx, by.Actor, store.Change{Kind: "set-default-threshold", Before: scope.Current, After: a.Next, Detail: detail})
		return err
	})
	return a, err
}

func setDefault(ctx context.Context, tx *store.Tx, scope Scope, p study.Policy, sampling study.Sampling) error {
	return tx.SetDefaultPolicy(ctx, store.SetDefaultPolicyParams{
		DictionaryID: scope.Dictionary.ID, Threshold: p.Threshold, CalibrationID: p.CalibrationID(), SingleOnly: p.SingleOnly,
		AuditShare: sampling.Audit, SecondShare: sampling.Second,
	})
}

// SetSampling changes the shares of terms that go to coders blind.
func (s *Service) SetSampling(ctx context.Context, by account.User, scope Scope, sampling study.Sampling, reason string) (err error) {
	if !within(sampling.Audit, 0, 1) || !within(sampling.Second, 0, 1) {
		return fault.Invalid("A share runs from 0 to 100%%.")
	}
	if reason, err = Reason(reason); err != nil {
		return err
	}
	return s.edit(ctx, by, scope, func(tx *store.Tx, scope Scope) (err error) {
		if scope.Dataset != nil {
			err = tx.SetSampling(ctx, scope.Dataset.ID, sampling.Audit, sampling.Second)
		} else {
			err = setDefault(ctx, tx, scope, scope.Current, sampling)
		}
		if err != nil {
			return err
		}
		change := scope.change("set-sampling")
		change.Before, change.After, change.Detail = scope.Sampling, sampling, map[string]any{"reason": reason, "dictionary": scope.Dictionary.Ref()}
		_, err = tx.Log(ctx, by.Actor, change)
		return err
	})
}

// Withdrawn lists the datasets whose lead has yet to replace a withdrawn guarantee.
func (s *Service) Withdrawn(ctx context.Context, by account.User) ([]store.WithdrawnGuaranteesRow, error) {
	if !by.Is(account.Lead) {
		return nil, nil
	}
	return s.DB.WithdrawnGuarantees(ctx, by.ID)
}
