package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
)

func (v *visitor) signedIn() bool {
	_, body := v.get("/account")
	return strings.Contains(body, "Sign out")
}

func (v *visitor) login(name, password string) int {
	status, _ := v.post("/login", url.Values{"name": {name}, "password": {password}})
	return status
}

func TestASessionEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.User("admin", account.Admin)
	admin := s.visit("admin")
	age := func(change string) func(account.User, *visitor) {
		return func(u account.User, _ *visitor) {
			apptest.Must(s.DB.Pool.Exec(t.Context(), "UPDATE sessions SET "+change+" WHERE user_id = $1", u.ID))
		}
	}
	for name, end := range map[string]func(account.User, *visitor){
		"at sign-out":     func(_ account.User, v *visitor) { v.post("/logout", nil) },
		"after a day":     age("expires_at = now() - interval '1 second'"),
		"when left alone": age("seen_at = now() - interval '121 minutes'"),
		"at deactivation": func(u account.User, _ *visitor) {
			admin.post(fmt.Sprintf("/users/%d/active", u.ID), url.Values{"active": {"false"}})
			admin.post(fmt.Sprintf("/users/%d/active", u.ID), url.Values{"active": {"true"}})
		},
		"at a reset": func(u account.User, _ *visitor) { admin.post(fmt.Sprintf("/users/%d/reset", u.ID), nil) },
		"at a change of password": func(_ account.User, v *visitor) {
			v.post("/account/password", url.Values{"present": {apptest.Password}, "password": {"another long password"}})
			if !v.signedIn() {
				t.Error("the browser that changed the password was signed out")
			}
		},
	} {
		user, v, kept := s.User(name, account.Coder), s.visit(name), s.visit("")
		base := apptest.Must(url.Parse(s.server.base))
		kept.Jar.SetCookies(base, v.Jar.Cookies(base)) // a copy, which the server alone can void
		if !kept.signedIn() {
			t.Fatal("the copied cookie never worked")
		}
		if end(user, v); kept.signedIn() {
			t.Errorf("the session did not end %s", name)
		}
	}
}

func TestWrongPasswordsAreLimitedAcrossProcesses(t *testing.T) {
	t.Parallel()
	first := newSite(t)
	sites := []*site{first, serveSite(t, apptest.Open(t, first.Config), Config{})}
	first.User("coder", account.Coder)
	first.User("other", account.Coder)
	var wait sync.WaitGroup
	statuses := make([]int, 14)
	for i := range statuses {
		wait.Go(func() { statuses[i] = sites[i%2].visit("").login([]string{"coder", " CODER"}[i%2], "a wrong password") })
	}
	wait.Wait()
	if checked := strings.Count(fmt.Sprint(statuses), "422"); checked != 10 || strings.Count(fmt.Sprint(statuses), "429") != 4 {
		t.Errorf("statuses %v, want ten checked and four refused", statuses)
	}
	if status := first.visit("").login("coder", apptest.Password); status != http.StatusTooManyRequests {
		t.Errorf("the right password gave %d during the limit", status)
	}
	if logged := first.Count(`SELECT count(*) FROM events WHERE kind = 'refuse-password' AND detail->>'user' = 'coder'`); logged != 10 {
		t.Errorf("%d wrong passwords are in the trail", logged)
	}
	first.visit("other")
	apptest.Must(first.DB.Pool.Exec(t.Context(), `UPDATE password_attempts SET ends_at = now() - interval '1 second'`))
	first.visit("coder")
}

