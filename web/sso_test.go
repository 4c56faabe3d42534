package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"rubric/internal/account"
	"rubric/internal/apptest"
)

// provider is a mock OpenID Connect provider at which one person is always signed in.
type provider struct {
	sync.Mutex
	key    *ecdsa.PrivateKey
	claims map[string]any // laid over the usual ones
	asked  url.Values
}

func (p *provider) set(claims map[string]any) {
	p.Lock()
	defer p.Unlock()
	p.claims = claims
}

func newSSOSite(t *testing.T, policy account.Policy) (*site, *provider) {
	p := &provider{key: apptest.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "key", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	keys.SetIssuer(server.URL)
	mux.Handle("/", keys)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		p.Lock()
		defer p.Unlock()
		p.asked = r.URL.Query()
		http.Redirect(w, r, p.asked.Get("redirect_uri")+"?code=granted&state="+p.asked.Get("state"), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		p.Lock()
		defer p.Unlock()
		_, secret, _ := r.BasicAuth()
		if secret != "client secret" && secret != "client+secret" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.asked.Get("code_challenge") {
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		claims := map[string]any{
			"iss": server.URL, "aud": "rubric", "sub": "subject-1", "preferred_username": "sso-user",
			"nonce": p.asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix(),
		}
		maps.Copy(claims, p.claims)
		key := p.key
		if claims["signed"] == "with another key" {
			key = apptest.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
		}
		w.Header().Set("Content-Type", "application/json")
		token := oidctest.SignIDToken(key, "key", oidc.ES256, string(apptest.Must(json.Marshal(claims))))
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "unused", "token_type": "Bearer", "id_token": token})
	})
	r := apptest.New(t)
	r.Accounts.Policy = policy
	return serveSite(t, r, Config{Provider: &account.Provider{Issuer: server.URL, ClientID: "rubric", ClientSecret: "client secret"}}), p
}

func (s *site) ssoSignsIn(query string) bool {
	v := s.visit("")
	v.get("/sso" + query)
	return v.signedIn()
}

func TestSingleSignOnAdmitsOnlyTheInvited(t *testing.T) {
	t.Parallel()
	s, p := newSSOSite(t, account.Policy{})
	if s.ssoSignsIn("") {
		t.Fatal("someone got in with no invitation")
	}
	invitation := "?invitation=" + apptest.Must(s.Accounts.Invite(t.Context(), s.System, account.Coder))
	if !s.ssoSignsIn(invitation) || s.ssoSignsIn(invitation) {
		t.Fatal("an invitation must work exactly once")
	}
	p.set(map[string]any{"preferred_username": "renamed at the provider"})
	if _, body := s.visit("").get("/sso?next=/account"); !strings.Contains(body, "sso-user") || !strings.Contains(body, "You use single sign-on") {
		t.Errorf("signing in again gave:\n%s", body)
	}
	if status := s.visit("").login("sso-user", ""); status != http.StatusUnprocessableEntity {
		t.Errorf("an empty password gave %d", status)
	}
	signer, user := s.visit(""), apptest.Must(s.Accounts.Named(t.Context(), s.System, "sso-user"))
	signer.get("/sso")
	signer.post("/account/password", url.Values{"password": {apptest.Password}})
	if err := s.Accounts.Confirm(t.Context(), user, apptest.Password); err != nil || s.visit("").login("sso-user", apptest.Password) == http.StatusOK {
		t.Errorf("a password for signatures must sign, and must not sign in: %v", err)
	}
	for name, claims := range map[string]map[string]any{
		"another subject with the same name": {"sub": "subject-2"},
		"another audience":                   {"aud": "another client"},
		"another issuer":                     {"iss": "https://issuer.invalid"},
		"another nonce":                      {"nonce": "stale"},
		"an expired token":                   {"exp": time.Now().Add(-time.Hour).Unix()},
		"a wrong signature":                  {"signed": "with another key"},
	} {
		if p.set(claims); s.ssoSignsIn("") {
			t.Errorf("%s got in", name)
		}
	}
	p.set(nil)
	other := s.visit("")
	if other.get("/sso/callback?code=granted&state=" + p.asked.Get("state")); other.signedIn() {
		t.Error("a browser finished a sign-in that another began")
	}
	apptest.Check(t, s.Accounts.SetActive(t.Context(), s.System, user.ID, false))
	if s.ssoSignsIn("") {
		t.Error("a deactivated user got in")
	}
}

func TestSwitchingToSingleSignOnEndsThePassword(t *testing.T) {
	t.Parallel()
	s, _ := newSSOSite(t, account.Policy{})
	s.User("coder", account.Coder)
	v := s.visit("coder")
	if status, _ := v.post("/account/sso", url.Values{"present": {"a wrong password"}}); status != http.StatusUnprocessableEntity {
		t.Errorf("switching with a wrong password gave %d", status)
	}
	_, body := v.post("/account/sso", url.Values{"present": {apptest.Password}})
	link := regexp.MustCompile(`href="(http[^"]+)">Continue`).FindStringSubmatch(body)[1]
	if _, body := v.send(apptest.Must(http.NewRequest(http.MethodGet, html.UnescapeString(link), nil))); !strings.Contains(body, "From now on") {
		t.Fatalf("switching gave:\n%s", body)
	}
	if !s.ssoSignsIn("") || s.visit("").login("coder", apptest.Password) != http.StatusUnprocessableEntity {
		t.Error("after the switch, only single sign-on should work")
	}
}

func TestOnlyAdminsKeepPasswordsWhereSingleSignOnIsRequired(t *testing.T) {
	t.Parallel()
	s, _ := newSSOSite(t, account.Policy{SSOOnly: true})
	lenient := apptest.Open(t, s.Config)
	lenient.User("coder", account.Coder)
	s.User("admin", account.Admin)
	if coder, admin := s.visit("").login("coder", apptest.Password), s.visit("").login("admin", apptest.Password); coder != 422 || admin != 200 {
		t.Errorf("a coder's password gave %d, and an admin's %d", coder, admin)
	}
	if _, err := s.Accounts.Join(t.Context(), apptest.Must(s.Accounts.Invite(t.Context(), s.System, account.Lead)), "lead", apptest.Password); err == nil {
		t.Error("a lead joined with a password")
	}
}
