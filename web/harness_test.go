package web

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"rubric/internal/apptest"
)

// site is a Rubric that serves on loopback.
type site struct {
	*apptest.Rubric
	server *Server
	t      testing.TB
}

func newSite(t testing.TB) *site { return serveSite(t, apptest.New(t), Config{}) }

// serveSite serves an open Rubric. It fills in the config's Base.
func serveSite(t testing.TB, r *apptest.Rubric, config Config) *site {
	listener := apptest.Must(net.Listen("tcp", "127.0.0.1:0"))
	config.Base = "http://" + listener.Addr().String()
	server := apptest.Must(New(t.Context(), r.App, config))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		apptest.Check(t, <-stopped)
	})
	return &site{r, server, t}
}

// visitor is a user without a browser.
type visitor struct {
	*http.Client
	site *site
}

// visit signs a user in, or nobody for "".
func (s *site) visit(name string) *visitor {
	v := &visitor{&http.Client{Jar: apptest.Must(cookiejar.New(nil)), Transport: &http.Transport{DisableKeepAlives: true}}, s}
	if name != "" {
		if status, _ := v.post("/login", url.Values{"name": {name}, "password": {apptest.Password}}); status != http.StatusOK {
			s.t.Fatalf("signing %s in gave %d", name, status)
		}
	}
	return v
}

func (v *visitor) get(path string) (status int, body string) {
	return v.send(apptest.Must(http.NewRequest(http.MethodGet, v.site.server.base+path, nil)))
}

func (v *visitor) post(path string, form url.Values) (status int, body string) {
	r := apptest.Must(http.NewRequest(http.MethodPost, v.site.server.base+path, strings.NewReader(form.Encode())))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return v.send(r)
}

func (v *visitor) send(r *http.Request) (status int, body string) {
	reply, err := v.Do(r)
	apptest.Check(v.site.t, err)
	defer reply.Body.Close()
	return reply.StatusCode, string(apptest.Must(io.ReadAll(reply.Body)))
}

// tab is a page in a Chromium of its own. Its Must methods panic, which fails the test.
type tab struct {
	*rod.Page
	site *site
}

// browse opens Chromium: $CHROMIUM, or chromium on PATH. Outside CI, a machine without it skips the test.
func (s *site) browse() *tab {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil && os.Getenv("CI") == "" {
		s.t.Skip("install Chromium, or name it in CHROMIUM, to run the browser tests")
	}
	apptest.Check(s.t, err)
	process := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	browser := rod.New().ControlURL(process.MustLaunch()).NoDefaultDevice().MustConnect()
	s.t.Cleanup(func() {
		_ = browser.Close()
		process.Cleanup()
	})
	page := browser.MustPage().Timeout(3 * time.Minute)
	page.MustSetViewport(1280, 800, 1, false)
	return &tab{page, s}
}

func (b *tab) open(path string) *tab {
	b.MustNavigate(b.site.server.base + path).MustWaitLoad()
	return b
}

func (b *tab) signIn(name string) *tab {
	b.open("/login").fill("name", name).fill("password", apptest.Password)
	return b.follow("Sign in")
}

// fill replaces what a field holds.
func (b *tab) fill(name, text string) *tab {
	b.MustElement("[name=" + name + "]:not([type=hidden])").MustSelectAllText().MustInput(text)
	return b
}

// follow clicks the first link or button whose text matches a pattern, and waits for the next page.
func (b *tab) follow(pattern string) *tab {
	control := b.MustElementR("main a, main button, nav a", pattern)
	loaded := b.WaitNavigation(proto.PageLifecycleEventNameLoad)
	control.MustClick()
	loaded()
	return b
}

// see waits for text that matches a pattern.
func (b *tab) see(pattern string) *tab {
	b.site.t.Helper()
	if _, err := b.Timeout(time.Minute).ElementR("body", pattern); err != nil {
		b.site.t.Fatalf("the page never showed %q, but:\n%s", pattern, b.MustElement("body").MustText())
	}
	return b
}

// download clicks a link or button and returns the file that it saves.
func (b *tab) download(pattern string) []byte {
	saved := b.Browser().MustWaitDownload()
	b.MustElementR("main a, main button", pattern).MustClick()
	return saved()
}

// shoot saves a screenshot in $RUBRIC_SCREENSHOTS, if that names a folder.
func (b *tab) shoot(name string) *tab {
	if dir := os.Getenv("RUBRIC_SCREENSHOTS"); dir != "" {
		b.MustScreenshotFullPage(filepath.Join(dir, name+".png"))
	}
	return b
}