func TestAnAddressIsLimitedAndOnlyAProxyCanNameIt(t *testing.T) {
	t.Parallel()
	direct := newSite(t)
	proxied := serveSite(t, direct.Rubric, Config{BehindProxy: true})
	try := func(s *site, forwarded string) int {
		r := apptest.Must(http.NewRequest(http.MethodPost, s.server.base+"/login?name=someone", nil))
		r.Header.Set("X-Forwarded-For", forwarded)
		status, _ := s.visit("").send(r)
		return status
	}
	try(direct, "")
	try(proxied, "192.0.2.1")
	apptest.Must(direct.DB.Pool.Exec(t.Context(), `UPDATE password_attempts SET attempts = CASE attempts WHEN 1 THEN 100 ELSE 0 END`))
	got := []int{try(direct, "192.0.2.2"), try(proxied, "192.0.2.2, 192.0.2.1"), try(proxied, "192.0.2.2")}
	if fmt.Sprint(got) != "[429 429 422]" {
		t.Errorf("statuses %v", got)
	}
	if leaked := direct.Count(`SELECT count(*) FROM events WHERE detail::text LIKE '%someone%'`); leaked != 0 {
		t.Error("an unknown name, which may be a password, is in the trail")
	}
}

func TestAdminsCannotRemoveTheLastOfThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ctx, one, two := t.Context(), s.User("one", account.Admin), s.User("two", account.Admin)
	invitation := apptest.Must(s.Accounts.Invite(ctx, two, account.Admin))
	if s.Accounts.SetActive(ctx, one, one.ID, false) == nil || s.Accounts.SetRole(ctx, one, one.ID, account.Reader) == nil {
		t.Error("an admin removed themselves")
	}
	apptest.Check(t, s.Accounts.SetActive(ctx, one, two.ID, false))
	if s.Accounts.SetActive(ctx, two, one.ID, false) == nil {
		t.Error("a request that a deactivated admin had begun went through")
	}
	if status, _ := s.visit("").get("/join/" + invitation); status != http.StatusNotFound {
		t.Errorf("a deactivated admin's invitation gave %d", status)
	}
	if status := s.visit("").login("two", apptest.Password); status != http.StatusUnprocessableEntity {
		t.Errorf("a deactivated user's password gave %d", status)
	}
}

func TestAnAdminsDayInChromium(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin := s.User("admin", account.Admin)
	d := s.furnish("sample", admin)
	s.User("coder", account.Coder, d)
	b := s.browse().signIn("admin")

	b.follow("People").follow("Reset sign-in").shoot("people")
	link := b.MustElement("#invitation").MustText()
	if status, _ := s.visit("").post(strings.TrimPrefix(link, s.server.base), url.Values{"password": {"a fresh password"}}); status != http.StatusOK {
		t.Errorf("the reset link gave %d", status)
	}
	if old, fresh := s.visit("").login("coder", apptest.Password), s.visit("").login("coder", "a fresh password"); old != 422 || fresh != 200 {
		t.Errorf("after a reset, the old password gave %d and the new one %d", old, fresh)
	}
	b.follow("Deactivate").see("Deactivated")

	b.open("/account").fill("label", "nightly load").follow("Make token").shoot("account")
	token := b.MustElement("#token").MustText()
	for range 2 { // furnish made one too
		if _, ok, _ := s.Accounts.TokenUser(t.Context(), token); !ok {
			t.Fatal("the token does not work")
		}
		b.follow("Revoke")
	}
	if _, ok, _ := s.Accounts.TokenUser(t.Context(), token); ok {
		t.Error("the token works after it was revoked")
	}

	b.follow("System").see("fsync or synchronous_commit is off").shoot("system").follow("Audit trail").see("reset-sign-in").shoot("system-trail")
	b.open(fmt.Sprintf("/studies/%d", d.StudyID)).follow("Audit trail").shoot("audit-trail")
	b.fill("verbatim", "SYRUP").fill("actor", "Admin").follow("Filter")
	rows := apptest.Rows(t, b.download("Export as CSV"))
	if len(rows) == 0 || len(rows) != len(b.MustElements(".trail tbody tr")) {
		t.Fatalf("the export has %d events, and the page another number", len(rows))
	}
	if last := rows[len(rows)-1]; last["kind"] != "accept" || last["verbatim"] != "quokka syrup" || !strings.Contains(last["after"], "N02BE01") {
		t.Errorf("exported %v", last)
	}
}
