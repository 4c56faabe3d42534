package app

import (
	"context"

	"rubric/internal/install"
	"rubric/internal/localdb"
)

// Database is a Postgres that can be connected to.
type Database struct {
	URL   string
	local *localdb.Server
}

// Reach finds the database, starting the private one if need be. It leaves the schema alone.
func Reach(ctx context.Context, config Config) (Database, error) {
	if config.DatabaseURL != "" {
		return Database{URL: config.DatabaseURL}, nil
	}
	dir, err := install.DataDir()
	if err != nil {
		return Database{}, err
	}
	local, err := localdb.Start(ctx, dir)
	if err != nil {
		return Database{}, err
	}
	return Database{local.URL(), local}, nil
}

// Close lets go of the private Postgres, which stops with its last user.
func (d Database) Close() error {
	if d.local == nil {
		return nil
	}
	return d.local.Close()
}
