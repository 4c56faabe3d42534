package main

import (
	"fmt"
	"slices"
	"text/tabwriter"

	"rubric/internal/app"
	"rubric/internal/doctor"
	"rubric/internal/fault"
)

type doctorCommand struct{}

func (*doctorCommand) runUnopened(s *session, config app.Config) error {
	var checks []doctor.Check
	err := s.open(config, func() error {
		if err := s.Catalog.AwaitModel(s.ctx); err != nil {
			return err
		}
		checks = append(doctor.Examine(s.ctx, s.App), doctor.ReadStat(s.ctx))
		return nil
	})
	if err != nil {
		checks = append(checks, doctor.Check{Name: "Starting", Verdict: doctor.Problem, Detail: err.Error()})
	}
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	for _, check := range checks {
		fmt.Fprintf(table, "%s\t%s\t%s\n", check.Verdict, check.Name, check.Detail)
	}
	for _, setting := range doctor.Settings() {
		fmt.Fprintf(table, "setting\t%s\t%s\n", setting.Name, setting.Value)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Verdict == doctor.Problem }) {
		return fault.Conflict("The doctor found a problem.")
	}
	return nil
}
