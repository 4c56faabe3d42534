package account

import (
	"context"
	"errors"
	"time"

	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/words"
)

const resetLife = 24 * time.Hour

// Standing is what an admin decides about a user.
type Standing struct {
	Role   Role `json:"role"`
	Active bool `json:"active"`
}

// administer runs a change for an admin who is still one when their turn comes,
// so that two admins cannot remove each other and leave none.
func (s *Service) administer(ctx context.Context, by User, do func(*store.Tx) error) error {
	if err := by.Require(Admin); err != nil {
		return err
	}
	return s.edit(ctx, func(tx *store.Tx) error {
		if by.ID != 0 {
			row, err := tx.User(ctx, by.ID)
			if err != nil {
				return err
			}
			if !row.Active || Role(row.Role) != Admin {
				return fault.Forbidden("You are no longer an admin.")
			}
		}
		return do(tx)
	})
}

// People is the accounts, and the number of links that wait to be used.
type People struct {
	Users       []store.UsersRow
	Invitations int64
}

// People lists the accounts, for an admin.
func (s *Service) People(ctx context.Context, by User) (p People, err error) {
	if err := by.Require(Admin); err != nil {
		return p, err
	}
	if p.Users, err = s.DB.Users(ctx); err != nil {
		return p, err
	}
	p.Invitations, err = s.DB.OpenInvitations(ctx)
	return p, err
}

// Named returns the user with a name, for an admin.
func (s *Service) Named(ctx context.Context, by User, name string) (User, error) {
	if err := by.Require(Admin); err != nil {
		return User{}, err
	}
	row, err := s.DB.UserByName(ctx, words.Squeeze(name))
	return userFrom(row), store.Found(err, "user")
}

// SetRole changes another user's role, with effect on their next request.
func (s *Service) SetRole(ctx context.Context, by User, id int64, role Role) error {
	return s.setStanding(ctx, by, id, func(to *Standing) { to.Role = role })
}

// SetActive lets another user in again, or shuts them out at once. What they did stays under their name.
func (s *Service) SetActive(ctx context.Context, by User, id int64, active bool) error {
	return s.setStanding(ctx, by, id, func(to *Standing) { to.Active = active })
}

func (s *Service) setStanding(ctx context.Context, by User, id int64, change func(*Standing)) error {
	return s.administer(ctx, by, func(tx *store.Tx) error {
		row, err := otherUser(ctx, tx, by, id)
		if err != nil {
			return err
		}
		before := Standing{Role(row.Role), row.Active}
		after := before
		change(&after)
		if err := after.Role.check(); err != nil || after == before {
			return err
		}
		err = errors.Join(tx.SetStanding(ctx, id, string(after.Role), after.Active), tx.DropInvitationsBy(ctx, row.Name), tx.DropInvitationsFor(ctx, id))
		kind := "set-role"
		if !after.Active && before.Active {
			kind, err = "deactivate", errors.Join(err, tx.EndSessions(ctx, id), tx.DropAPITokens(ctx, id))
		} else if after.Active && !before.Active {
			kind = "reactivate"
		}
		if err != nil {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: kind, Before: before, After: after, Detail: map[string]any{"user": row.Name}})
	})
}

func otherUser(ctx context.Context, tx *store.Tx, by User, id int64) (store.User, error) {
	if id == by.ID {
		return store.User{}, fault.Conflict("You cannot do that to your own account. Ask another admin.")
	}
	row, err := tx.User(ctx, id)
	return row, store.Found(err, "user")
}

// Reset closes all of another user's ways in, and returns a one-time token with
// which they choose a new one.
func (s *Service) Reset(ctx context.Context, by User, id int64) (string, error) {
	token, hash := newToken()
	return token, s.administer(ctx, by, func(tx *store.Tx) error {
		row, err := otherUser(ctx, tx, by, id)
		if err != nil {
			return err
		}
		if !row.Active {
			return fault.Conflict("%s is deactivated. Reactivate them first.", row.Name)
		}
		err = errors.Join(credential{}.replace(ctx, tx, userFrom(row)), tx.DropAPITokens(ctx, id), tx.AddInvitation(ctx, store.AddInvitationParams{
			TokenHash: hash, Role: row.Role, InvitedBy: &by.Name, UserID: &id, ExpiresAt: time.Now().Add(resetLife),
		}))
		if err != nil {
			return err
		}
		return record(ctx, tx, by, store.Change{Kind: "reset-sign-in", Detail: map[string]any{"user": row.Name}})
	})
}
