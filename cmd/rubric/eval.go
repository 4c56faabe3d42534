package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"rubric/internal/align"
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/evaluate"
	"rubric/internal/policy"
)

// labelledFile is the arguments of the commands that read labels.
type labelledFile struct {
	File             string `arg:"" help:"Terms with their right codes."`
	Dict             string `required:"" placeholder:"KIND[@VERSION]" help:"Dictionary to code to."`
	Column           string `placeholder:"C" help:"Column that holds the verbatim."`
	GoldColumn       string `placeholder:"C" help:"Column that holds the right codes, separated by |."`
	RouteColumn      string `placeholder:"C" help:"Column that holds the route."`
	IndicationColumn string `placeholder:"C" help:"Column that holds the indication."`
}

func (f labelledFile) read(s *session) ([]evaluate.Row, catalog.Version, error) {
	v, err := s.dictionary(f.Dict)
	if err != nil {
		return nil, v, err
	}
	rows, err := s.Policies.ReadLabels(s.ctx, v, dataset.File{Name: f.File, Path: f.File},
		policy.Columns{Verbatim: f.Column, Route: f.RouteColumn, Indication: f.IndicationColumn, Code: f.GoldColumn})
	return rows, v, err
}

type evalCommand struct {
	Labels      labelledFile `embed:""`
	Threshold   *float64     `placeholder:"BITS" help:"Entropy threshold. By default, the one that new studies get."`
	Errors      string       `placeholder:"FILE" help:"Write the terms that Rubric got wrong here."`
	Ablate      bool         `help:"Also score the file without each source of candidates, at the shipped threshold."`
	Method      string       `default:"local" enum:"local,cascade,align,llm,llm-cot,rag,rag-cot" help:"One of ${enum}. All but local call the language model; the last four are the ALIGN paper's baselines."`
	Repeats     int          `placeholder:"N" help:"With a language model, sample its replies in this many runs, for a mean and standard deviation."`
	Interactive bool         `help:"Replay the file with a simulated coder, with learning off and on, and count their actions."`
	Seed        uint64       `default:"1" help:"With --interactive, chooses the order of the rows."`
	JSON        bool         `help:"Print the figures as JSON."`
}

func (c *evalCommand) Run(s *session) error {
	rows, v, err := c.Labels.read(s)
	if err != nil {
		return err
	}
	if c.Interactive {
		return c.interactively(s, v, rows)
	}
	engine, err := s.Catalog.CurrentEngine(s.ctx, v)
	if err != nil {
		return err
	}
	scope, err := s.Policies.OfDictionary(s.ctx, s.user, v.ID)
	if err != nil {
		return err
	}
	threshold := *cmp.Or(c.Threshold, &scope.Current.Threshold)
	if err := (policy.Choice{By: policy.ByEntropy, Entropy: threshold}).Check(); err != nil {
		return err
	}
	if c.Method != align.Local {
		return c.withModel(s, v, engine, rows, threshold)
	}
	outcomes, err := evaluate.Run(s.ctx, engine, rows)
	if err != nil {
		return err
	}
	report := evaluate.Summarise(v.System, outcomes, threshold)
	if c.Ablate {
		if report.Ablation, err = evaluate.Ablate(s.ctx, engine, rows); err != nil {
			return err
		}
	}
	if err := c.writeErrors(engine, outcomes, threshold); err != nil {
		return err
	}
	return c.print(s, report)
}

func (c *evalCommand) writeErrors(engine *align.Engine, outcomes []evaluate.Outcome, threshold float64) error {
	if c.Errors == "" {
		return nil
	}
	format, err := dataset.FormatOf(c.Errors)
	if err != nil {
		return err
	}
	return writeWhole(c.Errors, func(w io.Writer) error {
		return evaluate.WriteErrors(w, format, engine.System, engine.Dictionary, outcomes, threshold)
	})
}

func (c *evalCommand) print(s *session, report fmt.Stringer) error {
	if !c.JSON {
		_, err := fmt.Fprint(s.out, report)
		return err
	}
	out := json.NewEncoder(s.out)
	out.SetIndent("", "  ")
	return out.Encode(report)
}
