package account

import (
	"context"
	"crypto/rand"
	"time"

	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/words"
)

// SessionLife is how long a sign-in lasts: a working day.
const SessionLife = 12 * time.Hour

// Authenticate checks a name and password.
func (s *Service) Authenticate(ctx context.Context, name, password string) (User, error) {
	row, err := s.DB.UserByName(ctx, words.Squeeze(name))
	if err != nil && !store.Missing(err) {
		return User{}, err
	}
	if !passwordMatches(row.PasswordHash, password) || !row.Active {
		return User{}, fault.Invalid("The name or the password is wrong.")
	}
	return userFrom(row), nil
}

// StartSession signs a user in and returns the session's token.
func (s *Service) StartSession(ctx context.Context, user User) (string, error) {
	token, hash := newToken()
	return token, s.DB.InTx(ctx, func(tx *store.Tx) error {
		if err := tx.AddSession(ctx, hash, user.ID, time.Now().Add(SessionLife)); err != nil {
			return err
		}
		_, err := tx.Log(ctx, user.Actor, store.Change{Kind: "sign-in"})
		return err
	})
}

// SessionUser returns who holds a session. ok is false if it has ended.
func (s *Service) SessionUser(ctx context.Context, token string) (user User, ok bool, err error) {
	row, err := s.DB.SessionUser(ctx, hashToken(token))
	if store.Missing(err) {
		return User{}, false, nil
	}
	return userFrom(row), err == nil, err
}

// EndSession signs a session out.
func (s *Service) EndSession(ctx context.Context, token string) error {
	return s.DB.EndSession(ctx, hashToken(token))
}

// CookieKeys returns the keys that sign and encrypt cookies, the same for every process.
func (s *Service) CookieKeys(ctx context.Context) (sign, encrypt []byte, err error) {
	fresh := make([]byte, 64)
	rand.Read(fresh)
	keys, err := s.DB.Secret(ctx, "cookies", fresh)
	if err != nil {
		return nil, nil, err
	}
	return keys[:32], keys[32:], nil
}
