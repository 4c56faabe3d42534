// Package web is Rubric's pages. A handler parses a request, calls a service,
// and renders or redirects; it returns its errors to one adapter.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"
	"github.com/gorilla/sessions"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/fault"
	"rubric/internal/monitor"
	"rubric/static"
	"rubric/web/api"
)

const (
	// shutdownWait is how long requests in hand get to finish.
	shutdownWait = 5 * time.Second
	defaultStall = time.Minute
	headerWait   = 10 * time.Second
	idleWait     = 2 * time.Minute
	maxHeader    = 64 << 10 // bytes
)

// Config is how the web app is reached.
type Config struct {
	Base        string            // the address at which people reach it
	TLS         *tls.Config       // nil for plain HTTP
	BehindProxy bool              // the last address in X-Forwarded-For is the client's
	Provider    *account.Provider // nil without single sign-on
	Stall       time.Duration     // how long a client may send or take nothing; 0 for a minute
}

// Server is the web app.
type Server struct {
	*app.App
	config  Config
	base    string
	cookies *sessions.CookieStore
	router  *chi.Mux
	api     *huma.OpenAPI
}

// New builds the web app.
func New(ctx context.Context, a *app.App, config Config) (*Server, error) {
	sign, encrypt, err := a.Accounts.CookieKeys(ctx)
	if err != nil {
		return nil, err
	}
	config.Stall = cmp.Or(config.Stall, defaultStall)
	s := &Server{App: a, config: config, base: config.Base, cookies: sessions.NewCookieStore(sign, encrypt), router: chi.NewRouter()}
	s.cookies.Options = &sessions.Options{Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.secure()}
	s.cookies.MaxAge(int(account.SessionLife.Seconds()))
	if config.Provider != nil {
		config.Provider.RedirectURL = s.base + "/sso/callback"
	}

	// A proxy may rewrite Host, which would make Rubric's own forms look foreign to an older browser.
	sameOrigin := http.NewCrossOriginProtection()
	if err := sameOrigin.AddTrustedOrigin(s.base); err != nil {
		return nil, fault.Invalid("The public URL must be a scheme and a host, such as https://rubric.example.org, but is %q.", s.base)
	}
	s.router.Use(paced(config.Stall), monitor.Requests, s.secureHeaders, sameOrigin.Handler)
	s.router.Method(http.MethodGet, static.Prefix+"*", static.Handler())
	monitor.Probes(s.router, a.DB)
	s.router.Method(http.MethodGet, "/metrics", api.Guard(a, monitor.Metrics(a.DB)))
	s.api = api.Mount(s.router, a)
	for _, r := range routes {
		if r.role != anyone && !slices.Contains(account.Roles, r.role) {
			return nil, fmt.Errorf("the route %s %s has no rule", r.method, r.pattern)
		}
		s.router.Method(r.method, r.pattern, s.adapt(r))
	}
	s.router.NotFound(s.stray)
	s.router.MethodNotAllowed(s.stray)
	return s, nil
}

// stray answers a request that matches no route.
func (s *Server) stray(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/api/") {
		api.Refuse(w, http.StatusNotFound, "There is no such operation. "+api.Prefix+"/openapi.json lists them.")
		return
	}
	s.adapt(route{role: anyone, handle: func(*request) error { return errNoPage }})(w, r)
}

var errNoPage = fault.NotFound("There is no such page.")

func (s *Server) secure() bool { return strings.HasPrefix(s.base, "https://") }

// JoinURL is the link that spends an invitation, for a Rubric reached at base.
func JoinURL(base, token string) string { return base + "/join/" + token }

// Serve answers requests until the context ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.Catalog.ModelNotice() // begins the model's download while the user signs in
	return Serve(ctx, listener, s.router, s.config.TLS)
}

// Serve runs a handler until the context ends, then lets requests in hand finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, secure *tls.Config) error {
	server := &http.Server{
		Handler: handler, TLSConfig: secure, MaxHeaderBytes: maxHeader, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		// ReadTimeout bounds a body that no handler reads; paced extends it for one that is moving.
		ReadHeaderTimeout: headerWait, ReadTimeout: defaultStall, IdleTimeout: idleWait,
	}
	failed := make(chan error, 1)
	go func() {
		if secure != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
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

func (s *Server) secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if s.secure() {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		}
		next.ServeHTTP(w, r)
	})
}
