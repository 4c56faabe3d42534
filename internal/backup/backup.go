// Package backup copies a running Rubric's database into one file, and back.
//
// The file is a zip of a manifest and of pg_dump's plain SQL, so it can be read
// without Rubric.
package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"rubric/internal/audit"
	"rubric/internal/fault"
	"rubric/internal/localdb"
	"rubric/internal/store"
	"rubric/migrations"
)

const (
	manifestName = "manifest.json"
	dumpName     = "database.sql"
)

// Manifest says what a backup holds.
type Manifest struct {
	Format  int            `json:"rubric_format"`
	Taken   time.Time      `json:"taken"`
	Studies int            `json:"studies"`
	Anchors []audit.Anchor `json:"anchors"`
}

// Write copies the database as it stands at one moment. Nobody has to wait for it.
func Write(ctx context.Context, database string, w io.Writer) (m Manifest, err error) {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return m, err
	}
	defer conn.Close(ctx)
	view, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return m, err
	}
	var moment string
	m.Format = migrations.Format
	if err := view.QueryRow(ctx, `SELECT pg_export_snapshot(), now(), count(*) FROM studies`).Scan(&moment, &m.Taken, &m.Studies); err != nil {
		return m, err
	}
	if m.Anchors, err = audit.Anchors(ctx, store.New(view)); err != nil {
		return m, err
	}

	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	entry := func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.Taken})
	}
	out, err := entry(manifestName)
	if err != nil {
		return m, err
	}
	if err := json.NewEncoder(out).Encode(m); err != nil {
		return m, err
	}
	if out, err = entry(dumpName); err != nil {
		return m, err
	}
	// A session or a link that has since ended must not come back with a restore.
	err = client(ctx, database, nil, out, "pg_dump", "--snapshot", moment, "--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces",
		"--exclude-table-data", "sessions", "--exclude-table-data", "invitations")
	if err != nil {
		return m, err
	}
	return m, archive.Close()
}

// client runs one of Postgres's programs on the database.
func client(ctx context.Context, database string, in io.Reader, out io.Writer, program string, args ...string) error {
	bin, err := localdb.Programs(ctx)
	if err != nil {
		return err
	}
	env := os.Environ()
	// Any user of the machine can read a command line.
	if address, err := url.Parse(database); err == nil && address.User != nil {
		if password, ok := address.User.Password(); ok {
			address.User = url.User(address.User.Username())
			database, env = address.String(), append(env, "PGPASSWORD="+password)
		}
	}
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, filepath.Join(bin, program), append(args, "--no-password", "--dbname", database)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, in, out, &complaints
	err = cmd.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
		return fault.Invalid("%s failed (%v). %s", program, err, strings.TrimSpace(complaints.String()))
	}
	return err
}
