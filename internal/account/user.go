// Package account holds users, their roles, and the ways in: invitations,
// passwords, single sign-on, sessions and API tokens.
package account

import (
	"context"
	"os"
	"os/user"
	"slices"
	"strconv"
	"time"

	"rubric/internal/fault"
	"rubric/internal/store"
)

// Role is what a user may do. Each role may do all that those before it may.
type Role string

// The roles, from least to most.
const (
	Reader Role = "reader"
	Coder  Role = "coder"
	Lead   Role = "lead"
	Admin  Role = "admin"
)

// Roles lists the roles, from least to most.
var Roles = []Role{Reader, Coder, Lead, Admin}

func (r Role) check() error {
	if !slices.Contains(Roles, r) {
		return fault.Invalid("Choose a role: reader, coder, lead or admin.")
	}
	return nil
}

// User is someone who is signed in, or at the command line.
type User struct {
	store.Actor
	Role Role
}

func userFrom(row store.User) User {
	return User{store.Actor{ID: row.ID, Name: row.Name}, Role(row.Role)}
}

// SystemUser is whoever runs the command. They hold the data folder, so they are an admin.
func SystemUser() User {
	name := strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	// The colon, which no account's name may hold, keeps the two apart in the audit trail.
	return User{store.Actor{Name: "system:" + name}, Admin}
}

// Is reports whether the user has at least the given role.
func (u User) Is(role Role) bool {
	return slices.Index(Roles, u.Role) >= max(slices.Index(Roles, role), 0)
}

// Require returns a fault unless the user has at least the given role.
func (u User) Require(role Role) error {
	if !u.Is(role) {
		return fault.Forbidden("This needs the %s role.", role)
	}
	return nil
}

// Service is the account use cases.
type Service struct {
	DB *store.DB
	Policy
}

// Policy is the operator's rules for signing in.
type Policy struct {
	SessionIdle time.Duration // a session unused for this long has ended; 0 for the default
	SSOOnly     bool          // only admins, who may have to repair single sign-on, can use a password
}

// edit runs one change to accounts. Such changes take turns, on the lock of
// the chain that records them.
func (s *Service) edit(ctx context.Context, do func(*store.Tx) error) error {
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		if err := tx.HoldStudy(ctx, 0); err != nil {
			return err
		}
		return do(tx)
	})
}

func record(ctx context.Context, tx *store.Tx, by User, change store.Change) error {
	_, err := tx.Log(ctx, by.Actor, change)
	return err
}

// User returns the user with an id, for work that a job does in their name.
func (s *Service) User(ctx context.Context, id int64) (User, error) {
	row, err := s.DB.User(ctx, id)
	return userFrom(row), store.Found(err, "user")
}
