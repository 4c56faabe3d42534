package account

import (
	"context"
	"errors"

	"rubric/internal/fault"
	"rubric/internal/store"
)

// Identity is who a single sign-on provider says someone is. Only the issuer
// and subject find an account: people can often change their own name and email.
type Identity struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
	Name    string `json:"name"`
}

func (who Identity) add(ctx context.Context, tx *store.Tx, user User) error {
	err := tx.AddIdentity(ctx, who.Issuer, who.Subject, user.ID)
	if store.Duplicate(err) {
		return fault.Conflict("That single sign-on account already belongs to a user of Rubric.")
	}
	return err
}

// IdentityUser returns the user whom an identity belongs to.
func (s *Service) IdentityUser(ctx context.Context, who Identity) (User, error) {
	row, err := s.DB.IdentityUser(ctx, who.Issuer, who.Subject)
	if store.Missing(err) || err == nil && !row.Active {
		return User{}, fault.Forbidden("%s has no active account in Rubric. Ask an admin for an invitation.", who.Name)
	}
	return userFrom(row), err
}

// JoinAs is Join for someone who will use single sign-on.
func (s *Service) JoinAs(ctx context.Context, token string, who Identity) (User, error) {
	invitation, err := s.Invitation(ctx, token)
	if err != nil {
		return User{}, err
	}
	return s.spend(ctx, token, invitation, who.Name, credential{identity: &who})
}

// Link gives a user an identity and ends their sessions. From then on the
// provider alone decides whether they get in.
func (s *Service) Link(ctx context.Context, by User, who Identity) error {
	return s.edit(ctx, func(tx *store.Tx) error {
		if err := errors.Join(tx.EndSessions(ctx, by.ID), tx.DropIdentity(ctx, by.ID), who.add(ctx, tx, by)); err != nil {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: "link-identity", After: who})
	})
}
