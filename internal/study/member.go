package study

import (
	"context"

	"rubric/internal/account"
	"rubric/internal/store"
)

// Members lists the active users for a lead, saying which belong to the study.
func (s *Service) Members(ctx context.Context, by account.User, study int64) ([]store.MembersRow, error) {
	if err := s.requireLead(ctx, by, study); err != nil {
		return nil, err
	}
	return s.DB.Members(ctx, study)
}

// SetMember lets a user see a study, or no longer.
func (s *Service) SetMember(ctx context.Context, by account.User, study, user int64, member bool) error {
	if err := s.requireLead(ctx, by, study); err != nil {
		return err
	}
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		who, err := tx.User(ctx, user)
		if err != nil {
			return store.Found(err, "user")
		}
		if err := tx.HoldStudy(ctx, study); err != nil {
			return err
		}
		change, kind := tx.AddMember, "add-member"
		if !member {
			change, kind = tx.DropMember, "remove-member"
		}
		if changed, err := change(ctx, study, user); err != nil || changed == 0 {
			return err
		}
		_, err = tx.Log(ctx, by.Actor, store.Change{Kind: kind, Study: study, Detail: map[string]any{"user": who.Name}})
		return err
	})
}

func (s *Service) requireLead(ctx context.Context, by account.User, study int64) error {
	if err := by.Require(account.Lead); err != nil {
		return err
	}
	_, err := s.Study(ctx, by, study)
	return err
}
