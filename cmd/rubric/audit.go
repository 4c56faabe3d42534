package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"rubric/internal/audit"
	"rubric/internal/fault"
	"rubric/internal/store"
)

type auditCommands struct {
	Verify verifyCommand      `cmd:"" help:"Check that no event was edited, removed or reordered."`
	Anchor anchorCommand      `cmd:"" help:"Print the end of each chain, to keep outside the database."`
	Export trailExportCommand `cmd:"" help:"Write a study's audit trail as CSV."`
}

type verifyCommand struct {
	Anchor string `placeholder:"FILE" type:"existingfile" help:"Anchors printed earlier, which the chains must still hold."`
}

func (c *verifyCommand) Run(s *session) error {
	var anchors []audit.Anchor
	if c.Anchor != "" {
		text, err := os.ReadFile(c.Anchor)
		if err != nil {
			return err
		}
		if anchors, err = audit.ParseAnchors(string(text)); err != nil {
			return err
		}
	}
	return s.verify(anchors)
}

func (s *session) verify(anchors []audit.Anchor) error {
	report, err := audit.Verify(s.ctx, s.DB, anchors)
	if err != nil {
		return err
	}
	for _, finding := range report.Findings {
		fmt.Fprintln(s.out, finding)
	}
	if len(report.Findings) > 0 {
		return fault.Conflict("The audit trail is not as it was written.")
	}
	fmt.Fprintf(s.out, "The audit trail is intact. Events: %d. Chains: %d. Anchors: %d.\n", report.Events, report.Chains, len(anchors))
	return nil
}

type anchorCommand struct{}

func (anchorCommand) Run(s *session) error {
	anchors, err := audit.Anchors(s.ctx, s.DB.Queries)
	if err != nil {
		return err
	}
	text := fmt.Sprintln("#", time.Now().UTC().Format(time.RFC3339))
	for _, anchor := range anchors {
		text += fmt.Sprintln(anchor)
	}
	_, err = io.WriteString(s.out, text)
	return err
}

type trailExportCommand struct {
	Study string `arg:"" optional:"" help:"Without it, the events that belong to no study."`
	Out   string `required:"" placeholder:"FILE" help:"Where to write."`
	Actor string `placeholder:"NAME" help:"Only what this user did."`
	Kind  string `help:"Only events of this kind."`
	From  string `placeholder:"DAY" help:"First day, as 2026-12-31, in UTC."`
	To    string `placeholder:"DAY" help:"Last day."`
}

func (c *trailExportCommand) Run(s *session) error {
	filter := audit.Filter{Actor: c.Actor, Kind: c.Kind, From: c.From, To: c.To}
	if c.Study != "" {
		found, err := s.DB.StudyByName(s.ctx, c.Study)
		if err != nil {
			return store.Found(err, "study")
		}
		filter.Study = found.ID
	}
	return writeWhole(c.Out, func(w io.Writer) error { return s.Audit.Export(s.ctx, s.user, filter, w) })
}
