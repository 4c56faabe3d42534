package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"rubric/internal/fault"
)

// providerWait bounds each request to the provider.
const providerWait = 15 * time.Second

// Provider is an OpenID Connect provider, used with the code flow and PKCE.
type Provider struct {
	Issuer, ClientID, ClientSecret string
	RedirectURL                    string

	// Found on first use, so that Rubric starts while the provider is down.
	discovered atomic.Pointer[oidc.Provider]
}

// Attempt ties the provider's answer to the browser that asked. It waits in that browser's cookie.
type Attempt struct{ State, Nonce, Verifier string }

func (p *Provider) discover(ctx context.Context) (context.Context, *oauth2.Config, error) {
	ctx = oidc.ClientContext(ctx, &http.Client{Timeout: providerWait})
	found := p.discovered.Load()
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(ctx, p.Issuer); err != nil {
			return nil, nil, providerFailed(err)
		}
		p.discovered.Store(found)
	}
	return ctx, &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, RedirectURL: p.RedirectURL,
		Endpoint: found.Endpoint(), Scopes: []string{oidc.ScopeOpenID, "profile", "email"},
	}, nil
}

func providerFailed(err error) error {
	slog.Warn("single sign-on failed", "error", err)
	return fault.Invalid("Single sign-on failed. Try again; if it still fails, Rubric's log tells an admin why.")
}

// Begin returns where to send the browser.
func (p *Provider) Begin(ctx context.Context) (string, Attempt, error) {
	_, config, err := p.discover(ctx)
	if err != nil {
		return "", Attempt{}, err
	}
	a := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return config.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), a, nil
}

// Finish turns the state and code that the browser came back with into an identity.
func (p *Provider) Finish(ctx context.Context, a Attempt, state, code string) (Identity, error) {
	stale := fault.Invalid("That sign-in did not begin in this browser, or was already used. Try again.")
	if a.State == "" || state != a.State {
		return Identity{}, stale
	}
	if code == "" {
		return Identity{}, fault.Invalid("The single sign-on provider did not let you in.")
	}
	ctx, config, err := p.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	grant, err := config.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return Identity{}, providerFailed(err)
	}
	raw, _ := grant.Extra("id_token").(string)
	token, err := p.discovered.Load().Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return Identity{}, providerFailed(err)
	}
	if token.Nonce != a.Nonce || token.Subject == "" {
		return Identity{}, stale
	}
	var claims struct {
		Username string `json:"preferred_username"`
		Email    string `json:"email"`
		Name     string `json:"name"`
	}
	if err := token.Claims(&claims); err != nil {
		return Identity{}, providerFailed(err)
	}
	return Identity{p.Issuer, token.Subject, cmp.Or(claims.Username, claims.Email, claims.Name, token.Subject)}, nil
}
