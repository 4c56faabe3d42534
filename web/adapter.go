package web

import (
	"errors"
	"net/http"
	"net/url"
	"os"

	"github.com/go-chi/chi/v5/middleware"

	"rubric/internal/fault"
	"rubric/templates"
	"rubric/web/failure"
)

// maxForm is the most that a request may hold, in bytes, unless it uploads files.
const maxForm = 4 << 20

// adapt signs a request in, applies its route's rule, and deals with its error.
func (s *Server) adapt(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &request{Server: s, w: middleware.NewWrapResponseWriter(w, r.ProtoMajor), r: r, ctx: r.Context(), status: http.StatusOK}
		err := c.serve(route)
		if err == nil || c.ctx.Err() != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return // done, or the client has gone
		}
		c.status, c.problem = failure.Explain(err, route.method+" "+route.pattern)
		if c.w.Status() != 0 {
			panic(http.ErrAbortHandler) // so that a download that broke off does not look whole
		}
		c.w.Header().Del("Content-Disposition")
		_ = c.page(templates.Frame{Title: http.StatusText(c.status)}, templates.Problem(http.StatusText(c.status)))
	}
}

func (c *request) serve(route route) error {
	// A cookie that cannot be read still gives an empty session.
	c.session, _ = c.cookies.Get(c.r, "rubric")
	if token, ok := c.session.Values[sessionToken].(string); ok {
		var err error
		if c.user, c.signedIn, err = c.Accounts.SessionUser(c.ctx, token); err != nil {
			return err
		}
	}
	if route.role != anyone && !c.signedIn {
		login := "/login"
		if c.r.Method == http.MethodGet && !c.partial() && c.r.URL.Path != "/" {
			login += "?next=" + url.QueryEscape(c.r.URL.RequestURI())
		}
		return c.redirect(login, "")
	}
	if route.role != anyone {
		if err := c.user.Require(route.role); err != nil {
			return err
		}
	}
	// ParseForm leaves a multipart body alone, for receiveFiles and its larger limit.
	body := c.r.Body
	c.r.Body = http.MaxBytesReader(c.w, body, maxForm)
	if err := c.r.ParseForm(); err != nil {
		return errors.Join(fault.Invalid("The form could not be read."), err)
	}
	c.r.Body = body
	if diverted, err := c.divertToNotes(route); diverted {
		return err
	}
	return route.handle(c)
}
