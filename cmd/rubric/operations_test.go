package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/store"
)

// serve runs `rubric serve` until the test ends, and returns what it prints each time that it starts.
func (c *terminal) serve(args ...string) <-chan string {
	out, in := io.Pipe()
	ctx, stop := context.WithCancel(c.t.Context())
	ended, links := make(chan error, 1), make(chan string, 10)
	go func() {
		ended <- run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0", "--log-level", "warn"}, args...), c.config, in, io.Discard)
		in.Close()
	}()
	go func() {
		defer close(links)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if link := regexp.MustCompile(`https?://\S+`).FindString(lines.Text()); link != "" {
				links <- link
			}
		}
	}()
	c.t.Cleanup(func() {
		stop()
		apptest.Check(c.t, <-ended)
	})
	return links
}

func fetch(t *testing.T, client *http.Client, url string) (*http.Response, string) {
	t.Helper()
	reply, err := client.Get(url)
	apptest.Check(t, err)
	defer reply.Body.Close()
	return reply, string(apptest.Must(io.ReadAll(reply.Body)))
}

func TestServeSpeaksTLSAndReportsMetrics(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback, and of a client that trusts it
	defer lender.Close()
	pair := lender.TLS.Certificates[0]
	pemFile := func(kind string, der []byte) string {
		return apptest.File(t, "tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))).Path
	}
	free := apptest.Must(net.Listen("tcp", "127.0.0.1:0"))
	free.Close()
	link := <-newTerminal(t).serve("--monitor", free.Addr().String(),
		"--tls-cert", pemFile("CERTIFICATE", pair.Certificate[0]), "--tls-key", pemFile("PRIVATE KEY", apptest.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))))

	reply, body := fetch(t, lender.Client(), link) //nolint:bodyclose // fetch has
	if reply.TLS == nil || reply.Header.Get("Strict-Transport-Security") == "" || !strings.Contains(body, "Create your admin account") {
		t.Errorf("%s gave %v", link, reply)
	}
	_, metrics := fetch(t, lender.Client(), "http://"+free.Addr().String()+"/metrics") //nolint:bodyclose // fetch has
	for _, want := range []string{"rubric_database_up 1", `rubric_jobs{state="failed"} 0`, `route="GET /join/{token}",status="200"`, "go_goroutines"} {
		if !strings.Contains(metrics, want) || strings.Contains(metrics, path.Base(link)) {
			t.Fatalf("the metrics lack %s, or hold the link:\n%s", want, metrics)
		}
	}
}

func TestALockedOutAdminRecoversAtTheCommandLine(t *testing.T) {
	t.Parallel()
	c := newTerminal(t)
	r, ctx := apptest.Open(t, c.config), t.Context()
	token := func(link string) string { return path.Base(strings.TrimSpace(link)) }
	admin := apptest.Must(r.Accounts.Join(ctx, token(c.must("admin", "invite", "--role", "admin")), "admin", apptest.Password))
	for range 11 {
		_, _ = r.Accounts.Authenticate(ctx, "admin", "forgotten")
	}
	apptest.Check(t, r.Accounts.SetActive(ctx, r.System, admin.ID, false))

	apptest.Must(r.Accounts.Join(ctx, token(c.must("admin", "recover", "Admin")), "", "a fresh password"))
	if user, err := r.Accounts.Authenticate(ctx, "admin", "a fresh password"); err != nil || user != admin || user.Role != account.Admin {
		t.Errorf("signing in gave %v, %v", user, err)
	}
	if r.Count(`SELECT count(*) FROM events WHERE kind = 'reset-sign-in' AND actor LIKE 'system:%'`) != 1 {
		t.Error("the recovery is not in the trail")
	}
}

const medications = "CMTRT,CMINDC\nparacetamol,pain\naspirin,stroke prevention\nwhite tablet,Ménière\n"

// busy adds events until the test ends.
func busy(t *testing.T, r *apptest.Rubric) {
	ended := make(chan struct{})
	t.Cleanup(func() { <-ended })
	go func() {
		defer close(ended)
		for t.Context().Err() == nil {
			_ = r.DB.InTx(t.Context(), func(tx *store.Tx) error {
				_, err := tx.Log(t.Context(), r.System.Actor, store.Change{Kind: "busy"})
				return err
			})
		}
	}()
}

