package web

import (
	"rubric/internal/account"
	"rubric/templates"
)

func showUsers(c *request) error { return c.usersPage(templates.UsersView{}) }

func (c *request) usersPage(view templates.UsersView) (err error) {
	if view.People, err = c.Accounts.People(c.ctx, c.user); err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "People", Section: "/users"}, templates.Users(view))
}

func submitInvite(c *request) error {
	token, err := c.Accounts.Invite(c.ctx, c.user, account.Role(c.text("role")))
	if err != nil {
		return err
	}
	return c.usersPage(templates.UsersView{Link: JoinURL(c.base, token)})
}

func withdrawInvitations(c *request) error {
	return c.backToUsers(c.Accounts.WithdrawInvitations(c.ctx, c.user), "Links that were not yet used no longer work.")
}

func submitRole(c *request) error {
	return c.backToUsers(c.Accounts.SetRole(c.ctx, c.user, c.id("user"), account.Role(c.text("role"))), "The role is changed.")
}

func submitActive(c *request) error {
	active, notice := c.text("active") == "true", "The account is deactivated. Its sessions and API tokens have ended."
	if active {
		notice = "The account is active again."
	}
	return c.backToUsers(c.Accounts.SetActive(c.ctx, c.user, c.id("user"), active), notice)
}

func (c *request) backToUsers(err error, notice string) error {
	if c.refuse(err) {
		return showUsers(c)
	} else if err != nil {
		return err
	}
	return c.redirect("/users", notice)
}

func submitReset(c *request) error {
	token, err := c.Accounts.Reset(c.ctx, c.user, c.id("user"))
	if err != nil {
		return c.backToUsers(err, "")
	}
	user, err := c.Accounts.User(c.ctx, c.id("user"))
	if err != nil {
		return err
	}
	return c.usersPage(templates.UsersView{Link: JoinURL(c.base, token), LinkFor: user.Name})
}
