package catalog

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize/english"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/terminology"
	"rubric/internal/terminology/systems"
)

var errCancelled = errors.New("import cancelled")

// ImportJob has a worker import uploaded files.
type ImportJob struct {
	Import int64 `json:"import"`
}

// Kind names the job in the queue.
func (ImportJob) Kind() string { return "import_dictionary" }

// QueueImport hands stored files to a worker.
func (c *Catalog) QueueImport(ctx context.Context, by account.User, kind, name string, files []int64) error {
	if err := by.Require(account.Lead); err != nil {
		return err
	}
	system, err := systems.Find(kind)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fault.Invalid("Choose the files or the folder to import.")
	}
	return c.queue(ctx, by, system, name, files)
}

func (c *Catalog) queue(ctx context.Context, by account.User, system *terminology.System, name string, files []int64) error {
	return c.db.InTx(ctx, func(tx *store.Tx) error {
		id, err := tx.AddDictionaryImport(ctx, store.AddDictionaryImportParams{Kind: system.Kind, Version: name, FileIds: files, UserID: by.ID})
		if err != nil {
			return err
		}
		return tx.Enqueue(ctx, ImportJob{id})
	})
}

// Imports lists the uploads in progress and those that ended lately.
func (c *Catalog) Imports(ctx context.Context) ([]store.DictionaryImport, error) {
	return c.db.RecentDictionaryImports(ctx)
}

// CancelImport stops an upload's import at its next report of progress.
func (c *Catalog) CancelImport(ctx context.Context, by account.User, id int64) error {
	if err := by.Require(account.Lead); err != nil {
		return err
	}
	return c.db.EndDictionaryImport(ctx, id, "cancelled", "Cancelled. Nothing was loaded.")
}

// WorkImport does an ImportJob. A fault in the files ends it; any other error is worth a retry.
func (c *Catalog) WorkImport(ctx context.Context, job ImportJob) error {
	upload, err := c.db.DictionaryImport(ctx, job.Import)
	if err != nil || upload.State != "running" {
		return err
	}
	v, err := c.importUpload(ctx, upload)
	switch f := fault.From(err); {
	case err == nil:
		err = c.db.EndDictionaryImport(ctx, upload.ID, "done", fmt.Sprintf("%s is ready, with %s.", v.Title(), english.Plural(int(v.Codes), "code", "")))
	case f != nil:
		err = c.db.EndDictionaryImport(ctx, upload.ID, "failed", f.Message+" Nothing was loaded.")
	case errors.Is(err, errCancelled):
		err = nil
	}
	if err != nil {
		return err
	}
	return c.db.DropFiles(ctx, upload.FileIds)
}

// AbandonImport records that an ImportJob will not be tried again.
func (c *Catalog) AbandonImport(ctx context.Context, job ImportJob, _ error) error {
	return c.db.EndDictionaryImport(ctx, job.Import, "failed", "Rubric failed to import this, and its log says why. Nothing was loaded.")
}

// RetryImport queues an abandoned job's files again, which are kept for a day.
func (c *Catalog) RetryImport(ctx context.Context, by account.User, job ImportJob) error {
	upload, err := c.db.DictionaryImport(ctx, job.Import)
	if err != nil {
		return err
	}
	if len(upload.FileIds) == 0 {
		return c.QueueFetch(ctx, by, upload.Kind)
	}
	return c.QueueImport(ctx, by, upload.Kind, upload.Version, upload.FileIds)
}

func (c *Catalog) importUpload(ctx context.Context, upload store.DictionaryImport) (Version, error) {
	by, err := (&account.Service{DB: c.db}).User(ctx, upload.UserID)
	if err != nil {
		return Version{}, err
	}
	dir, err := os.MkdirTemp("", "rubric-upload-")
	if err != nil {
		return Version{}, err
	}
	defer os.RemoveAll(dir)
	files := make([]dataset.File, len(upload.FileIds))
	for i, id := range upload.FileIds {
		if files[i], err = c.db.FetchFile(ctx, id, dir); err != nil {
			return Version{}, err
		}
	}
	report := func(p Progress) error {
		running, err := c.db.ReportDictionaryImport(ctx, store.ReportDictionaryImportParams{
			ID: upload.ID, Stage: p.Stage, Done: int32(p.Done), Total: int32(p.Total),
		})
		if err == nil && running == 0 {
			return errCancelled
		}
		return err
	}
	if len(files) == 0 {
		return c.Fetch(ctx, by, upload.Kind, report)
	}
	return c.Import(ctx, by, upload.Kind, upload.Version, files, report)
}
