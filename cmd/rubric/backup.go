package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"rubric/internal/app"
	"rubric/internal/backup"
	"rubric/internal/install"
	"rubric/internal/store"
)

type backupCommand struct {
	File string `arg:"" help:"File to write, such as rubric-2026-12-31.zip. It holds all study data."`
}

func (c *backupCommand) Run(s *session) error {
	m, err := s.writeBackup(s.Database.URL, c.File)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.err, "%s holds Rubric as it stood at %s. Studies: %d.\n", c.File, m.Taken.UTC().Format(time.RFC3339), m.Studies)
	return s.record("backup", map[string]any{"file": c.File, "taken": m.Taken})
}

func (s *session) writeBackup(database, path string) (m backup.Manifest, err error) {
	err = writeWhole(path, func(w io.Writer) error {
		m, err = backup.Write(s.ctx, database, w)
		return err
	})
	return m, err
}

func (s *session) record(kind string, detail any) error {
	return s.DB.InTx(s.ctx, func(tx *store.Tx) error {
		_, err := tx.Log(s.ctx, s.user.Actor, store.Change{Kind: kind, Detail: detail})
		return err
	})
}

type restoreCommand struct {
	File    string `arg:"" help:"A file that rubric backup wrote."`
	Replace bool   `help:"Replace the data that is there, after backing it up into the data folder."`
}

func (c *restoreCommand) runUnopened(s *session, config app.Config) (err error) {
	file, err := backup.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	database, err := app.Reach(s.ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	detail := map[string]any{"file": c.File, "taken": file.Taken}
	var setAside func() error
	if c.Replace {
		setAside = func() error {
			dir, err := install.DataDir()
			if err != nil {
				return err
			}
			path := filepath.Join(dir, time.Now().UTC().Format("replaced-20060102-150405.000.zip"))
			replaced, err := s.writeBackup(database.URL, path)
			if err == nil {
				detail["replaced"] = replaced.Anchors
				fmt.Fprintf(s.err, "What was there is kept in %s.\n", path)
			}
			return err
		}
	}
	if err := file.Restore(s.ctx, database.URL, setAside); err != nil {
		return err
	}
	return s.open(config, func() error {
		fmt.Fprintf(s.out, "Rubric is as it stood at %s. Studies: %d.\n", file.Taken.UTC().Format(time.RFC3339), file.Studies)
		return errors.Join(s.verify(file.Anchors), s.record("restore", detail))
	})
}
