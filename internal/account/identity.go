package account

import (
	"context"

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

// Link replaces a user's password by an identity, so that the provider alone
// decides whether they get in. It ends their sessions.
func (s *Service) Link(ctx context.Context, by User, who Identity) error {
	return s.edit(ctx, func(tx *store.Tx) error {
		if err := (credential{identity: &who}).replace(ctx, tx, by); err != nil {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: "link-identity", After: who})
	})
}
