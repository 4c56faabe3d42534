package web

import (
	"encoding/json"
	"fmt"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/templates"
)

// sessionErrand is the cookie's entry for a visit to the single sign-on provider.
const sessionErrand = "sso"

// errand is why a browser was sent to the provider: to sign in, to spend an
// invitation, or to link the user who is signed in.
type errand struct {
	account.Attempt
	Next       string
	Invitation string
	Link       int64
}

func beginSSO(c *request) error {
	to, err := c.beginErrand(errand{Next: fmt.Sprintf("%.500s", c.text("next")), Invitation: fmt.Sprintf("%.100s", c.text("invitation"))})
	if err != nil {
		return err
	}
	return c.redirect(to, "")
}

func linkSSO(c *request) error {
	var to string
	err := c.Accounts.Confirm(c.ctx, c.user, c.r.PostForm.Get("present"))
	if err == nil {
		to, err = c.beginErrand(errand{Link: c.user.ID})
	}
	if c.refuse(err) {
		return showAccount(c)
	} else if err != nil {
		return err
	}
	// The content security policy stops a form's reply from redirecting to another site.
	return c.page(templates.Frame{Title: "Single sign-on"}, templates.ContinueToProvider(to))
}

func (c *request) beginErrand(e errand) (to string, err error) {
	if c.config.Provider == nil {
		return "", errNoPage
	}
	if to, e.Attempt, err = c.config.Provider.Begin(c.ctx); err != nil {
		return "", err
	}
	packed, err := json.Marshal(e)
	if err != nil {
		return "", err
	}
	c.session.Values[sessionErrand] = packed
	return to, c.session.Save(c.r, c.w)
}

func finishSSO(c *request) error {
	if c.config.Provider == nil {
		return errNoPage
	}
	var e errand
	packed, _ := c.session.Values[sessionErrand].([]byte)
	_ = json.Unmarshal(packed, &e) // Finish refuses the empty attempt that this leaves
	delete(c.session.Values, sessionErrand)
	who, err := c.config.Provider.Finish(c.ctx, e.Attempt, c.text("state"), c.text("code"))
	if err != nil {
		return err
	}
	user, notice := c.user, ""
	switch {
	case e.Invitation != "":
		user, err = c.Accounts.JoinAs(c.ctx, e.Invitation, who)
	case e.Link == 0:
		user, err = c.Accounts.IdentityUser(c.ctx, who)
	case e.Link == c.user.ID:
		err = c.Accounts.Link(c.ctx, user, who)
		e.Next, notice = "/account", "From now on you use single sign-on."
	default:
		err = fault.Invalid("Your session ended on the way. Sign in and try again.")
	}
	if err != nil {
		return err
	}
	return c.signIn(user, e.Next, notice)
}
