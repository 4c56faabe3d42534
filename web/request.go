package web

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/gorilla/sessions"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/study"
	"rubric/internal/words"
	"rubric/templates"
	"rubric/web/failure"
)

// sessionToken is the cookie's entry for the token of a session in the database.
const sessionToken = "token"

// request is what a handler works with.
type request struct {
	*Server
	w   middleware.WrapResponseWriter
	r   *http.Request
	ctx context.Context

	session  *sessions.Session
	user     account.User
	signedIn bool

	status  int
	problem string // shown above the page
}

// text returns a field of the form or the query.
func (c *request) text(name string) string { return words.Storable(c.r.Form.Get(name)) }

// number returns a field as a whole number, or 0.
func (c *request) number(name string) int64 { return wholeNumber(c.r.Form.Get(name)) }

// id returns a number in the path, or 0, which is nothing's id.
func (c *request) id(name string) int64 { return wholeNumber(chi.URLParam(c.r, name)) }

func wholeNumber(s string) int64 {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

// dataset returns the dataset in the path, if the user may see it.
func (c *request) dataset() (study.Dataset, error) {
	return c.Studies.Dataset(c.ctx, c.user, c.id("dataset"))
}

// partial reports whether htmx asked, in which case it picks what it needs from the reply.
func (c *request) partial() bool { return c.r.Header.Get("HX-Request") != "" }

// refuse takes a fault as the problem to show, so that the handler can render
// its form again with what was typed. It returns false for any other error.
func (c *request) refuse(err error) bool {
	f := fault.From(err)
	if f != nil {
		c.status, c.problem = failure.Status(f), f.Message
	}
	return f != nil
}

// page renders a body in the frame that all pages share.
func (c *request) page(frame templates.Frame, body templ.Component) error {
	frame.Problem = c.problem
	if !c.partial() && c.status < http.StatusInternalServerError {
		var err error
		if frame.Withdrawn, err = c.Policies.Withdrawn(c.ctx, c.user); err != nil {
			return err
		}
	}
	if flashes := c.session.Flashes(); len(flashes) > 0 {
		frame.Notice = fmt.Sprint(flashes[len(flashes)-1])
		if err := c.session.Save(c.r, c.w); err != nil {
			return err
		}
	}
	return c.fragment(templates.Page(frame, body))
}

// fragment renders a component by itself.
func (c *request) fragment(component templ.Component) error {
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.WriteHeader(c.status)
	return component.Render(templates.WithUser(c.ctx, c.user), c.w)
}

// redirect ends a request that changed something. The notice, if any, shows on the next page.
func (c *request) redirect(to, notice string) error {
	if notice != "" {
		c.session.AddFlash(fmt.Sprintf("%.400s", notice)) // a cookie holds 4 KB
		if err := c.session.Save(c.r, c.w); err != nil {
			return err
		}
	}
	if c.partial() && !c.signedIn {
		c.w.Header().Set("HX-Redirect", to) // the whole page goes to the sign-in form
		return nil
	}
	http.Redirect(c.w, c.r, to, http.StatusSeeOther)
	return nil
}
