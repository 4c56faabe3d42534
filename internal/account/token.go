package account

import (
	"context"
	"crypto/rand"
	"time"
	"unicode/utf8"

	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/words"
)

// MaxTokenDays is the longest life of an API token.
const MaxTokenDays = 365

// tokenPrefix lets a secret scanner know a token that was pasted somewhere.
const tokenPrefix = "rubric_"

// AddToken returns a new API token that acts as its owner. Only the owner and
// the command line may make one: an admin must not be able to act under another's name.
func (s *Service) AddToken(ctx context.Context, by, owner User, label string, days int) (string, error) {
	label = words.Squeeze(label)
	switch {
	case by.ID != owner.ID && by.ID != 0:
		return "", fault.Forbidden("Only its owner can make a token.")
	case label == "" || utf8.RuneCountInString(label) > maxName:
		return "", fault.Invalid("Say what the token is for, in at most %d characters.", maxName)
	case days < 1 || days > MaxTokenDays:
		return "", fault.Invalid("A token lasts from 1 to %d days.", MaxTokenDays)
	}
	token := tokenPrefix + rand.Text()
	return token, s.edit(ctx, func(tx *store.Tx) error {
		if row, err := tx.User(ctx, owner.ID); err != nil {
			return err
		} else if !row.Active {
			return fault.Conflict("%s is deactivated.", row.Name)
		}
		id, err := tx.AddAPIToken(ctx, store.AddAPITokenParams{
			TokenHash: hashToken(token), UserID: owner.ID, Label: label, ExpiresAt: time.Now().AddDate(0, 0, days),
		})
		if err != nil {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: "add-token", Detail: map[string]any{"token": id, "user": owner.Name, "label": label, "days": days}})
	})
}

// TokenUser returns whom an API token acts as. ok is false unless it is in force.
func (s *Service) TokenUser(ctx context.Context, token string) (user User, ok bool, err error) {
	row, err := s.DB.APITokenUser(ctx, hashToken(token))
	if store.Missing(err) {
		return User{}, false, nil
	} else if err != nil {
		return User{}, false, err
	}
	if !row.UsedLately {
		_ = s.DB.TouchAPIToken(ctx, hashToken(token)) // on a full disk, programs can still read
	}
	return userFrom(row.User), true, nil
}

// tokenOwner is whose tokens a user may see and revoke: their own, or for an admin everyone's.
func tokenOwner(by User) int64 {
	if by.Is(Admin) {
		return 0
	}
	return by.ID
}

// Tokens lists the tokens in force that a user may revoke.
func (s *Service) Tokens(ctx context.Context, by User) ([]store.APITokensRow, error) {
	return s.DB.APITokens(ctx, tokenOwner(by))
}

// RevokeToken ends a token at once.
func (s *Service) RevokeToken(ctx context.Context, by User, id int64) error {
	return s.edit(ctx, func(tx *store.Tx) error {
		label, err := tx.DropAPIToken(ctx, id, tokenOwner(by))
		if err != nil {
			return store.Found(err, "token")
		}
		return record(ctx, tx, by, store.Change{Kind: "revoke-token", Detail: map[string]any{"token": id, "label": label}})
	})
}
