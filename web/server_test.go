package web

import (
	"bufio"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"rubric/internal/account"
	"rubric/internal/apptest"
)

// A line for each request would bury a failure.
func init() { slog.SetLogLoggerLevel(slog.LevelWarn) }

func TestRepliesCarryAStrictPolicyAndForeignFormsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.User("coder", account.Coder)
	v := s.visit("coder")
	for _, path := range []string{"/", "/no-such-page", "/healthz"} {
		reply, err := v.Get(s.server.base + path)
		apptest.Check(t, err)
		reply.Body.Close()
		policy := reply.Header.Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'self'") || strings.Contains(policy, "unsafe") || reply.Header.Get("Cache-Control") != "no-store" {
			t.Errorf("%s has the headers %v", path, reply.Header)
		}
	}
	foreign := apptest.Must(http.NewRequest(http.MethodPost, s.server.base+"/logout", nil))
	foreign.Header.Set("Sec-Fetch-Site", "cross-site")
	if status, _ := v.send(foreign); status != http.StatusForbidden || !v.signedIn() {
		t.Errorf("a form from another site gave %d", status)
	}
}

func TestAFormThatIsTooLargeIsRefused(t *testing.T) {
	t.Parallel()
	status, body := newSite(t).visit("").post("/login", url.Values{"name": {strings.Repeat("x", maxForm)}})
	if status != http.StatusRequestEntityTooLarge || !strings.Contains(body, "4.0 MiB") {
		t.Errorf("status %d:\n%s", status, body)
	}
}

func TestAClientThatStallsIsDropped(t *testing.T) {
	t.Parallel()
	s := serveSite(t, apptest.New(t), Config{Stall: 300 * time.Millisecond})
	conn := apptest.Must(net.Dial("tcp", strings.TrimPrefix(s.server.base, "http://")))
	defer conn.Close()
	fmt.Fprint(conn, "POST /login HTTP/1.1\r\nHost: rubric\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 100\r\n\r\nname=")
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	apptest.Check(t, err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusRequestTimeout {
		t.Errorf("status %d", reply.StatusCode)
	}
}
