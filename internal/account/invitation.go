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
	token, hash := newToken()
	return token, s.administer(ctx, by, func(tx *store.Tx) error {
		if err := role.check(); err != nil {
			return err
		}
		err := tx.AddInvitation(ctx, store.AddInvitationParams{
			TokenHash: hash, Role: string(role), InvitedBy: &by.Name, ExpiresAt: time.Now().Add(invitationLife),
		})
		if err != nil {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: "invite", After: map[string]any{"role": role}})
	})
}

// WithdrawInvitations voids every link that has not been used.
func (s *Service) WithdrawInvitations(ctx context.Context, by User) error {
	return s.administer(ctx, by, func(tx *store.Tx) error {
		links, err := tx.DropInvitations(ctx)
		if err != nil || links == 0 {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: "withdraw-invitations", Detail: map[string]any{"links": links}})
	})
}

// Invitation is what a token is good for: a new account with a role, or a new
// password for a user.
type Invitation struct {
	Role Role
	For  User // zero for a new account
	By   string
}

// Invitation returns what a token is good for.
func (s *Service) Invitation(ctx context.Context, token string) (Invitation, error) {
	row, err := s.DB.Invitation(ctx, hashToken(token))
	if store.Missing(err) {
		return Invitation{}, errSpentLink
	}
	invitation := Invitation{Role: Role(row.Role)}
	if row.InvitedBy != nil {
		invitation.By = *row.InvitedBy
	}
	if row.UserID != nil {
		invitation.For, err = s.User(ctx, *row.UserID)
	}
	return invitation, err
}

// Join spends a token on a password: a new account's, or that of the user whom it is for.
func (s *Service) Join(ctx context.Context, token, name, password string) (User, error) {
	invitation, err := s.Invitation(ctx, token)
	if err != nil {
		return User{}, err
	}
	if !s.AllowsPassword(invitation.Role) {
		return User{}, errSSOOnly
	}
	hash, err := hashPassword(password)
	if err != nil {
		return User{}, err
	}
	return s.spend(ctx, token, invitation, name, credential{passwordHash: hash})
}

func (s *Service) spend(ctx context.Context, token string, invitation Invitation, name string, c credential) (User, error) {
	user, kind := invitation.For, "use-reset-link"
	err := s.edit(ctx, func(tx *store.Tx) error {
		used, err := tx.UseInvitation(ctx, hashToken(token))
		if err != nil {
			return err
		}
		if !slices.Contains(used, true) {
			return errSpentLink
		}
		if user.ID == 0 {
			kind = "join"
			if user, err = addUser(ctx, tx, words.Squeeze(name), invitation.Role); err != nil {
				return err
			}
		}
		if err := c.replace(ctx, tx, user); err != nil {
			return err
		}
		return record(ctx, tx, user, store.Change{
			Kind: kind, After: map[string]any{"role": user.Role}, Detail: map[string]any{"link_from": invitation.By, "identity": c.identity},
		})
	})
	return user, err
}

func addUser(ctx context.Context, tx *store.Tx, name string, role Role) (User, error) {
	if err := checkName(name); err != nil {
		return User{}, err
	}
	row, err := tx.AddUser(ctx, name, "", string(role))
	if store.Duplicate(err) {
		return User{}, fault.Invalid("Someone already has the name %q.", name)
	}
	return userFrom(row), err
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
