// Package web is Rubric's pages. A handler parses a request, calls a service,
// and renders or redirects; it returns its errors to one adapter.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/gorilla/sessions"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/fault"
	"rubric/static"
)

// shutdownWait is how long requests in hand get to finish.
const shutdownWait = 5 * time.Second

// Server is the web app.
type Server struct {
	*app.App
	base    string
	cookies *sessions.CookieStore
	handler http.Handler
}

// New builds the web app. base is the address at which people reach it.
func New(ctx context.Context, a *app.App, base string) (*Server, error) {
	sign, encrypt, err := a.Accounts.CookieKeys(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{App: a, base: base, cookies: sessions.NewCookieStore(sign, encrypt)}
	s.cookies.Options = &sessions.Options{
		Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(base, "https://"),
	}
	s.cookies.MaxAge(int(account.SessionLife.Seconds()))

	router := chi.NewRouter()
	router.Use(secureHeaders, http.NewCrossOriginProtection().Handler, middleware.Recoverer)
	router.Handle(static.Prefix+"*", static.Handler())
	for _, r := range routes {
		router.Method(r.method, r.pattern, s.adapt(r))
	}
	router.NotFound(s.adapt(route{handle: func(*request) error { return fault.NotFound("There is no such page.") }}))
	s.handler = router
	return s, nil
}

// JoinURL is the link that spends an invitation.
func (s *Server) JoinURL(token string) string { return s.base + "/join/" + token }

// Serve answers requests until the context ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.Catalog.ModelNotice() // begins the model's download while the user signs in
	server := &http.Server{Handler: s.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	wait, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownWait)
	defer cancel()
	if err := server.Shutdown(wait); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
