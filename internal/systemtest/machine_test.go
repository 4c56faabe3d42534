package systemtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"rubric/internal/apptest"
)

// patience is how long Rubric has to get over a fault by itself.
const patience = time.Minute

var (
	buildDir string
	built    = sync.OnceValue(func() string {
		program := filepath.Join(buildDir, "rubric")
		if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "rubric/cmd/rubric").CombinedOutput(); err != nil {
			panic(string(out))
		}
		return program
	})
)

func TestMain(m *testing.M) {
	buildDir = apptest.Must(os.MkdirTemp("", "rubric-build-"))
	defer os.RemoveAll(buildDir)
	m.Run()
}

// machine is an installation: a program, a data folder and a folder to work in.
type machine struct {
	t                   *testing.T
	program, data, work string
	base, token         string
	log                 *os.File

	mu      sync.Mutex
	running map[*exec.Cmd]chan struct{} // what it has started, each with the signal of its end
}

// newMachine keeps its data, and its temporary files, on a disk.
func newMachine(t *testing.T, program, disk string) *machine {
	m := &machine{t: t, program: program, data: filepath.Join(disk, "d"), work: t.TempDir(), running: map[*exec.Cmd]chan struct{}{}}
	m.log = apptest.Must(os.OpenFile(filepath.Join(m.work, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
	apptest.Check(t, os.MkdirAll(filepath.Join(m.data, "tmp"), 0o700))
	t.Cleanup(func() {
		m.signal(syscall.SIGTERM)
		_ = m.command("dict", "list").Run() // which, as the last one out, stops a Postgres that a kill left behind
		m.log.Close()
		if text, _ := os.ReadFile(m.log.Name()); t.Failed() {
			t.Logf("the end of Rubric's log:\n%s", text[max(0, len(text)-6000):])
		}
	})
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(m.program, args...)
	cmd.Dir, cmd.Stderr = m.work, m.log
	for _, entry := range os.Environ() {
		if !strings.HasPrefix(entry, "RUBRIC_") || strings.HasPrefix(entry, "RUBRIC_CACHE_DIR=") {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	cmd.Env = append(cmd.Env, "DATABASE_URL=", "RUBRIC_DATA_DIR="+m.data, "TMPDIR="+filepath.Join(m.data, "tmp"),
		"RUBRIC_EMBEDDING_MODEL=none", "RUBRIC_LOG_LEVEL=warn", "RUBRIC_PUBLIC_URL="+m.base)
	return cmd
}

// run returns what a command printed.
func (m *machine) run(args ...string) string {
	m.t.Helper()
	out, err := m.command(args...).Output()
	if err != nil {
		m.t.Fatalf("rubric %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// start runs a command that signal can reach.
func (m *machine) start(args ...string) (*exec.Cmd, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cmd, ended := m.command(args...), make(chan struct{})
	if err := cmd.Start(); err != nil {
		panic(err)
	}
	m.running[cmd] = ended
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	return cmd, ended
}

// signal ends every Rubric process that the machine started.
func (m *machine) signal(s syscall.Signal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for cmd := range m.running {
		_ = cmd.Process.Signal(s)
	}
	for cmd, ended := range m.running {
		<-ended
		delete(m.running, cmd)
	}
}

// serve starts the web app, always at the same address.
func (m *machine) serve() <-chan struct{} {
	if m.base == "" {
		free := apptest.Must(net.Listen("tcp", "127.0.0.1:0"))
		m.base = "http://" + free.Addr().String()
		free.Close()
	}
	_, ended := m.start("serve", "--listen", strings.TrimPrefix(m.base, "http://"))
	return ended
}

// open starts the web app, and makes an admin with an API token.
func (m *machine) open() {
	m.serve()
	link := m.run("admin", "invite", "--role", "admin") // returns once Postgres is installed and up
	m.ask("GET /readyz", nil)
	reply, err := http.PostForm(link, url.Values{"name": {"admin"}, "password": {apptest.Password}})
	apptest.Check(m.t, err)
	reply.Body.Close()
	m.token = m.run("admin", "token", "admin")
}

// try makes a request once. A reply that broke off has the status 0.
func (m *machine) try(route string, body []byte) (int, []byte) {
	method, path, _ := strings.Cut(route, " ")
	r := apptest.Must(http.NewRequest(method, m.base+path, bytes.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+m.token)
	reply, err := (&http.Client{Timeout: patience}).Do(r)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return 0, []byte(err.Error())
	}
	return reply.StatusCode, text
}

// ask repeats a request, as a client would, until it is acknowledged.
func (m *machine) ask(route string, body []byte) (text []byte) {
	m.t.Helper()
	m.await(route, func() bool {
		var status int
		if status, text = m.try(route, body); status/100 == 4 {
			m.t.Fatalf("%s gave %d: %s", route, status, text)
		}
		return status == http.StatusOK
	})
	return text
}

func (m *machine) await(what string, done func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("still waiting, after %v, for %s", patience, what)
		}
	}
}

// query reads one value from the machine's own Postgres, through the socket in its data folder.
func (m *machine) query(sql string, args ...any) (value string, err error) {
	home, err := os.Open(filepath.Join(m.data, "postgres"))
	if err != nil {
		return "", err
	}
	defer home.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, fmt.Sprintf("host=/proc/self/fd/%d port=5432 user=rubric dbname=postgres sslmode=disable", home.Fd()))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	return value, conn.QueryRow(ctx, "SELECT coalesce(("+sql+")::text, '')", args...).Scan(&value)
}

func (m *machine) write(name string, content []byte) string {
	apptest.Check(m.t, os.WriteFile(filepath.Join(m.work, name), content, 0o600))
	return name
}
