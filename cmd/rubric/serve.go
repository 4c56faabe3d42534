package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"rubric/internal/account"
	"rubric/internal/cores"
	"rubric/internal/fault"
	"rubric/internal/monitor"
	"rubric/internal/store"
	"rubric/web"
)

// address is where the web app is. Commands that print a link need it too.
type address struct {
	Listen    string `default:"127.0.0.1:8080" env:"RUBRIC_LISTEN" placeholder:"ADDR" help:"Address that the web app listens on."`
	PublicURL string `env:"RUBRIC_PUBLIC_URL" placeholder:"URL" help:"Address at which people reach Rubric, if not that one. With https, cookies are marked secure."`
	TLSCert   string `env:"RUBRIC_TLS_CERT" placeholder:"FILE" help:"Certificate chain, in PEM, to serve HTTPS with."`
}

func (a address) base() string {
	if a.PublicURL != "" {
		return strings.TrimSuffix(a.PublicURL, "/")
	}
	host, port, _ := net.SplitHostPort(a.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if a.TLSCert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

type serveCommand struct {
	address
	workerCommand
	TLSKey      string        `env:"RUBRIC_TLS_KEY" placeholder:"FILE" help:"Private key of that certificate."`
	BehindProxy bool          `env:"RUBRIC_BEHIND_PROXY" help:"Take a client's address from X-Forwarded-For. Only if nothing but the proxy can reach Rubric."`
	SessionIdle time.Duration `env:"RUBRIC_SESSION_IDLE" default:"${session_idle}" help:"Sign people out after this long without a request."`

	OIDCIssuer       string `name:"oidc-issuer" env:"RUBRIC_OIDC_ISSUER" placeholder:"URL" help:"OpenID Connect provider for single sign-on."`
	OIDCClientID     string `name:"oidc-client-id" env:"RUBRIC_OIDC_CLIENT_ID" placeholder:"ID" help:"Rubric's client id at that provider."`
	OIDCClientSecret string `name:"oidc-client-secret" env:"RUBRIC_OIDC_CLIENT_SECRET" hidden:""`
	OIDCOnly         bool   `name:"oidc-only" env:"RUBRIC_OIDC_ONLY" help:"Let only admins use a password."`
}

func (c *serveCommand) config() (web.Config, error) {
	config := web.Config{Base: c.base(), BehindProxy: c.BehindProxy}
	if c.SessionIdle < time.Minute {
		return config, fault.Invalid("A session must be able to idle for a minute or more.")
	}
	if c.TLSCert != "" || c.TLSKey != "" {
		pair, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return config, fault.Invalid("HTTPS needs a certificate in RUBRIC_TLS_CERT and its key in RUBRIC_TLS_KEY: %v.", err)
		}
		config.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	if c.OIDCIssuer != "" || c.OIDCClientID != "" || c.OIDCOnly {
		if c.OIDCIssuer == "" || c.OIDCClientID == "" {
			return config, fault.Invalid("Single sign-on needs both RUBRIC_OIDC_ISSUER and RUBRIC_OIDC_CLIENT_ID.")
		}
		config.Provider = &account.Provider{Issuer: c.OIDCIssuer, ClientID: c.OIDCClientID, ClientSecret: c.OIDCClientSecret}
	}
	return config, nil
}

func (c *serveCommand) Run(s *session) error {
	listener, err := listen(c.Listen, "--listen or RUBRIC_LISTEN")
	if err != nil {
		return err
	}
	defer listener.Close()
	cores.MakeRoom()
	c.Listen = listener.Addr().String()
	config, err := c.config()
	if err != nil {
		return err
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && !strings.HasPrefix(config.Base, "https://") {
		slog.Warn("passwords and study data will cross the network unencrypted; set RUBRIC_TLS_CERT, or use a proxy and an https RUBRIC_PUBLIC_URL")
	}
	s.Accounts.Policy = account.Policy{SessionIdle: c.SessionIdle, SSOOnly: c.OIDCOnly}
	server, err := web.New(s.ctx, s.App, config)
	if err != nil {
		return err
	}
	token, err := s.Accounts.FirstAdminToken(s.ctx)
	if err != nil {
		return err
	}
	return c.work(s, func(ctx context.Context) error {
		if token != "" {
			fmt.Fprintf(s.out, "Open this link to create the first admin. It works once.\n\n    %s\n\n", web.JoinURL(config.Base, token))
		} else {
			fmt.Fprintf(s.out, "Rubric is at %s\n", config.Base)
		}
		return server.Serve(ctx, listener)
	})
}

func listen(address, setting string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fault.Invalid("Cannot listen on %s: %v. Choose another address with %s.", address, err, setting)
	}
	return listener, nil
}

type workerCommand struct {
	Monitor string `env:"RUBRIC_MONITOR_LISTEN" placeholder:"ADDR" help:"Also serve /healthz, /readyz and /metrics here, with no sign-in."`
}

func (c *workerCommand) Run(s *session) error {
	return c.work(s, func(ctx context.Context) error {
		fmt.Fprintln(s.out, "Rubric's workers are running.")
		<-ctx.Done()
		return nil
	})
}

// work runs the workers beside do, whose context ends at shutdown or after a restore.
func (c *workerCommand) work(s *session, do func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(s.ctx)
	defer stop(nil)
	defer context.AfterFunc(s.DB.Replaced, func() { stop(store.ErrReplaced) })()
	monitored := make(chan error, 1)
	if c.Monitor == "" {
		close(monitored)
	} else {
		listener, err := listen(c.Monitor, "--monitor or RUBRIC_MONITOR_LISTEN")
		if err != nil {
			return err
		}
		go func() { monitored <- web.Serve(ctx, listener, monitor.Handler(s.DB), nil) }()
	}
	err := s.withWorkers(func() error { return do(ctx) })
	stop(nil)
	if err = errors.Join(err, <-monitored); errors.Is(context.Cause(ctx), store.ErrReplaced) {
		return errStartOver
	}
	return err
}
