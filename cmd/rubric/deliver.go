package main

import (
	"fmt"
	"os"
	"path/filepath"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// sponsorFlag is the choice about the codes that a file already has.
type sponsorFlag struct {
	SponsorCodes string `default:"fill" enum:"fill,recode" help:"fill keeps the file's own codes and codes the gaps. recode codes everything, and queues the disagreements."`
}

func (f sponsorFlag) recode() bool { return f.SponsorCodes == "recode" }

type deliverCommand struct {
	Paths  []string `arg:"" name:"path" help:"Study files, or folders or zips with a folder for each study."`
	Study  string   `placeholder:"NAME" help:"Study to deliver to. By default, each is named after its folder."`
	Dict   []string `placeholder:"KIND[@VERSION]" help:"Dictionaries to code to. By default, the last imported for each domain."`
	DryRun bool     `help:"Say what would change, and change nothing."`
	sponsorFlag
}

func (c *deliverCommand) Run(s *session) error {
	var dictionaries []catalog.Version
	for _, ref := range c.Dict {
		v, err := s.dictionary(ref)
		if err != nil {
			return err
		}
		dictionaries = append(dictionaries, v)
	}
	usual, err := s.Intake.Dictionaries(s.ctx)
	if err != nil {
		return err
	}
	for _, v := range usual {
		if !v.Sample {
			dictionaries = append(dictionaries, v)
		}
	}
	return unpacked(c.Paths, func(files []dataset.File) error {
		deliveries, err := s.propose(files, c.Study, dictionaries)
		if err != nil {
			return err
		}
		for i := range deliveries {
			deliveries[i].Recode = c.recode()
		}
		datasets, err := s.deliver(deliveries, c.DryRun)
		if err != nil {
			return err
		}
		return s.summarise(datasets, study.Dataset.Title)
	})
}

// unpacked calls do with the plain files that some paths hold.
func unpacked(paths []string, do func([]dataset.File) error) error {
	dir, err := os.MkdirTemp("", "rubric-delivery-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files := make([]dataset.File, len(paths))
	for i, path := range paths {
		files[i] = dataset.File{Name: filepath.Clean(path), Path: path}
	}
	if files, err = dataset.Unpack(files, dir); err != nil {
		return err
	}
	return do(files)
}

// propose returns the deliveries that some files make, and names the files that it leaves out.
func (s *session) propose(files []dataset.File, name string, dictionaries []catalog.Version) ([]study.Delivery, error) {
	proposals, err := s.Intake.Propose(s.ctx, s.user, files, name, dictionaries)
	if err != nil {
		return nil, err
	}
	var deliveries []study.Delivery
	for _, p := range proposals {
		if p.Damaged() {
			return nil, p.Unreadable
		} else if p.Plan.Omitted != "" {
			fmt.Fprintf(s.err, "Leaving out %s. %s\n", p.File.Name, p.Plan.Omitted)
			continue
		}
		in, err := s.Intake.Delivery(s.ctx, p.File, p.Plan)
		if err != nil {
			return nil, err
		}
		deliveries = append(deliveries, in)
	}
	if deliveries == nil {
		return nil, fault.Invalid("There is nothing to deliver. Import the dictionaries first, and use rubric code --column for a file with names of its own.")
	}
	return deliveries, nil
}

// deliver says what each delivery changes, applies it, and waits until all are coded.
func (s *session) deliver(deliveries []study.Delivery, dryRun bool) (datasets []study.Dataset, err error) {
	for _, in := range deliveries {
		changes, err := s.Studies.Compare(s.ctx, s.user, in)
		switch {
		case err != nil:
			return nil, err
		case changes != nil:
			fmt.Fprintf(s.err, "%s, against the last delivery: %s.\n", in.File.Name, changes)
		case dryRun:
			fmt.Fprintf(s.err, "%s would be the first %s delivery of %s.\n", in.File.Name, in.Domain, in.Study)
		}
		if dryRun {
			continue
		}
		d, err := s.Studies.Deliver(s.ctx, s.user, in)
		if err != nil {
			return nil, err
		}
		spent, err := s.announceMethod(d)
		if err != nil {
			return nil, err
		}
		defer spent()
		datasets = append(datasets, d)
	}
	return datasets, s.awaitRuns(datasets)
}

func (s *session) awaitRuns(datasets []study.Dataset) error {
	if len(datasets) == 0 {
		return nil
	}
	meter := &meter{out: s.err}
	return s.withWorkers(func() error {
		for _, d := range datasets {
			if err := s.Studies.AwaitRun(s.ctx, d, func(run store.Run) { meter.show("Coding terms", int(run.Done), int(run.Total)) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// summarise prints where each dataset stands, under a heading.
func (s *session) summarise(datasets []study.Dataset, heading func(study.Dataset) string) error {
	for _, d := range datasets {
		p, err := s.Studies.Progress(s.ctx, s.user, d.ID)
		if err != nil {
			return err
		}
		fmt.Fprintf(s.err, "%s: %d rows, %d distinct terms; %d auto-accepted, %d waiting for a coder in study %q.\n",
			heading(d), p.Delivery.Records, p.Tally.All().Terms, p.Tally[study.Auto].Terms, p.Tally[study.Deferred].Terms, p.Study.Name)
		sponsor, err := s.Studies.SponsorCoding(s.ctx, s.user, d.ID)
		if err != nil {
			return err
		}
		if sponsor.Kept.Terms+sponsor.Disputed.Terms > 0 {
			fmt.Fprintf(s.err, "  %d terms keep the sponsor's code, and %d disagree with it.\n", sponsor.Kept.Terms, sponsor.Disputed.Terms)
		}
	}
	return nil
}
