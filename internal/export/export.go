// Package export writes coded datasets, alone or pooled, and keeps each export
// with its manifest so that it can be downloaded again, byte for byte.
package export

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Service is the export use cases.
type Service struct{ Studies *study.Service }

// Layout says what an export's rows and columns are.
type Layout string

// The layouts, as docs/exports.md describes them.
const (
	SDTM      Layout = "sdtm"      // the records, with SDTM's coding variables filled
	Delivered Layout = "delivered" // the records untouched, followed by their coding
	Listing   Layout = "terms"     // a row for each distinct term
)

// Layouts lists the layouts, the usual one first.
var Layouts = []Layout{SDTM, Delivered, Listing}

// Request says what to export. The datasets of each domain are pooled into one file.
type Request struct {
	Datasets []int64 `json:"datasets"`
	Format   string  `json:"format"`
	Layout   Layout  `json:"layout"`
	// Versions names, as KIND@VERSION, the versions to pool onto. For any other
	// kind it is the newest that the pooled datasets use.
	Versions []string `json:"versions,omitempty"`
}

// Export is a stored export. Its manifest is empty until its state is Done.
type Export struct {
	store.Export
	Request  Request
	Manifest Manifest
}

// The states of an export.
const (
	Running = "running"
	Done    = "done"
	Failed  = "failed"
)

// Job has a worker make an export.
type Job struct {
	Export int64     `json:"export"`
	At     time.Time `json:"-"` // when to begin; zero for now
}

// InsertOpts delays the job.
func (j Job) InsertOpts() river.InsertOpts { return river.InsertOpts{ScheduledAt: j.At} }

// standby is how long a worker leaves an export to whoever else is making it.
const standby = 5 * time.Second

// Kind names the job in the queue.
func (Job) Kind() string { return "export" }

// Queue hands an export to a worker.
func (s *Service) Queue(ctx context.Context, by account.User, r Request) (Export, error) {
	return s.add(ctx, by, r, func(tx *store.Tx, id int64) error { return tx.Enqueue(ctx, Job{Export: id}) })
}

// Make makes an export and returns when it is stored. Should this process die, a worker finishes it.
func (s *Service) Make(ctx context.Context, by account.User, r Request) (Export, error) {
	e, err := s.add(ctx, by, r, func(tx *store.Tx, id int64) error { return tx.Enqueue(ctx, Job{id, time.Now().Add(standby)}) })
	if err != nil {
		return e, err
	}
	if err := s.work(ctx, e.ID, false); err != nil {
		_ = s.Abandon(context.WithoutCancel(ctx), Job{Export: e.ID}, err) // the first error is the one to report
		return e, err
	}
	return s.Get(ctx, by, e.ID)
}

// Dataset makes an export of one dataset in the Delivered layout, and writes it to w.
func (s *Service) Dataset(ctx context.Context, by account.User, id int64, format string, w io.Writer) error {
	e, err := s.Make(ctx, by, Request{Datasets: []int64{id}, Format: format, Layout: Delivered})
	if err != nil {
		return err
	}
	return s.Copy(ctx, e, e.Manifest.Files[0].Name, w)
}

func (s *Service) add(ctx context.Context, by account.User, r Request, then func(*store.Tx, int64) error) (e Export, err error) {
	switch {
	case !slices.Contains(dataset.Writable, r.Format):
		return e, fault.Invalid("%q is not a format. The formats are %s.", r.Format, strings.Join(dataset.Writable, ", "))
	case !slices.Contains(Layouts, r.Layout):
		return e, fault.Invalid("%q is not a layout. The layouts are %s, %s and %s.", r.Layout, SDTM, Delivered, Listing)
	}
	request, err := json.Marshal(r)
	if err != nil {
		return e, err
	}
	targets, err := s.targets(ctx, r)
	if err != nil {
		return e, err
	}
	err = s.Studies.DB.InTx(ctx, func(tx *store.Tx) error {
		pools, err := gather(ctx, tx, by.ID, r, targets)
		if err != nil {
			return err
		}
		row := store.AddExportParams{Request: request, UserID: store.Optional(by.ID), MadeBy: by.Name}
		row.Title, row.StudyIds = describe(pools)
		if e.Export, err = tx.AddExport(ctx, row); err != nil {
			return err
		}
		return then(tx, e.ID)
	})
	return e, err
}

func describe(pools []*pool) (title string, studies []int64) {
	var domains []string
	for _, p := range pools {
		domains = append(domains, p.domain)
		for _, m := range p.members {
			if !slices.Contains(studies, m.StudyID) {
				studies, title = append(studies, m.StudyID), m.Study.Name
			}
		}
	}
	if len(studies) > 1 {
		title = fmt.Sprintf("%d studies", len(studies))
	}
	return title + " · " + strings.Join(domains, ", "), studies
}

// Abandon records that an export will not be tried again.
func (s *Service) Abandon(ctx context.Context, job Job, cause error) error {
	message := fault.Message(cause, "The export was interrupted, or Rubric failed and its log says why.")
	return s.Studies.DB.FailExport(ctx, job.Export, message)
}

// Get returns an export, if the user may see every study in it.
func (s *Service) Get(ctx context.Context, by account.User, id int64) (Export, error) {
	row, err := s.Studies.DB.Export(ctx, id, by.ID)
	if err != nil {
		return Export{}, store.Found(err, "export")
	}
	return exportOf(row)
}

// PageSize is the most exports that List returns.
const PageSize = 25

// List returns the latest exports that the user may see, before an id unless that is 0.
func (s *Service) List(ctx context.Context, by account.User, before int64) ([]Export, error) {
	rows, err := s.Studies.DB.Exports(ctx, by.ID, before, PageSize)
	if err != nil {
		return nil, err
	}
	exports := make([]Export, len(rows))
	for i, row := range rows {
		if exports[i], err = exportOf(row); err != nil {
			return nil, err
		}
	}
	return exports, nil
}

func exportOf(row store.Export) (Export, error) {
	e := Export{Export: row}
	if err := json.Unmarshal(row.Request, &e.Request); err != nil || row.Manifest == nil {
		return e, err
	}
	return e, json.Unmarshal(row.Manifest, &e.Manifest)
}
