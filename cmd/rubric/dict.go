package main

import (
	"fmt"
	"text/tabwriter"
	"time"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
)

type dictImportCommand struct {
	Kind    string   `arg:"" help:"Kind of dictionary, such as atc, products, meddra or icd10cm."`
	Paths   []string `arg:"" name:"path" help:"Files, folders or zips."`
	Version string   `placeholder:"V" help:"Name of the version. By default, what the files state, or today's date."`
}

func (c *dictImportCommand) Run(s *session) error {
	files := make([]dataset.File, len(c.Paths))
	for i, path := range c.Paths {
		files[i] = dataset.File{Name: path, Path: path}
	}
	return s.loadDictionary(func(report catalog.Report) (catalog.Version, error) {
		return s.Catalog.Import(s.ctx, s.user, c.Kind, c.Version, files, report)
	})
}

type dictFetchCommand struct {
	Kind string `arg:"" help:"An open dictionary: products, icd10cm or icd10pcs."`
}

func (c *dictFetchCommand) Run(s *session) error {
	return s.loadDictionary(func(report catalog.Report) (catalog.Version, error) {
		return s.Catalog.Fetch(s.ctx, s.user, c.Kind, report)
	})
}

func (s *session) loadDictionary(load func(catalog.Report) (catalog.Version, error)) error {
	meter := &meter{out: s.err}
	v, err := load(func(p catalog.Progress) error {
		meter.show(p.Stage, p.Done, p.Total)
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(s.out, "%s is ready, with %d codes.\n", v.Ref(), v.Codes)
	return nil
}

type dictListCommand struct{}

func (dictListCommand) Run(s *session) error {
	versions, err := s.Catalog.Versions(s.ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DICTIONARY\tCODES\tIMPORTED\tBY")
	for _, v := range versions {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", v.Ref(), v.Codes, v.CreatedAt.Format(time.DateOnly), v.ImportedBy)
	}
	return table.Flush()
}

// dictionary resolves a --dict flag, and says so where it falls back on a sample.
func (s *session) dictionary(ref string) (catalog.Version, error) {
	v, err := s.Catalog.Resolve(s.ctx, ref)
	if err == nil && v.Sample {
		fmt.Fprintf(s.err, "Using the SAMPLE %s dictionary, which is not for real use. Load a real one with: rubric dict import %s PATH\n", v.System.Title, v.Kind)
	}
	return v, err
}
