package main

import (
	"rubric/internal/align"
	"rubric/internal/app"
	"rubric/internal/catalog"
	"rubric/internal/evaluate"
	"rubric/internal/fault"
	"rubric/internal/replay"
)

func (c *evalCommand) interactively(s *session, v catalog.Version, rows []evaluate.Row) error {
	if c.Method != align.Local || c.Threshold != nil || c.Errors != "" || c.Ablate {
		return fault.Invalid("--interactive replays the local method at the shipped threshold, so it takes no --method, --threshold, --errors or --ablate.")
	}
	return replay.Scratch(s.ctx, s.App, func(a *app.App) error {
		report, err := replay.Run(s.ctx, a, v, rows, c.Seed)
		if err != nil {
			return err
		}
		return c.print(s, report)
	})
}
