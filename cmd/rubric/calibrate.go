package main

import (
	"fmt"
	"path/filepath"

	"rubric/internal/policy"
)

type calibrateCommand struct {
	Labels     labelledFile `embed:""`
	MaxError   float64      `required:"" placeholder:"SHARE" help:"Most that may be wrong among auto-accepted terms, such as 0.02."`
	Confidence float64      `default:"0.95" help:"Confidence of that promise."`
	Coverage   float64      `placeholder:"SHARE" help:"Also show coders conformal sets with this coverage, such as 0.95."`
	Reason     string       `default:"Calibrated at the command line" help:"Reason, for the audit trail."`
}

func (c *calibrateCommand) Run(s *session) error {
	choice := policy.Choice{By: policy.ByError, MaxError: c.MaxError, Confidence: c.Confidence, Coverage: c.Coverage}
	if err := choice.Check(); err != nil {
		return err
	}
	rows, v, err := c.Labels.read(s)
	if err != nil {
		return err
	}
	scope, err := s.Policies.OfDictionary(s.ctx, s.user, v.ID)
	if err != nil {
		return err
	}
	if choice.Labels, err = s.Policies.AddLabels(s.ctx, s.user, scope, filepath.Base(c.Labels.File), rows); err != nil {
		return err
	}
	if err := s.Policies.WorkTry(s.ctx, policy.TryJob{Set: choice.Labels}); err != nil {
		return err
	}
	applied, err := s.Policies.Apply(s.ctx, s.user, scope, choice, c.Reason)
	if err != nil {
		return err
	}
	e := applied.Evidence
	fmt.Fprintf(s.out, "New studies on %s auto-accept under %.4g bits: at most %s wrong, with %s confidence.\n",
		v.Ref(), applied.Next.Threshold, policy.Percent(c.MaxError), policy.Percent(c.Confidence))
	fmt.Fprintf(s.out, "Of %d labelled terms that accepts %d (%.1f%%), and %d of those are wrong at %s.\n",
		e.All.Terms, e.Accepted.Terms, 100*float64(e.Accepted.Terms)/float64(e.All.Terms), e.Wrong.Terms, v.System.Levels[scope.Level()].Name)
	return nil
}
