package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/study"
	"rubric/internal/terminology"
	"rubric/internal/upgrade"
)

type upgradeCommand struct {
	Studies []string `arg:"" name:"study" help:"Studies to move."`
	Dict    string   `required:"" placeholder:"KIND[@VERSION]" help:"Version to move their datasets of that kind to."`
	DryRun  bool     `help:"List the impact, and change nothing."`
}

// Run prints each changed code as a row of CSV, and the counts as notices.
func (c *upgradeCommand) Run(s *session) error {
	to, err := s.Catalog.Resolve(s.ctx, c.Dict)
	if err != nil {
		return err
	}
	datasets, err := s.datasetsOf(c.Studies, false, nil)
	if err != nil {
		return err
	}
	datasets = slices.DeleteFunc(datasets, func(d study.Dataset) bool { return upgrade.Check(d, to) != nil })
	if len(datasets) == 0 {
		return fault.Invalid("These studies have no dataset on another version of %s.", to.Title())
	}
	var meta dataset.Meta
	for _, name := range []string{"study", "domain", "coding", "verbatim", "records", "change", "code", "name", "new_code", "new_name", "detail"} {
		meta.Columns = append(meta.Columns, dataset.Column{Name: name})
	}
	out, err := dataset.NewWriter(dataset.CSV, s.out, meta)
	if err != nil {
		return err
	}
	do := s.Upgrades.Apply
	if c.DryRun {
		do = s.Upgrades.Preview
	}
	for _, d := range datasets {
		impact, err := do(s.ctx, s.user, d.ID, to)
		if err != nil {
			return errors.Join(err, out.Close())
		}
		if err := s.printImpact(out, impact); err != nil {
			return err
		}
	}
	if err := out.Close(); err != nil || c.DryRun {
		return err
	}
	if err := s.awaitRuns(datasets); err != nil {
		return err
	}
	return s.summarise(datasets, study.Dataset.Title)
}

func (s *session) printImpact(out dataset.Writer, impact upgrade.Impact) error {
	fmt.Fprintf(s.err, "%s, from %s to %s:\n", impact.Title(), impact.Dictionary.Ref(), impact.To.Ref())
	for _, holder := range upgrade.Holders {
		var counts []string
		for _, change := range terminology.Changes {
			if n := impact.Counts[holder][change]; n > 0 {
				counts = append(counts, fmt.Sprint(n, " ", change))
			}
		}
		if counts != nil {
			fmt.Fprintf(s.err, "  %s: %s\n", holder, strings.Join(counts, ", "))
		}
	}
	for _, item := range impact.Items {
		for _, f := range item.Fates {
			row := []string{impact.Study.Name, impact.Domain, string(item.Holder), item.Verbatim, strconv.Itoa(int(item.Records))}
			if err := out.Write(append(row, string(f.Change), f.Code, f.Name, f.NewCode, f.NewName, f.Detail)); err != nil {
				return err
			}
		}
	}
	return nil
}
