package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"rubric/internal/store"
)

const (
	// SessionLife is how long a sign-in lasts at most: a working day.
	SessionLife = 12 * time.Hour
	// DefaultSessionIdle outlasts a lunch break.
	DefaultSessionIdle = 2 * time.Hour
)

// StartSession signs a user in and returns the session's token.
func (s *Service) StartSession(ctx context.Context, user User) (string, error) {
	token, hash := newToken()
	return token, s.edit(ctx, func(tx *store.Tx) error {
		if err := tx.AddSession(ctx, hash, user.ID, time.Now().Add(SessionLife)); err != nil {
			return err
		}
		return record(ctx, tx, user, store.Change{Kind: "sign-in"})
	})
}

// SessionUser returns who holds a session. ok is false if it has ended.
func (s *Service) SessionUser(ctx context.Context, token string) (user User, ok bool, err error) {
	row, err := s.DB.SessionUser(ctx, hashToken(token))
	limit := cmp.Or(s.SessionIdle, DefaultSessionIdle).Seconds()
	if store.Missing(err) || row.IdleSeconds > limit {
		return User{}, false, nil
	} else if err != nil {
		return User{}, false, err
	}
	// Noting every request would make each of them wait for the disk.
	if row.IdleSeconds > limit/100 {
		_ = s.DB.TouchSession(ctx, hashToken(token)) // on a full disk, people can still read
	}
	return userFrom(row.User), true, nil
}

// EndSession signs a user's session out.
func (s *Service) EndSession(ctx context.Context, by User, token string) error {
	return s.edit(ctx, func(tx *store.Tx) error {
		if err := tx.EndSession(ctx, hashToken(token)); err != nil {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: "sign-out"})
	})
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
