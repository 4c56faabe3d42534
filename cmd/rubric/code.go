package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/export"
	"rubric/internal/fault"
	"rubric/internal/study"
)

type codeCommand struct {
	File             string `arg:"" help:"Study file, or a folder or zip of studies."`
	Dict             string `required:"" placeholder:"KIND[@VERSION]" help:"Dictionary to code to."`
	Out              string `required:"" placeholder:"FILE" help:"Where to write the rows with their codes. The extension may name a format other than CSV."`
	Study            string `placeholder:"NAME" help:"Study to deliver the file to. By default, one named after the file."`
	Column           string `placeholder:"C" help:"Column that holds the verbatim."`
	RouteColumn      string `placeholder:"C" help:"Column that holds the route."`
	IndicationColumn string `placeholder:"C" help:"Column that holds the indication."`
	CodeColumn       string `placeholder:"C" help:"Column that holds the sponsor's code, if it is not one of SDTM's."`
	Sheet            string `placeholder:"NAME" help:"Sheet of a workbook. By default, the first with a column of verbatims."`
	Encoding         string `placeholder:"NAME" help:"Encoding of a text or XPORT file, such as windows-1250. By default it is detected."`
	sponsorFlag
	Model methodFlags `embed:""`
}

func (c *codeCommand) Run(s *session) error {
	return unpacked([]string{c.File}, func(files []dataset.File) error {
		deliveries, err := c.deliveries(s, files)
		if err != nil {
			return err
		}
		return writeWhole(c.Out, func(w io.Writer) error { return c.code(s, deliveries, w) })
	})
}

func (c *codeCommand) code(s *session, deliveries []study.Delivery, w io.Writer) error {
	s.Catalog.ModelNotice() // loads the embedding model while the dictionary is prepared
	datasets, err := s.deliver(deliveries, false)
	if err != nil {
		return err
	}
	r := export.Request{Format: dataset.CSV, Layout: export.Delivered}
	if format, err := dataset.FormatOf(c.Out); err == nil {
		r.Format = format
	}
	for _, d := range datasets {
		r.Datasets = append(r.Datasets, d.ID)
	}
	e, err := s.Exports.Make(s.ctx, s.user, r)
	if err != nil {
		return err
	}
	if err := s.Exports.Copy(s.ctx, e, e.Names()[0], w); err != nil {
		return err
	}
	defer s.notes(e.Manifest.Files[0])
	return s.summarise(datasets, func(study.Dataset) string { return c.Out })
}

// deliveries makes one delivery of a file, and one for each study of a folder or zip.
func (c *codeCommand) deliveries(s *session, files []dataset.File) (deliveries []study.Delivery, err error) {
	method, err := c.Model.choice(s)
	if err != nil {
		return nil, err
	}
	dictionary, err := s.dictionary(c.Dict)
	if err != nil {
		return nil, err
	}
	switch {
	case len(files) == 1:
		deliveries = make([]study.Delivery, 1)
		deliveries[0], err = c.delivery(s, files[0])
	case c.Column+c.RouteColumn+c.IndicationColumn+c.CodeColumn+c.Sheet+c.Encoding != "":
		return nil, fault.Invalid("%s holds several files, and columns can be named for one only. Rubric then remembers them for the others.", c.File)
	default:
		deliveries, err = s.propose(files, c.Study, []catalog.Version{dictionary})
		deliveries = slices.DeleteFunc(deliveries, func(in study.Delivery) bool { return !in.Dictionary.Continues(dictionary) })
	}
	for i := range deliveries {
		in := &deliveries[i]
		if in.Dictionary, in.Method, in.Recode = dictionary, method, c.recode(); in.Domain != deliveries[0].Domain {
			return nil, fault.Invalid("%s holds both %s and %s, which do not go in one file. Use rubric deliver, then rubric export.", c.File, deliveries[0].Domain, in.Domain)
		}
	}
	if err == nil && len(deliveries) == 0 {
		err = fault.Invalid("%s holds nothing to code to %s.", c.File, dictionary.Title())
	}
	return deliveries, err
}

func (c *codeCommand) delivery(s *session, file dataset.File) (study.Delivery, error) {
	in := study.Delivery{File: file, Study: c.Study, Mapping: study.Mapping{Sheet: c.Sheet, Encoding: c.Encoding}}
	named := map[string]string{"verbatim": c.Column, "route": c.RouteColumn, "indication": c.IndicationColumn, "code": c.CodeColumn}
	preview, err := s.Studies.MapColumns(s.ctx, s.user, &in, named)
	if err != nil {
		return in, err
	}
	if preview.Remembered != "" {
		fmt.Fprintf(s.err, "Mapping the columns as for %s, with the verbatim in %s.\n", preview.Remembered, preview.Columns[in.Mapping.Verbatim-1].Name)
	}
	if preview.Encoding != "utf-8" {
		fmt.Fprintf(s.err, "Reading %s as %s. If its accents come out wrong, give --encoding.\n", file.Name, preview.Encoding)
	}
	if len(preview.Sheets) > 1 && c.Sheet == "" {
		fmt.Fprintf(s.err, "Reading the sheet %q of %s. For another, give --sheet.\n", preview.Name, file.Name)
	}
	return in, nil
}

// writeWhole makes path hold all that write wrote, or leaves it as it was.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		// A rename would replace a link or a device, such as /dev/stdout.
		device, err := os.Create(path)
		if err != nil {
			return fault.Invalid("Cannot write %s: %v.", path, errors.Unwrap(err))
		}
		return errors.Join(write(device), device.Close())
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".rubric-")
	if err != nil {
		return fault.Invalid("Cannot write %s: %v.", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
