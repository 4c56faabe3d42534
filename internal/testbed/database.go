package testbed

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"rubric/internal/localdb"
)

var (
	// serverDir is the same for all test processes, so that they share one server.
	serverDir = filepath.Join(os.TempDir(), fmt.Sprintf("rubric-test-postgres-%d", os.Geteuid()))
	databases atomic.Int64
	tidied    sync.Once
)

// Database returns the URL of a new, empty database, which is dropped when the
// test ends. The server runs only while some test is using it.
func Database(t testing.TB) string {
	t.Helper()
	ctx := context.Background()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("test database: %v", err)
		}
	}
	server, err := localdb.Start(ctx, serverDir)
	check(err)
	t.Cleanup(func() { check(server.Close()) })
	admin, err := pgx.Connect(ctx, server.URL())
	check(err)
	t.Cleanup(func() { check(admin.Close(ctx)) })
	tidied.Do(func() { check(tidy(ctx, admin)) })

	name := fmt.Sprintf("test_%d_%d", os.Getpid(), databases.Add(1))
	_, err = admin.Exec(ctx, "CREATE DATABASE "+name+" TEMPLATE template0")
	check(err)
	t.Cleanup(func() { check(drop(ctx, admin, name)) })

	address, err := url.Parse(server.URL())
	check(err)
	address.Path = "/" + name
	return address.String()
}

func drop(ctx context.Context, admin *pgx.Conn, name string) error {
	_, err := admin.Exec(ctx, "DROP DATABASE IF EXISTS "+pgx.Identifier{name}.Sanitize()+" WITH (FORCE)")
	return err
}

// tidy drops what killed test processes left, and turns off fsync, which would
// make each test wait for the disk.
func tidy(ctx context.Context, admin *pgx.Conn) error {
	var fsync string
	if err := admin.QueryRow(ctx, "SHOW fsync").Scan(&fsync); err != nil {
		return err
	}
	if fsync == "on" {
		for _, statement := range []string{"ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()"} {
			if _, err := admin.Exec(ctx, statement); err != nil {
				return err
			}
		}
	}
	rows, _ := admin.Query(ctx, "SELECT datname FROM pg_database")
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, name := range names {
		var pid, n int
		if _, notATest := fmt.Sscanf(name, "test_%d_%d", &pid, &n); notATest != nil {
			continue
		}
		if pid == os.Getpid() || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			err = errors.Join(err, drop(ctx, admin, name))
		}
	}
	return err
}
