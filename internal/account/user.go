// Package account holds users, their roles, invitations and sessions.
package account

import (
	"context"
	"os"
	"os/user"
	"slices"
	"strconv"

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
}

// User returns the user with an id, for work that a job does in their name.
func (s *Service) User(ctx context.Context, id int64) (User, error) {
	row, err := s.DB.User(ctx, id)
	return userFrom(row), store.Found(err, "user")
}

// Users lists the accounts, for an admin.
func (s *Service) Users(ctx context.Context, by User) ([]store.User, error) {
	if err := by.Require(Admin); err != nil {
		return nil, err
	}
	return s.DB.Users(ctx)
}
