package account

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/words"
)

// The wrong passwords allowed in one window. An office shares an address, so it gets more.
const (
	attemptWindow      = 15 * time.Minute
	attemptsPerName    = 10
	attemptsPerAddress = 100
)

var (
	errWrongPassword = fault.Invalid("The name or the password is wrong.")
	errSSOOnly       = fault.Invalid("Here, only admins use a password. Use single sign-on.")
)

// credential is how a user proves who they are: a password or an identity.
type credential struct {
	passwordHash string
	identity     *Identity
}

// replace makes this the user's only way in, and ends their sessions. The
// zero credential leaves them none.
func (c credential) replace(ctx context.Context, tx *store.Tx, user User) error {
	if err := errors.Join(setPassword(ctx, tx, user, c.passwordHash), tx.DropIdentity(ctx, user.ID)); err != nil || c.identity == nil {
		return err
	}
	return c.identity.add(ctx, tx, user)
}

func setPassword(ctx context.Context, tx *store.Tx, user User, hash string) error {
	return errors.Join(tx.SetPassword(ctx, user.ID, hash), tx.EndSessions(ctx, user.ID),
		tx.DropInvitationsFor(ctx, user.ID), tx.ClearAttempts(ctx, nameKey(user.Name)))
}

// AllowsPassword reports whether users with a role may sign in with a password.
func (p Policy) AllowsPassword(role Role) bool { return !p.SSOOnly || role == Admin }

func nameKey(name string) []byte { return hashToken("name " + strings.ToLower(name)) }

// SignIn is Authenticate for a stranger, whose network address is limited too.
func (s *Service) SignIn(ctx context.Context, name, password, address string) (User, error) {
	key := hashToken("address " + address)
	if err := s.countAttempt(ctx, key, attemptsPerAddress); err != nil {
		return User{}, err
	}
	user, err := s.Authenticate(ctx, name, password)
	if err != nil {
		return User{}, err
	}
	has, err := s.Credentials(ctx, user)
	switch {
	case err != nil:
		return User{}, err
	case has.SingleSignOn:
		return User{}, fault.Invalid("Your password is only for signatures. Use single sign-on.")
	case !s.AllowsPassword(user.Role):
		return User{}, errSSOOnly
	}
	return user, s.DB.RefundAttempt(ctx, key)
}

// Authenticate checks a name and password. A name that has no account is
// limited like one that has.
func (s *Service) Authenticate(ctx context.Context, name, password string) (User, error) {
	name = words.Squeeze(name)
	row, err := s.DB.UserByName(ctx, name)
	if err == nil {
		name = row.Name // Postgres and Go do not fold every letter alike
	} else if !store.Missing(err) {
		return User{}, err
	}
	if err := s.countAttempt(ctx, nameKey(name), attemptsPerName); err != nil {
		return User{}, err
	}
	if passwordMatches(row.PasswordHash, password) && row.Active {
		return userFrom(row), s.DB.ClearAttempts(ctx, nameKey(name))
	}
	err = s.edit(ctx, func(tx *store.Tx) error {
		// An unknown name is left out: it may be a password in the wrong field.
		return record(ctx, tx, User{Actor: store.Actor{Name: store.Machine}}, store.Change{Kind: "refuse-password", Detail: map[string]any{"user": row.Name}})
	})
	if err != nil {
		return User{}, err
	}
	return User{}, errWrongPassword
}

// countAttempt comes before the check, so that attempts made at once cannot pass the limit.
func (s *Service) countAttempt(ctx context.Context, key []byte, limit int32) error {
	count, err := s.DB.CountAttempt(ctx, key, time.Now().Add(attemptWindow))
	if err == nil && count.Attempts > limit {
		return fault.TooMany("There have been too many wrong passwords. Try again in %.0f min.", math.Ceil(time.Until(count.EndsAt).Minutes()))
	}
	return err
}

// Confirm checks the password of someone who is already signed in, as for a signature.
func (s *Service) Confirm(ctx context.Context, by User, password string) error {
	if has, err := s.Credentials(ctx, by); err != nil {
		return store.Found(err, "user")
	} else if !has.Password {
		return fault.Invalid("First set a password for signatures, on your account's page.")
	}
	_, err := s.Authenticate(ctx, by.Name, password)
	if errors.Is(err, errWrongPassword) {
		return fault.Invalid("That password is wrong.")
	}
	return err
}

// Credentials says what a user has. With single sign-on, a password serves only for signatures.
func (s *Service) Credentials(ctx context.Context, user User) (store.CredentialsRow, error) {
	return s.DB.Credentials(ctx, user.ID)
}

// ChangePassword ends all of the user's sessions, the present one too.
func (s *Service) ChangePassword(ctx context.Context, by User, present, next string) error {
	hash, err := hashPassword(next)
	if err != nil {
		return err
	}
	has, err := s.Credentials(ctx, by)
	if err == nil && has.Password {
		err = s.Confirm(ctx, by, present)
	}
	if err != nil {
		return err
	}
	return s.edit(ctx, func(tx *store.Tx) error {
		if err := setPassword(ctx, tx, by, hash); err != nil {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: "change-password"})
	})
}
