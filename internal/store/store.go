// Package store is Rubric's Postgres: the queries that sqlc generates from
// queries/, transactions, the event log, and the job queue's front door.
package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// minPool is the least that a pool may grow to: workers, pages and River's
// own upkeep each need connections, however few cores there are.
const minPool = 16

// DB is an open, migrated database.
type DB struct {
	*Queries
	Pool *pgxpool.Pool
	// Process names this process's connections, which is how the others see that it lives.
	Process string
	// Replaced ends when this process finds that a backup was restored under it.
	Replaced context.Context

	replace context.CancelFunc
	tables  atomic.Uint32 // the identity of the tables that Open saw
	jobs    *river.Client[pgx.Tx]
}

// Open connects to a database and brings its schema up to date.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database address: %w", err)
	}
	// The vector types cannot be registered until a migration has created them.
	if err := migrate(ctx, config.Copy()); err != nil {
		return nil, fmt.Errorf("migrate the database: %w", err)
	}
	db := &DB{Process: "rubric-" + rand.Text()}
	config.ConnConfig.RuntimeParams["application_name"] = db.Process
	config.MaxConns = max(config.MaxConns, minPool)
	config.AfterConnect = db.admit
	db.Replaced, db.replace = context.WithCancel(context.Background())
	if db.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	db.Queries = New(db.Pool)
	if err := db.Pool.Ping(ctx); err != nil {
		db.Close()
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if db.jobs, err = river.NewClient(riverpgxv5.New(db.Pool), &river.Config{}); err != nil {
		db.Close()
		return nil, fmt.Errorf("open the job queue: %w", err)
	}
	return db, nil
}

// Close waits for connections in use, then closes them all.
func (db *DB) Close() { db.Pool.Close() }

// Tx is one use case's transaction: its state, events and jobs commit together.
type Tx struct {
	*Queries
	tx   pgx.Tx
	jobs *river.Client[pgx.Tx]
}

// InTx commits what do did, unless it returns an error.
func (db *DB) InTx(ctx context.Context, do func(*Tx) error) error {
	return db.inTx(ctx, pgx.TxOptions{}, do)
}

// InView lets do read the database as it stood at one moment. Such reads are
// large, so each is planned for its own arguments.
func (db *DB) InView(ctx context.Context, do func(*Tx) error) error {
	return db.inTx(ctx, pgx.TxOptions{BeginQuery: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan"}, do)
}

func (db *DB) inTx(ctx context.Context, options pgx.TxOptions, do func(*Tx) error) error {
	return pgx.BeginTxFunc(ctx, db.Pool, options, func(tx pgx.Tx) error {
		return do(&Tx{Queries: New(tx), tx: tx, jobs: db.jobs})
	})
}

// Enqueue adds jobs, which exist only if the transaction commits. Their
// arguments hold ids, never clinical text.
func (tx *Tx) Enqueue(ctx context.Context, jobs ...river.JobArgs) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i].Args = job
	}
	_, err := tx.jobs.InsertManyTx(ctx, tx.tx, params)
	return err
}
