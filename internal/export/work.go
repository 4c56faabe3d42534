package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/store"
)

// filing is one pool's file while it is being written.
type filing struct {
	*pool
	File
	tx       *store.Tx
	coders   []*coder // one for each member
	manifest *Manifest
	draft    *draft
	out      dataset.Writer
	progress func(rows int64) error
}

var errFinished = errors.New("another worker has finished this export")

// Work does a Job. Every file shows the studies as they stood at one moment.
func (s *Service) Work(ctx context.Context, job Job) error { return s.work(ctx, job.Export, true) }

func (s *Service) work(ctx context.Context, id int64, yield bool) error {
	e, err := s.Get(ctx, account.User{}, id)
	if err != nil || e.State != Running {
		return err
	}
	by := store.Actor{Name: e.MadeBy}
	if e.UserID != nil {
		by.ID = *e.UserID
	}
	targets, err := s.targets(ctx, e.Request)
	if err != nil {
		return err
	}
	manifest := Manifest{Export: e.ID, Created: time.Now().UTC().Truncate(time.Second), By: by.Name, Format: e.Request.Format, Layout: e.Request.Layout}
	var filings []*filing
	defer func() {
		for _, f := range filings {
			f.draft.discard()
		}
	}()
	err = s.Studies.DB.InView(ctx, func(tx *store.Tx) error {
		if claimed, err := tx.ClaimExport(ctx, id); err != nil {
			return err
		} else if !claimed && yield {
			return river.JobSnooze(standby)
		}
		pools, err := gather(ctx, tx, by.ID, e.Request, targets)
		if err != nil {
			return err
		}
		progress := s.reporter(ctx, e.ID, pools)
		for _, p := range pools {
			f := &filing{pool: p, tx: tx, manifest: &manifest, progress: progress}
			if f.draft, err = newDraft(); err != nil {
				return err
			}
			filings = append(filings, f)
			if err := s.fill(ctx, f); err != nil {
				return err
			}
			manifest.Files = append(manifest.Files, f.File)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := s.keep(ctx, by, manifest, filings); !errors.Is(err, errFinished) {
		return err
	}
	return nil
}

func (s *Service) reporter(ctx context.Context, id int64, pools []*pool) func(rows int64) error {
	var done, total int64
	for _, p := range pools {
		for _, m := range p.members {
			total += int64(m.delivery.Records)
		}
	}
	last := time.Now()
	return func(rows int64) error {
		if done += rows; time.Since(last) < time.Second/2 {
			return nil
		}
		last = time.Now()
		return s.Studies.DB.ReportExport(ctx, id, done, total)
	}
}

func (s *Service) fill(ctx context.Context, f *filing) error {
	f.File = File{
		Name: f.fileName(), Domain: f.domain, Records: map[string]int64{},
		Dictionary: f.target.Ref(), DictionaryChecksum: f.target.Checksum, Sample: f.target.Sample,
	}
	to, err := s.Studies.Catalog.Content(ctx, f.target.ID)
	if err != nil {
		return err
	}
	for _, m := range f.members {
		c := &coder{
			from: to, to: to, own: m.Dictionary, target: f.target, approval: m.Approval, mixed: f.mixed(),
			variables: f.target.System.SDTM(), codings: map[string]*coding{},
		}
		if m.DictionaryID != f.target.ID {
			if c.from, err = s.Studies.Catalog.Content(ctx, m.DictionaryID); err != nil {
				return err
			}
		}
		f.coders = append(f.coders, c)
	}
	if f.manifest.Layout == Listing {
		err = f.writeListing(ctx)
	} else {
		err = f.writeRecords(ctx, f.manifest.Layout)
	}
	if err != nil {
		return err
	}
	if err := f.out.Close(); err != nil {
		return err
	}
	f.Notes = append(f.Notes, f.out.Notes()...)
	if f.SHA256, f.Bytes, err = f.draft.finish(); err != nil {
		return err
	}
	return f.describeSources(ctx)
}

var notFileName = regexp.MustCompile(`[^\pL\pN]+`)

// fileName is the domain, as FDA wants a dataset named as its file.
func (f *filing) fileName() string {
	stem := cmp.Or(strings.Trim(notFileName.ReplaceAllString(strings.ToLower(f.domain), "-"), "-"), "data")
	if f.manifest.Layout == Listing {
		stem += "-terms"
	}
	name := stem + "." + f.manifest.Format
	for n := 2; slices.ContainsFunc(f.manifest.Files, func(other File) bool { return other.Name == name }) || name == ManifestName; n++ {
		name = fmt.Sprintf("%s-%d.%s", stem, n, f.manifest.Format)
	}
	return name
}

func (f *filing) start(columns []dataset.Column) (err error) {
	meta := dataset.Meta{Name: f.domain, Columns: columns, Created: f.manifest.Created}
	for _, m := range f.members {
		meta.Label = cmp.Or(meta.Label, m.delivery.Meta.Label)
	}
	f.out, err = dataset.NewWriter(f.manifest.Format, f.draft, meta)
	return err
}

func (f *filing) write(row []string, o *outcome, records int64) error {
	f.Rows++
	f.Records[cmp.Or(o.state, "blank")] += records
	if o.records += records; o.open {
		f.Open += records
	}
	return f.out.Write(row)
}

// keep stores the files and logs the export in each of its studies.
func (s *Service) keep(ctx context.Context, by store.Actor, manifest Manifest, filings []*filing) error {
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	return s.Studies.DB.InTx(ctx, func(tx *store.Tx) error {
		var ids []int64
		var changes []store.Change
		for _, f := range filings {
			id, err := tx.SaveFile(ctx, store.Actor{}, f.Name, nil, f.draft.compressed())
			if err != nil {
				return err
			}
			ids = append(ids, id)
			for _, m := range f.members {
				change := m.Change("export")
				change.Detail = map[string]any{"export": manifest.Export, "delivery": m.delivery.ID, "format": manifest.Format, "layout": manifest.Layout, "checksum": f.SHA256}
				changes = append(changes, change)
			}
		}
		if finished, err := tx.FinishExport(ctx, manifest.Export, append(text, '\n'), ids); err != nil || finished == 0 {
			return cmp.Or(err, errFinished)
		}
		// Logging locks a study, so two exports must take theirs in one order.
		slices.SortStableFunc(changes, func(a, b store.Change) int { return cmp.Compare(a.Study, b.Study) })
		for _, change := range changes {
			if _, err := tx.Log(ctx, by, change); err != nil {
				return err
			}
		}
		return nil
	})
}
