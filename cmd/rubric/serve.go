package main

import (
	"fmt"
	"net"
	"strings"

	"rubric/internal/fault"
	"rubric/web"
)

type serveCommand struct {
	Listen    string `default:"127.0.0.1:8080" env:"RUBRIC_LISTEN" placeholder:"ADDR" help:"Address to listen on."`
	PublicURL string `env:"RUBRIC_PUBLIC_URL" placeholder:"URL" help:"Address at which people reach Rubric, if not that one. With https, cookies are marked secure."`
}

func (c *serveCommand) Run(s *session) error {
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fault.Invalid("Cannot listen on %s: %v. Choose another address with --listen or RUBRIC_LISTEN.", c.Listen, err)
	}
	defer listener.Close()
	base := strings.TrimSuffix(c.PublicURL, "/")
	if base == "" {
		address := *listener.Addr().(*net.TCPAddr)
		if address.IP.IsUnspecified() {
			address.IP = net.IPv4(127, 0, 0, 1)
		}
		base = "http://" + address.String()
	}
	server, err := web.New(s.ctx, s.App, base)
	if err != nil {
		return err
	}
	token, err := s.Accounts.FirstAdminToken(s.ctx)
	if err != nil {
		return err
	}
	return s.withWorkers(func() error {
		if token != "" {
			fmt.Fprintf(s.out, "Open this link to create the first admin. It works once.\n\n    %s\n\n", server.JoinURL(token))
		} else {
			fmt.Fprintf(s.out, "Rubric is at %s\n", base)
		}
		return server.Serve(s.ctx, listener)
	})
}

type workerCommand struct{}

func (workerCommand) Run(s *session) error {
	return s.withWorkers(func() error {
		fmt.Fprintln(s.out, "Rubric's workers are running.")
		<-s.ctx.Done()
		return nil
	})
}
