package web

import (
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"rubric/internal/account"
	"rubric/templates"
)

func showLogin(c *request) error {
	return c.page(templates.Frame{Title: "Sign in"}, templates.Login(c.text("name"), c.text("next")))
}

func submitLogin(c *request) error {
	user, err := c.Accounts.Authenticate(c.ctx, c.text("name"), c.r.PostForm.Get("password"))
	if c.refuse(err) {
		return showLogin(c)
	} else if err != nil {
		return err
	}
	return c.signIn(user, c.text("next"))
}

// signIn starts a session and goes on to next, if that is one of Rubric's own pages.
func (c *request) signIn(user account.User, next string) error {
	token, err := c.Accounts.StartSession(c.ctx, user)
	if err != nil {
		return err
	}
	c.session.Values[sessionToken] = token
	if err := c.session.Save(c.r, c.w); err != nil {
		return err
	}
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		next = "/"
	}
	return c.redirect(next, "")
}

func submitLogout(c *request) error {
	token, _ := c.session.Values[sessionToken].(string)
	if err := c.Accounts.EndSession(c.ctx, token); err != nil {
		return err
	}
	delete(c.session.Values, sessionToken)
	return c.redirect("/login", "You have signed out.")
}

func showJoin(c *request) error {
	role, err := c.Accounts.InvitedRole(c.ctx, chi.URLParam(c.r, "token"))
	if err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "Create your account"}, templates.Join(role, c.text("name")))
}

func submitJoin(c *request) error {
	user, err := c.Accounts.Join(c.ctx, chi.URLParam(c.r, "token"), c.text("name"), c.r.PostForm.Get("password"))
	if c.refuse(err) {
		return showJoin(c)
	} else if err != nil {
		return err
	}
	return c.signIn(user, "/")
}

func showUsers(c *request) error { return c.usersPage("") }

func submitInvite(c *request) error {
	token, err := c.Accounts.Invite(c.ctx, c.user, account.Role(c.text("role")))
	if err != nil {
		return err
	}
	return c.usersPage(c.JoinURL(token))
}

func (c *request) usersPage(invitation string) error {
	users, err := c.Accounts.Users(c.ctx, c.user)
	if err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "People", Section: "/users"}, templates.Users(users, invitation))
}
