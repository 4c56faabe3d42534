package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

type codeCommand struct {
	File             string      `arg:"" help:"Study file."`
	Dict             string      `required:"" placeholder:"KIND[@VERSION]" help:"Dictionary to code to."`
	Out              string      `required:"" placeholder:"FILE" help:"Where to write the rows with their codes."`
	Study            string      `placeholder:"NAME" help:"Study to deliver the file to. By default, one named after the file."`
	Column           string      `placeholder:"C" help:"Column that holds the verbatim."`
	RouteColumn      string      `placeholder:"C" help:"Column that holds the route."`
	IndicationColumn string      `placeholder:"C" help:"Column that holds the indication."`
	Model            methodFlags `embed:""`
}

func (c *codeCommand) Run(s *session) error {
	in, err := c.delivery(s)
	if err != nil {
		return err
	}
	return writeWhole(c.Out, func(w io.Writer) error {
		d, err := s.Studies.Deliver(s.ctx, s.user, in)
		if err != nil {
			return err
		}
		spent, err := s.announceMethod(d)
		if err != nil {
			return err
		}
		defer spent()
		meter := &meter{out: s.err}
		err = s.withWorkers(func() error {
			return s.Studies.AwaitRun(s.ctx, d, func(run store.Run) { meter.show("Coding terms", int(run.Done), int(run.Total)) })
		})
		if err != nil {
			return err
		}
		if err := s.Studies.Export(s.ctx, s.user, d.ID, "csv", w); err != nil {
			return err
		}
		p, err := s.Studies.Progress(s.ctx, s.user, d.ID)
		if err != nil {
			return err
		}
		fmt.Fprintf(s.err, "%s: %d rows, %d distinct terms; %d auto-accepted, %d waiting for a coder in study %q.\n",
			c.Out, p.Delivery.Records, p.Tally.All().Terms, p.Tally[study.Auto].Terms, p.Tally[study.Deferred].Terms, p.Study.Name)
		return nil
	})
}

func (c *codeCommand) delivery(s *session) (in study.Delivery, err error) {
	in = study.Delivery{File: dataset.File{Name: c.File, Path: c.File}, Study: c.Study, Header: c.Column}
	preview, err := study.Look(s.ctx, in.File, c.Column)
	if err != nil {
		return in, err
	}
	in.Mapping = preview.Mapping
	named := map[string]string{"verbatim": c.Column, "route": c.RouteColumn, "indication": c.IndicationColumn}
	for _, field := range in.Mapping.Fields() {
		if name := named[field.Name]; name != "" {
			if *field.Column = preview.Index(name) + 1; *field.Column == 0 {
				return in, fault.Invalid("%s has no column named %q.", c.File, name)
			}
		}
	}
	if in.Method, err = c.Model.choice(s); err != nil {
		return in, err
	}
	in.Dictionary, err = s.dictionary(c.Dict)
	return in, err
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