func TestABackupOfALiveSystemRestoresToTheSameExport(t *testing.T) {
	t.Parallel()
	live, fresh := newTerminal(t), newTerminal(t)
	args := []string{apptest.File(t, "cm.csv", medications).Path, "--dict", "atc", "--study", "Trial"}
	want, file := live.code(args...), filepath.Join(t.TempDir(), "backup.zip")
	t.Run("while events are written", func(t *testing.T) {
		busy(t, apptest.Open(t, live.config))
		live.must("backup", file)
	})
	if out := fresh.must("restore", file); !strings.Contains(out, "intact") {
		t.Errorf("the restore said %q", out)
	}
	if got := fresh.code(args...); !bytes.Equal(got, want) {
		t.Errorf("after the restore:\n%s\nbefore:\n%s", got, want)
	}

	whole := apptest.Must(os.ReadFile(file))
	flipped := bytes.Clone(whole)
	flipped[len(whole)/2]++
	for name, content := range map[string][]byte{"cut off": whole[:len(whole)/2], "damaged": flipped, "something else": want} {
		if _, err := fresh.try("restore", "--replace", apptest.File(t, "bad.zip", string(content)).Path); !fault.Is(err, fault.KindInvalid) {
			t.Errorf("a backup that is %s gave %v", name, err)
		}
	}
	if _, err := fresh.try("restore", file); !fault.Is(err, fault.KindConflict) {
		t.Errorf("restoring over data, unasked, gave %v", err)
	}
}

func TestARestoreUnderARunningServerKeepsWhatItReplaces(t *testing.T) {
	data := t.TempDir()
	t.Setenv("RUBRIC_DATA_DIR", data)
	c, file := newTerminal(t), filepath.Join(t.TempDir(), "backup.zip")
	code := func(study string) {
		c.code(apptest.File(t, "cm.csv", medications).Path, "--dict", "atc", "--study", study)
	}
	code("Before")
	c.must("backup", file)
	code("After")
	anchors := apptest.File(t, "anchors.txt", c.must("audit", "anchor")).Path
	starts, stale := c.serve(), apptest.Open(t, c.config)
	<-starts

	c.must("restore", "--replace", file)
	if _, body := fetch(t, http.DefaultClient, <-starts); !strings.Contains(body, "Create your admin account") { //nolint:bodyclose // fetch has
		t.Errorf("after the restore, the server shows:\n%s", body)
	}
	if _, err := stale.DB.AddStudy(t.Context(), "Stale", false); err == nil {
		t.Error("a process that has not started over can still write")
	}
	if out, err := c.try("audit", "verify", "--anchor", anchors); err == nil || !strings.Contains(out, "an older backup was restored") {
		t.Errorf("anchors from after the backup gave %q, %v", out, err)
	}
	other := newTerminal(t)
	other.must("restore", apptest.Must(filepath.Glob(filepath.Join(data, "replaced-*.zip")))[0])
	other.must("audit", "verify", "--anchor", anchors)
	if got := fmt.Sprint(apptest.Open(t, c.config).Count(`SELECT count(*) FROM studies`), apptest.Open(t, other.config).Count(`SELECT count(*) FROM studies`)); got != "1 2" {
		t.Errorf("the studies restored and set aside number %s", got)
	}
}

func TestTheDoctorNamesProblemsAndShowsNoSecret(t *testing.T) {
	t.Setenv("RUBRIC_LLM_API_KEY", "hunter2")
	c := newTerminal(t) // the tests' Postgres has fsync off
	if out, err := c.try("doctor"); err == nil || !strings.Contains(out, "fsync") || !strings.Contains(out, "sas7bdat files can be read") || !strings.Contains(out, "RUBRIC_LLM_API_KEY") || strings.Contains(out, "hunter2") {
		t.Errorf("the doctor said %v:\n%s", err, out)
	}
	c.config.DatabaseURL = "postgres://rubric:hunter2@/rubric?host=" + t.TempDir()
	if out, err := c.try("doctor"); err == nil || !strings.Contains(out, "Starting") || strings.Contains(out, "hunter2") {
		t.Errorf("with no database, the doctor said %v:\n%s", err, out)
	}
}
