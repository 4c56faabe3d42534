package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/words"
)

const (
	invitationLife = 7 * 24 * time.Hour
	maxName        = 100
)

var errSpentLink = fault.NotFound("This link has been used or has expired. Ask an admin for a new one.")

func newToken() (token string, hash []byte) {
	token = rand.Text()
	return token, hashToken(token)
}

func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// FirstAdminToken returns a one-time token that creates the first admin, or
// "" once there is a user.
func (s *Service) FirstAdminToken(ctx context.Context) (string, error) {
	if taken, err := s.DB.AnyUser(ctx); err != nil || taken {
		return "", err
	}
	token, hash := newToken()
	return token, s.DB.AddInvitation(ctx, store.AddInvitationParams{
		TokenHash: hash, Role: string(Admin), ExpiresAt: time.Now().Add(invitationLife),
	})
}

// Invite returns a one-time token that creates an account with a role.
func (s *Service) Invite(ctx context.Context, by User, role Role) (string, error) {
	if err := by.Require(Admin); err != nil {
		return "", err
	}
	if !slices.Contains(Roles, role) {
		return "", fault.Invalid("Choose a role.")
	}
	token, hash := newToken()
	return token, s.DB.InTx(ctx, func(tx *store.Tx) error {
		err := tx.AddInvitation(ctx, store.AddInvitationParams{
			TokenHash: hash, Role: string(role), InvitedBy: &by.Name, ExpiresAt: time.Now().Add(invitationLife),
		})
		if err != nil {
			return err
		}
		_, err = tx.Log(ctx, by.Actor, store.Change{Kind: "invite", After: map[string]any{"role": role}})
		return err
	})
}

// InvitedRole returns the role that a token would give.
func (s *Service) InvitedRole(ctx context.Context, token string) (Role, error) {
	invitation, err := s.DB.Invitation(ctx, hashToken(token))
	if store.Missing(err) {
		return "", errSpentLink
	}
	return Role(invitation.Role), err
}

// Join spends a token on a new account.
func (s *Service) Join(ctx context.Context, token, name, password string) (User, error) {
	role, err := s.InvitedRole(ctx, token)
	if err != nil {
		return User{}, err
	}
	name = words.Squeeze(name)
	if err := checkName(name); err != nil {
		return User{}, err
	}
	hash, err := hashPassword(password)
	if err != nil {
		return User{}, err
	}
	var user User
	err = s.DB.InTx(ctx, func(tx *store.Tx) error {
		used, err := tx.UseInvitation(ctx, hashToken(token))
		if err != nil {
			return err
		}
		if !slices.Contains(used, true) {
			return errSpentLink
		}
		row, err := tx.AddUser(ctx, name, hash, string(role))
		if store.Duplicate(err) {
			return fault.Invalid("Someone already has the name %q.", name)
		} else if err != nil {
			return err
		}
		user = userFrom(row)
		_, err = tx.Log(ctx, user.Actor, store.Change{Kind: "join", After: map[string]any{"role": role}})
		return err
	})
	return user, err
}

func checkName(name string) error {
	switch {
	case name == "" || utf8.RuneCountInString(name) > maxName:
		return fault.Invalid("Enter a name of at most %d characters.", maxName)
	case strings.ContainsFunc(name, func(r rune) bool { return r == ':' || !unicode.IsPrint(r) }):
		return fault.Invalid("A name cannot hold a colon or an invisible character.")
	case strings.EqualFold(name, store.Machine):
		return fault.Invalid("That name marks what Rubric does by itself. Choose another.")
	}
	return nil
}
