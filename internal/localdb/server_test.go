package localdb

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"rubric/internal/fault"
)

// TestMain lets the test binary act as a second Rubric process.
func TestMain(m *testing.M) {
	dir := os.Getenv("LOCALDB_TEST_JOIN")
	if dir == "" {
		os.Exit(m.Run())
	}
	s, err := Start(context.Background(), dir)
	if err != nil {
		panic(err)
	}
	fmt.Println(s.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
	if err := s.Close(); err != nil {
		panic(err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, dir string) *Server {
	t.Helper()
	s, err := Start(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// join starts another process, in its own process group, that uses dir until its stdin closes.
func join(t *testing.T, dir string) (cmd *exec.Cmd, stdin io.Closer, url string) {
	t.Helper()
	cmd = exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), "LOCALDB_TEST_JOIN="+dir), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { stdin.Close(); _ = cmd.Wait() })
	url, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	return cmd, stdin, strings.TrimSpace(url)
}

func query(ctx context.Context, url, sql string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func expect(t *testing.T, url, sql, want string) {
	t.Helper()
	if got, err := query(t.Context(), url, sql); err != nil || got != want {
		t.Fatalf("%s gave %q, %v; want %q", sql, got, err, want)
	}
}

func postmaster(t *testing.T, c *cluster) int {
	t.Helper()
	pid, err := strconv.Atoi(c.pidFile()[0])
	must(t, err)
	return pid
}

// The steps share one cluster, since making one is the slow part.
func TestPrivatePostgres(t *testing.T) {
	closed := t.TempDir()
	must(t, os.Chmod(closed, 0o700))
	dir := filepath.Join(closed, strings.Repeat("a long, awkward ñame ", 8))
	c := &cluster{dataDir: dir}
	const kept = "SELECT verbatim FROM kept"

	t.Run("works at a long path behind a closed folder", func(t *testing.T) {
		s := start(t, dir)
		expect(t, s.URL(), "CREATE EXTENSION vector; CREATE TABLE kept (verbatim text UNIQUE); INSERT INTO kept VALUES (lower('MÉNIÈRE 头痛')); "+kept, "ménière 头痛")
		expect(t, s.URL(), "SELECT current_setting('listen_addresses') || current_setting('fsync')", "on")
		for _, path := range []string{closed, dir, c.path("postgres")} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("%s is open to others", path)
			}
		}
		bin, err := Programs(t.Context())
		must(t, err)
		if output, err := exec.Command(filepath.Join(bin, "psql"), "-Xc", kept, s.URL()).CombinedOutput(); err != nil {
			t.Errorf("psql: %v: %s", err, output)
		}
	})

	t.Run("keeps clinical text out of its log", func(t *testing.T) {
		s := start(t, dir)
		for _, sql := range []string{"INSERT INTO kept " + kept, "SELECT 'ménière'::int"} {
			if _, err := query(t.Context(), s.URL(), sql); err == nil {
				t.Fatal("no error from", sql)
			}
		}
		must(t, s.Close())
		if log, err := os.ReadFile(c.path(logName)); err != nil || strings.Contains(string(log), "ménière") {
			t.Errorf("%v: %s", err, log)
		}
	})

	t.Run("is stopped by the last one out", func(t *testing.T) {
		first := start(t, dir)
		other, stdin, url := join(t, dir)
		must(t, first.Close())
		expect(t, url, kept, "ménière 头痛")
		stdin.Close()
		must(t, other.Wait())
		if c.alive() {
			t.Error("still running")
		}
	})

	for name, signal := range map[string]syscall.Signal{"Ctrl-C": syscall.SIGINT, "a killed Rubric": syscall.SIGKILL} {
		t.Run("outlives "+name, func(t *testing.T) {
			other, _, _ := join(t, dir)
			before := postmaster(t, c)
			must(t, syscall.Kill(-other.Process.Pid, signal))
			_ = other.Wait()
			s := start(t, dir)
			if postmaster(t, c) != before {
				t.Error("the server was restarted")
			}
			must(t, s.Close())
			if c.alive() {
				t.Error("still running")
			}
		})
	}

	t.Run("comes back when it is killed", func(t *testing.T) {
		s := start(t, dir)
		expect(t, s.URL(), "INSERT INTO kept VALUES ('fever') RETURNING 1", "1")
		before := postmaster(t, c)
		must(t, syscall.Kill(before, syscall.SIGKILL))
		ctx, cancel := context.WithTimeout(t.Context(), patience/10)
		defer cancel()
		for count := ""; count != "2"; count, _ = query(ctx, s.URL(), "SELECT count(*) FROM kept") {
			must(t, sleep(ctx, 5*poll))
		}
		if postmaster(t, c) == before {
			t.Error("the server was never killed")
		}
	})

	t.Run("ignores a stale pid that is in use again", func(t *testing.T) {
		must(t, os.WriteFile(c.path("postgres/data/postmaster.pid"), []byte("1\n/x\n0\n5432\n..\n"), 0o600))
		expect(t, start(t, dir).URL(), "SELECT count(*) FROM kept", "2")
	})

	t.Run("leaves another major version alone", func(t *testing.T) {
		version := c.path("postgres/data/PG_VERSION")
		must(t, os.WriteFile(version, []byte("17\n"), 0o600))
		if _, err := Start(t.Context(), dir); fault.From(err) == nil || !strings.Contains(err.Error(), "Postgres 17") {
			t.Fatalf("got %v", err)
		}
		must(t, os.WriteFile(version, []byte(major+"\n"), 0o600))
		expect(t, start(t, dir).URL(), "SELECT count(*) FROM kept", "2")
	})
}

func BenchmarkWarmStart(b *testing.B) {
	dir := b.TempDir()
	cycle := func() {
		s, err := Start(b.Context(), dir)
		if err == nil {
			err = s.Close()
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	cycle()
	for b.Loop() {
		cycle()
	}
}
