package web

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/dustin/go-humanize"
	"github.com/go-chi/chi/v5/middleware"

	"rubric/internal/fault"
	"rubric/templates"
)

// maxForm is the most that a request may hold, in bytes, unless it uploads files.
const maxForm = 4 << 20

var statuses = map[fault.Kind]int{
	fault.KindInvalid:   http.StatusUnprocessableEntity,
	fault.KindNotFound:  http.StatusNotFound,
	fault.KindConflict:  http.StatusConflict,
	fault.KindForbidden: http.StatusForbidden,
	fault.KindTooLarge:  http.StatusRequestEntityTooLarge,
}

// adapt signs a request in, applies its route's rule, and deals with its error.
func (s *Server) adapt(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &request{Server: s, w: middleware.NewWrapResponseWriter(w, r.ProtoMajor), r: r, ctx: r.Context(), status: http.StatusOK}
		err := c.serve(route)
		if err == nil || c.ctx.Err() != nil {
			return
		}
		if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
			err = fault.TooLarge("That is more than the %s that Rubric takes at once.", humanize.IBytes(uint64(tooLarge.Limit)))
		}
		if !c.refuse(err) {
			// The pattern, not the address, whose query may hold clinical text.
			slog.Error("request failed", "method", route.method, "route", route.pattern, "error", err)
			c.status, c.problem = http.StatusInternalServerError, "Rubric failed, and its log says why. Nothing was half saved."
		}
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
	return route.handle(c)
}
