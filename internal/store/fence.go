package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	pgxvector "github.com/pgvector/pgvector-go/pgx"
)

// ErrReplaced says that a backup was restored under this process. What it has
// cached by id may now be wrong, so it gets no more connections.
var ErrReplaced = errors.New("a backup has been restored into the database")

// Advisory lock (0, 1) is shared by every connection, for a restore to take from them.
// The keepalives end, within a minute, the sessions of a machine that has
// vanished, which frees its locks and its jobs.
const enter = `
SELECT pg_advisory_lock_shared(0, 1), set_config('tcp_keepalives_idle', '20', false),
    set_config('tcp_keepalives_interval', '5', false), set_config('tcp_keepalives_count', '4', false)`

// admit prepares a new connection, unless the tables are no longer those that Open saw.
func (db *DB) admit(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, enter); err != nil {
		return err
	}
	var tables uint32
	if err := conn.QueryRow(ctx, `SELECT 'events'::regclass::oid`).Scan(&tables); err != nil {
		return err
	}
	if db.tables.CompareAndSwap(0, tables); db.tables.Load() != tables {
		db.replace()
		return ErrReplaced
	}
	return pgxvector.RegisterTypes(ctx, conn)
}

// Evict cuts every Rubric process off from a database, and keeps them out, and
// new ones from migrating it, until conn closes.
func Evict(ctx context.Context, conn *pgx.Conn) error {
	if err := New(conn).HoldMigrations(ctx); err != nil {
		return err
	}
	bouncer, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return err
	}
	defer bouncer.Close(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	held := make(chan error, 1)
	go func() {
		_, err := conn.Exec(ctx, `SELECT pg_advisory_lock(0, 1)`) // newcomers queue behind this
		held <- err
	}()
	const cutOff = `
SELECT pg_terminate_backend(pid) FROM pg_locks
WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (0, 1, 2) AND mode = 'ShareLock' AND granted
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	for {
		select {
		case err := <-held:
			return err
		case <-time.After(50 * time.Millisecond):
		}
		if _, err := bouncer.Exec(ctx, cutOff); err != nil {
			cancel()
			return errors.Join(err, <-held)
		}
	}
}
