package backup

import (
	"archive/zip"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"

	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/migrations"
)

//go:embed clear.sql
var clearDatabase string

// File is an open backup.
type File struct {
	Manifest
	*zip.ReadCloser
}

// Open reads a backup through, so that damage shows before anything is changed.
func Open(path string) (*File, error) {
	archive, err := zip.OpenReader(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fault.Invalid("Cannot read %s: %v.", path, pathErr.Err)
	}
	f := &File{ReadCloser: archive}
	if err == nil {
		if err = f.check(); err != nil {
			f.Close()
		}
	}
	if err != nil && fault.From(err) == nil {
		return nil, fault.Invalid("%s is not a whole Rubric backup (%v).", path, err)
	}
	return f, err
}

func (f *File) check() error {
	manifest, err := fs.ReadFile(f, manifestName)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(manifest, &f.Manifest); err != nil {
		return err
	}
	if f.Format < 1 {
		return errors.New("its manifest names no format")
	}
	if f.Format > migrations.Format {
		return fault.Conflict("This backup is from a newer Rubric (format %d; this one knows %d). Use that release or a later one.", f.Format, migrations.Format)
	}
	dump, err := f.Open(dumpName)
	if err != nil {
		return err
	}
	defer dump.Close()
	_, err = io.Copy(io.Discard, dump)
	return err
}

// Restore makes a database hold the backup: all of it, or nothing changes.
// Running Rubric processes are cut off meanwhile, and then start over.
//
// A database that has been used is replaced only if setAside is given. It is
// called once nobody can write any more, to keep what is about to be replaced.
func (f *File) Restore(ctx context.Context, database string, setAside func() error) error {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	mayReplace := func() (bool, error) {
		used, err := inUse(ctx, conn)
		if used && setAside == nil {
			err = fault.Conflict("This Rubric already holds data. Restore into a new data folder or database, or add --replace.")
		}
		return used, err
	}
	if _, err := mayReplace(); err != nil {
		return err
	}
	if err := store.Evict(ctx, conn); err != nil {
		return err
	}
	used, err := mayReplace()
	if err == nil && used {
		err = setAside()
	}
	if err != nil {
		return err
	}
	dump, err := f.Open(dumpName)
	if err != nil {
		return err
	}
	defer dump.Close()
	// Not psql's own single transaction, which would commit a script that broke off.
	script := io.MultiReader(strings.NewReader(clearDatabase), dump, strings.NewReader("\nCOMMIT;\nANALYZE;\n"))
	return client(ctx, database, script, io.Discard, "psql", "--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", "--set", "VERBOSITY=terse")
}

// inUse reports whether anyone has done anything in a database.
func inUse(ctx context.Context, conn *pgx.Conn) (used bool, err error) {
	var tables, rubric bool
	const look = `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema()), to_regclass('chain_heads') IS NOT NULL`
	if err := conn.QueryRow(ctx, look).Scan(&tables, &rubric); err != nil || !tables {
		return false, err
	}
	if !rubric {
		return false, fault.Conflict("This database holds tables that are not Rubric's. Restore into an empty one.")
	}
	return used, conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM chain_heads)`).Scan(&used)
}
