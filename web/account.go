package web

import (
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"rubric/internal/account"
	"rubric/templates"
)

func showLogin(c *request) error {
	return c.page(templates.Frame{Title: "Sign in"}, templates.Login(c.text("name"), c.text("next"), c.config.Provider != nil))
}

func submitLogin(c *request) error {
	user, err := c.Accounts.SignIn(c.ctx, c.text("name"), c.r.PostForm.Get("password"), c.address())
	if c.refuse(err) {
		return showLogin(c)
	} else if err != nil {
		return err
	}
	return c.signIn(user, c.text("next"), "")
}

// address is where the request came from. One IPv6 client holds a whole /64.
func (c *request) address() string {
	host, _, _ := net.SplitHostPort(c.r.RemoteAddr)
	if forwarded := strings.Join(c.r.Header.Values("X-Forwarded-For"), ","); c.config.BehindProxy && forwarded != "" {
		host = strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])
	}
	if ip, err := netip.ParseAddr(host); err == nil && ip.Unmap().Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return host
}

// signIn starts a session and goes on to next, if that is one of Rubric's own pages.
func (c *request) signIn(user account.User, next, notice string) error {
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
	return c.redirect(next, notice)
}

func submitLogout(c *request) error {
	token, _ := c.session.Values[sessionToken].(string)
	if err := c.Accounts.EndSession(c.ctx, c.user, token); err != nil {
		return err
	}
	clear(c.session.Values)
	return c.redirect("/login", "You have signed out.")
}

func showJoin(c *request) (err error) {
	view := templates.JoinView{Token: chi.URLParam(c.r, "token"), Name: c.text("name"), SSO: c.config.Provider != nil}
	if view.Invitation, err = c.Accounts.Invitation(c.ctx, view.Token); err != nil {
		return err
	}
	view.Password = c.Accounts.AllowsPassword(view.Role)
	return c.page(templates.Frame{Title: "Your account"}, templates.Join(view))
}

func submitJoin(c *request) error {
	user, err := c.Accounts.Join(c.ctx, chi.URLParam(c.r, "token"), c.text("name"), c.r.PostForm.Get("password"))
	if c.refuse(err) {
		return showJoin(c)
	} else if err != nil {
		return err
	}
	return c.signIn(user, "/", "")
}

func showAccount(c *request) error { return c.accountPage("") }

func (c *request) accountPage(token string) (err error) {
	view := templates.AccountView{SSO: c.config.Provider != nil, NewToken: token}
	if view.Has, err = c.Accounts.Credentials(c.ctx, c.user); err != nil {
		return err
	}
	if view.Tokens, err = c.Accounts.Tokens(c.ctx, c.user); err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "Your account"}, templates.Account(view))
}

func submitPassword(c *request) error {
	if err := c.Accounts.ChangePassword(c.ctx, c.user, c.r.PostForm.Get("present"), c.r.PostForm.Get("password")); c.refuse(err) {
		return showAccount(c)
	} else if err != nil {
		return err
	}
	return c.signIn(c.user, "/account", "Your password is changed, and you are signed out everywhere else.")
}

func submitToken(c *request) error {
	token, err := c.Accounts.AddToken(c.ctx, c.user, c.user, c.text("label"), int(c.number("days")))
	if c.refuse(err) {
		return showAccount(c)
	} else if err != nil {
		return err
	}
	return c.accountPage(token)
}

func revokeToken(c *request) error {
	if err := c.Accounts.RevokeToken(c.ctx, c.user, c.id("apitoken")); err != nil {
		return err
	}
	return c.redirect("/account", "The token no longer works.")
}
