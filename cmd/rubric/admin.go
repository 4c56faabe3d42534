package main

import (
	"fmt"

	"rubric/internal/account"
	"rubric/web"
)

type adminCommands struct {
	Invite  inviteCommand  `cmd:"" help:"Print a link that creates an account."`
	Recover recoverCommand `cmd:"" help:"Let a locked-out user in: reactivate them, and print a link that sets a new password."`
	Token   tokenCommand   `cmd:"" help:"Print a new API token for a user."`
}

type inviteCommand struct {
	address
	Role string `default:"coder" enum:"reader,coder,lead,admin" help:"One of ${enum}."`
}

func (c *inviteCommand) Run(s *session) error {
	token, err := s.Accounts.Invite(s.ctx, s.user, account.Role(c.Role))
	if err == nil {
		fmt.Fprintln(s.out, web.JoinURL(c.base(), token))
	}
	return err
}

type recoverCommand struct {
	address
	Name string `arg:"" help:"The user's name."`
}

func (c *recoverCommand) Run(s *session) error {
	user, err := s.Accounts.Named(s.ctx, s.user, c.Name)
	if err != nil {
		return err
	}
	if err := s.Accounts.SetActive(s.ctx, s.user, user.ID, true); err != nil {
		return err
	}
	token, err := s.Accounts.Reset(s.ctx, s.user, user.ID)
	if err == nil {
		fmt.Fprintf(s.err, "The password, sessions and API tokens of %s (%s) have ended. This link works once, within a day.\n", user.Name, user.Role)
		fmt.Fprintln(s.out, web.JoinURL(c.base(), token))
	}
	return err
}

type tokenCommand struct {
	Name  string `arg:"" help:"The user that it acts as."`
	Label string `default:"made at the command line" help:"What it is for."`
	Days  int    `default:"90" help:"How long it lasts."`
}

func (c *tokenCommand) Run(s *session) error {
	user, err := s.Accounts.Named(s.ctx, s.user, c.Name)
	if err != nil {
		return err
	}
	token, err := s.Accounts.AddToken(s.ctx, s.user, user, c.Label, c.Days)
	if err == nil {
		fmt.Fprintln(s.out, token)
	}
	return err
}
