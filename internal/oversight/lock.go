package oversight

import (
	"context"
	"fmt"
	"strings"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/policy"
	"rubric/internal/store"
	"rubric/internal/study"
)

// LockMeaning is what a lead signs to.
const LockMeaning = "I confirm that the coding of this study is complete, and I lock it."

// LockCheck is what stands between a study and its lock.
type LockCheck struct {
	Study      store.Study
	Open       []string // each a sentence; the study can be locked only if there are none
	Blind      int64    // sampled terms that were never coded blind, which the signature records
	Signatures []Entry  // the latest first
}

// CheckLock says whether a study can be locked.
func (s *Service) CheckLock(ctx context.Context, by account.User, id int64) (check LockCheck, err error) {
	if err := by.Require(account.Lead); err != nil {
		return check, err
	}
	if check, err = s.checkLock(ctx, s.DB.Queries, by, id); err != nil {
		return check, err
	}
	events, err := s.DB.Signatures(ctx, id)
	for _, event := range events {
		check.Signatures = append(check.Signatures, entryOf(event))
	}
	return check, err
}

func (s *Service) checkLock(ctx context.Context, q *store.Queries, by account.User, id int64) (check LockCheck, err error) {
	if check.Study, err = q.Study(ctx, id, by.ID); err != nil {
		return check, store.Found(err, "study")
	}
	all, err := study.DatasetsIn(ctx, q, by, id)
	if err != nil {
		return check, err
	}
	standings, err := s.standings(ctx, q, all)
	if err != nil {
		return check, err
	}
	for _, d := range standings {
		open := func(n int64, what string) {
			if n > 0 {
				check.Open = append(check.Open, fmt.Sprintf("%s, terms %s: %d.", d.Domain, what, n))
			}
		}
		disputes, err := q.Disputes(ctx, []int64{d.ID})
		if err != nil {
			return check, err
		}
		open(d.Tally.Of(study.Pending, study.Failed).Terms, "not yet coded")
		open(d.Tally[study.Deferred].Terms, "waiting for a coder")
		open(d.Tally[study.Queried].Terms, "under query")
		open(d.Unapproved, "waiting for approval")
		open(int64(len(disputes)), "waiting for adjudication")
		if run, err := q.LatestRun(ctx, d.ID); err != nil && !store.Missing(err) {
			return check, err
		} else if run.State == study.RunRunning {
			check.Open = append(check.Open, d.Domain+" is being coded.")
		}
		if c := d.Policy.Calibration; c != nil && c.Withdrawal != "" {
			check.Open = append(check.Open, d.Domain+" needs a new threshold, since its guarantee was withdrawn.")
		}
		check.Blind += d.Blind
	}
	return check, nil
}

// Lock freezes a study that has nothing left open, on a lead's signature.
func (s *Service) Lock(ctx context.Context, by account.User, id int64, password string) error {
	return s.sign(ctx, by, id, password, true, func(check LockCheck) (any, error) {
		if len(check.Open) > 0 {
			return nil, fault.Conflict("%s cannot be locked yet. %s", check.Study.Name, strings.Join(check.Open, " "))
		}
		return map[string]any{"reason": LockMeaning, "unanswered_blind": check.Blind}, nil
	})
}

// Unlock lets a locked study change again, on a lead's signature.
func (s *Service) Unlock(ctx context.Context, by account.User, id int64, password, reason string) error {
	return s.sign(ctx, by, id, password, false, func(LockCheck) (any, error) {
		reason, err := policy.Reason(reason)
		return map[string]any{"reason": reason}, err
	})
}

func (s *Service) sign(ctx context.Context, by account.User, id int64, password string, locked bool, detail func(LockCheck) (any, error)) error {
	if _, err := s.visible(ctx, by, account.Lead, id); err != nil {
		return err
	}
	if err := s.Accounts.Confirm(ctx, by, password); err != nil {
		return err
	}
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		if err := tx.HoldStudy(ctx, id); err != nil {
			return err
		}
		check, err := s.checkLock(ctx, tx.Queries, by, id)
		if err != nil {
			return err
		}
		if locked == (check.Study.LockedAt != nil) {
			return fault.Conflict("Someone has just done that.")
		}
		change := store.Change{Kind: "unlock-study", Study: id}
		if locked {
			change.Kind = "lock-study"
		}
		if change.Detail, err = detail(check); err != nil {
			return err
		}
		if err := tx.SetLocked(ctx, locked, id); err != nil {
			return err
		}
		_, err = tx.Log(ctx, by.Actor, change)
		return err
	})
}
