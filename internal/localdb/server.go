// Package localdb runs Rubric's private Postgres: a Unix socket in a closed
// folder, no TCP port, fsync on.
//
// Processes that use one data folder share one server, and the last one out
// stops it. They agree through three file locks, which the kernel releases
// however a process ends:
//
//	postgres.gate   held by whoever is starting or stopping the server
//	postgres.users  held, shared, by each Rubric process that uses it
//	postgres.alive  held by Postgres itself, until its last process has gone
package localdb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgconn"

	"rubric/internal/fault"
)

const (
	poll       = 10 * time.Millisecond  // while waiting for a lock, a start or a stop
	watchEvery = 250 * time.Millisecond // between checks that the server still runs
	// patience bounds a start or a stop. Crash recovery replays up to max_wal_size.
	patience = 10 * time.Minute
)

// Server is this process's share in the private Postgres.
type Server struct {
	cluster
	url       string
	users     *flock.Flock
	stopWatch context.CancelFunc
	watching  sync.WaitGroup
	close     func() error
}

// Start joins the server that runs in dataDir, first installing, creating or
// starting it as need be. Until Close, a server that dies is started again.
// ctx bounds only the start.
func Start(ctx context.Context, dataDir string) (*Server, error) {
	dataDir, err := filepath.Abs(dataDir)
	if err != nil {
		return nil, err
	}
	s := &Server{cluster: cluster{dataDir: dataDir}}
	s.users = flock.New(s.path("postgres.users"))
	if err := s.open(); err != nil {
		return nil, err
	}
	s.close = sync.OnceValue(s.leave)
	if s.url, err = s.address(); err == nil {
		err = s.gated(ctx, func(ctx context.Context) error {
			if err := s.users.RLock(); err != nil {
				return err
			}
			return s.ensure(ctx)
		})
	}
	if err != nil {
		if s.users.RLocked() {
			return nil, errors.Join(err, s.close())
		}
		return nil, errors.Join(err, s.home.Close())
	}
	watchCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.stopWatch = cancel
	s.watching.Go(func() { s.watch(watchCtx) })
	return s, nil
}

// URL returns the connection string. It is good, also in other processes of
// the same user, until Close.
func (s *Server) URL() string { return s.url }

// Close gives up this process's share, and stops the server if it was the last.
func (s *Server) Close() error {
	s.stopWatch()
	s.watching.Wait()
	return s.close()
}

func (s *Server) leave() error {
	defer s.home.Close()
	defer s.users.Close()
	return s.gated(context.Background(), func(ctx context.Context) error {
		if err := s.users.Unlock(); err != nil {
			return err
		}
		last, err := s.users.TryLock()
		if err != nil || !last {
			return err
		}
		return errors.Join(s.stop(ctx), s.users.Unlock())
	})
}

func (s *Server) gated(ctx context.Context, do func(context.Context) error) error {
	gate := flock.New(s.path("postgres.gate"))
	if _, err := gate.TryLockContext(ctx, poll); err != nil {
		return fmt.Errorf("lock the data folder: %w", err)
	}
	defer gate.Close()
	return do(ctx)
}

// ensure returns once the server accepts connections. The caller holds the gate.
func (s *Server) ensure(ctx context.Context) error {
	launched := false
	var refusal error
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if !s.alive() {
			if launched {
				return fault.Invalid("Postgres did not start. The end of %s says:\n%s", s.path(logName), s.logTail())
			}
			if err := s.launch(ctx); err != nil {
				return err
			}
			launched, deadline = true, time.Now().Add(patience)
		}
		var conn *pgconn.PgConn
		if conn, refusal = pgconn.Connect(ctx, s.url); refusal == nil {
			return conn.Close(ctx)
		}
		// Class 57 is "starting up" or "shutting down"; any other answer is final.
		if answer, ok := errors.AsType[*pgconn.PgError](refusal); ok && !strings.HasPrefix(answer.Code, "57") {
			break
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
	return fmt.Errorf("connect to the private Postgres: %w", refusal)
}

func (s *Server) watch(ctx context.Context) {
	for wait := watchEvery; sleep(ctx, wait) == nil; {
		if s.alive() {
			wait = watchEvery
			continue
		}
		slog.Warn("the private Postgres has stopped; starting it again")
		if err := s.gated(ctx, s.ensure); err != nil && ctx.Err() == nil {
			slog.Error("restart the private Postgres", "error", err)
			wait = min(2*wait, 10*time.Second)
		}
	}
}

// maxSocketDir leaves room for the socket's name in a path of 104 bytes.
const maxSocketDir = 88

func (s *Server) address() (string, error) {
	dir := s.home.Name()
	// Clients read a comma as a list of hosts.
	if len(dir) > maxSocketDir || strings.Contains(dir, ",") {
		self, err := filepath.EvalSymlinks("/proc/self")
		if err != nil {
			return "", fault.Invalid("The path %s cannot hold a socket on this system. Choose a shorter RUBRIC_DATA_DIR, with no comma.", dir)
		}
		dir = fmt.Sprintf("%s/fd/%d", self, s.home.Fd())
	}
	// Naming the port and sslmode keeps PGPORT and PGSSLMODE from applying. libpq does not read + as a space.
	host := strings.ReplaceAll(url.QueryEscape(dir), "+", "%20")
	return "postgres://" + superuser + "@/postgres?host=" + host + "&port=5432&sslmode=disable", nil
}

func (c *cluster) logTail() string {
	text, _ := os.ReadFile(c.path(logName))
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-6):], "\n")
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
