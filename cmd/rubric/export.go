package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/export"
	"rubric/internal/fault"
	"rubric/internal/study"
)

type exportCommand struct {
	Studies []string `arg:"" name:"study" optional:"" help:"Studies to export. Their datasets of each domain are pooled into one file."`
	Out     string   `required:"" placeholder:"PATH" help:"A file whose extension gives the format, a .zip, or a folder."`
	All     bool     `help:"Export every study but the samples."`
	Domain  []string `placeholder:"D" help:"Domains to export. By default, all."`
	Format  string   `placeholder:"F" help:"For a folder or zip: csv (the default), tsv, xlsx, xpt, json, ndjson, dsjc or parquet."`
	Layout  string   `default:"sdtm" enum:"sdtm,delivered,terms" help:"sdtm fills SDTM's coding variables, delivered only adds columns, and terms lists the distinct terms."`
	Dict    []string `placeholder:"KIND@VERSION" help:"Version to pool onto. By default, the newest that the studies use."`
	Text    bool     `help:"For clinical notes, also write their text and the evidence."`
	Again   int64    `placeholder:"N" help:"Write export N again, byte for byte, instead of making one."`
}

func (c *exportCommand) Run(s *session) error {
	own, err := dataset.FormatOf(c.Out)
	info, statErr := os.Stat(c.Out)
	folder, zipped := statErr == nil && info.IsDir() || filepath.Ext(c.Out) == "", strings.EqualFold(filepath.Ext(c.Out), ".zip")
	if folder {
		own = ""
	} else if err != nil && !zipped {
		return fault.Invalid("%v Or give a .zip, or a folder.", err)
	}
	if c.Again == 0 {
		if all, err := c.exportNotes(s, cmp.Or(c.Format, own, dataset.CSV), folder); all || err != nil {
			return err
		}
	}
	e, err := c.export(s, cmp.Or(c.Format, own, dataset.CSV))
	if err != nil {
		return err
	}
	if own != "" && own != e.Request.Format {
		return fault.Invalid("The export is %s, so it cannot be written to %s.", e.Request.Format, c.Out)
	}
	paths := map[string]string{}
	if zipped && !folder {
		err = writeWhole(c.Out, func(w io.Writer) error { return s.Exports.Zip(s.ctx, e, w) })
	} else {
		paths, err = c.write(s, e, folder)
	}
	if err != nil {
		return err
	}
	for _, f := range e.Manifest.Files {
		fmt.Fprintf(s.err, "%s: %d rows on %s; %d records are still open.\n", cmp.Or(paths[f.Name], f.Name), f.Rows, f.Dictionary, f.Open)
		s.notes(f)
	}
	fmt.Fprintf(s.err, "This is export %d, with its manifest in %s.\n", e.ID, cmp.Or(paths[export.ManifestName], c.Out))
	return nil
}

// notes tells what an exported file had to change.
func (s *session) notes(f export.File) {
	for _, note := range f.Notes {
		fmt.Fprintln(s.err, " ", note)
	}
	if len(f.Changes) > 0 {
		fmt.Fprintf(s.err, "  %s changes %d of the studies' codes. The manifest lists them.\n", f.Dictionary, len(f.Changes))
	}
}

func (c *exportCommand) export(s *session, format string) (export.Export, error) {
	if c.Again != 0 {
		e, err := s.Exports.Get(s.ctx, s.user, c.Again)
		if err == nil && e.State != export.Done {
			err = fault.Conflict("Export %d was never finished.", c.Again)
		}
		return e, err
	}
	datasets, err := s.datasetsOf(c.Studies, c.All, c.Domain)
	if err != nil {
		return export.Export{}, err
	}
	r := export.Request{Format: format, Layout: export.Layout(c.Layout), Versions: c.Dict}
	for _, d := range datasets {
		if export.Takes(d) {
			r.Datasets = append(r.Datasets, d.ID)
		}
	}
	return s.Exports.Make(s.ctx, s.user, r)
}

// datasetsOf finds the datasets of named studies, or of all, in some domains or in any.
func (s *session) datasetsOf(names []string, all bool, domains []string) ([]study.Dataset, error) {
	visible, err := s.Studies.Datasets(s.ctx, s.user, 0)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, d := range slices.Backward(visible) {
		if all && !d.Study.Sample {
			names = append(names, d.Study.Name)
		}
		known = append(known, fmt.Sprintf("%q", d.Study.Name))
	}
	studies := cmp.Or(strings.Join(slices.Compact(known), ", "), "none yet")
	if len(names) == 0 {
		return nil, fault.Invalid("Name a study. The studies are: %s.", studies)
	}
	var found []study.Dataset
	for _, name := range slices.Compact(names) {
		own := slices.DeleteFunc(slices.Clone(visible), func(d study.Dataset) bool { return !strings.EqualFold(d.Study.Name, name) })
		if len(own) == 0 {
			return nil, fault.NotFound("There is no study %q. The studies are: %s.", name, studies)
		}
		found = append(found, slices.DeleteFunc(own, func(d study.Dataset) bool {
			return domains != nil && !slices.ContainsFunc(domains, func(domain string) bool { return strings.EqualFold(domain, d.Domain) })
		})...)
	}
	if len(found) == 0 {
		return nil, fault.NotFound("These studies have no %s dataset.", strings.Join(domains, " or "))
	}
	return found, nil
}

// write puts the files in a folder, or beside each other under one stem, and returns where.
func (c *exportCommand) write(s *session, e export.Export, folder bool) (map[string]string, error) {
	if folder {
		if err := os.MkdirAll(c.Out, 0o700); err != nil {
			return nil, fault.Invalid("Cannot write %s: %v.", c.Out, err)
		}
	}
	stem, paths := strings.TrimSuffix(c.Out, filepath.Ext(c.Out)), map[string]string{}
	for _, name := range e.Names() {
		switch {
		case folder:
			paths[name] = filepath.Join(c.Out, name)
		case name == export.ManifestName:
			paths[name] = c.Out + "." + name
		case len(e.Manifest.Files) == 1:
			paths[name] = c.Out
		default:
			paths[name] = stem + "-" + name
		}
		if err := writeWhole(paths[name], func(w io.Writer) error { return s.Exports.Copy(s.ctx, e, name, w) }); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
