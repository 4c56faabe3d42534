package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"rubric/internal/app"
	"rubric/internal/localdb"
)

// Scratch calls use with a Rubric that has another's dictionaries and nothing
// else, on a private Postgres that is then deleted. Labels therefore never
// teach real studies, nor enter their audit trail.
func Scratch(ctx context.Context, from *app.App, use func(*app.App) error) (err error) {
	dir, err := os.MkdirTemp("", "rubric-scratch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := localdb.Start(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	a, err := app.Open(ctx, app.Config{DatabaseURL: server.URL(), EmbeddingModel: from.Config.EmbeddingModel})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	if _, err := a.DB.Pool.Exec(ctx, "ALTER DATABASE "+a.DB.Pool.Config().ConnConfig.Database+" SET synchronous_commit = off"); err != nil {
		return err
	}
	a.DB.Pool.Reset()
	for _, table := range []string{"dictionaries", "concepts", "annexes", "embeddings"} {
		if err := copyTable(ctx, from, a, table); err != nil {
			return fmt.Errorf("copy %s: %w", table, err)
		}
	}
	return use(a)
}

func copyTable(ctx context.Context, from, to *app.App, table string) error {
	source, err := from.DB.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer source.Release()
	target, err := to.DB.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer target.Release()
	r, w := io.Pipe()
	var both errgroup.Group
	both.Go(func() error {
		_, err := source.Conn().PgConn().CopyTo(ctx, w, "COPY "+table+" TO STDOUT (FORMAT binary)")
		return errors.Join(err, w.CloseWithError(err))
	})
	both.Go(func() error {
		_, err := target.Conn().PgConn().CopyFrom(ctx, r, "COPY "+table+" FROM STDIN (FORMAT binary)")
		return errors.Join(err, r.CloseWithError(err))
	})
	return both.Wait()
}
