package main

import (
	"fmt"

	"rubric/internal/embed"
	"rubric/internal/evaluate/gate"
)

type fitCommand struct {
	Kinds  []string `arg:"" optional:"" name:"kind" help:"Kinds of dictionary. By default, all that have labelled sets."`
	Data   string   `required:"" type:"existingdir" placeholder:"FOLDER" help:"Folder of dictionaries and labelled sets."`
	Model  string   `placeholder:"NAME" help:"Embedding model to try in place of the shipped one, or none. Implies --dry-run."`
	DryRun bool     `help:"Print the held-out figures, and leave the weights as they are."`
	Ablate bool     `help:"Also score each set without each source of candidates."`
	Errors string   `placeholder:"FOLDER" help:"Write each set's held-out errors here."`
}

func (c *fitCommand) Run(s *session) (err error) {
	folder, model := &gate.Folder{Path: c.Data}, embed.Default
	if c.Model != "" {
		model, c.DryRun = c.Model, true
	}
	if model != "none" {
		if folder.Model, err = embed.Open(s.ctx, model); err != nil {
			return err
		}
		defer folder.Model.Close()
	}
	if len(c.Kinds) == 0 {
		c.Kinds = gate.Kinds()
	}
	for _, kind := range c.Kinds {
		if err := c.fit(s, folder, kind); err != nil {
			return err
		}
	}
	return nil
}

func (c *fitCommand) fit(s *session, folder *gate.Folder, kind string) error {
	l, err := folder.Load(s.ctx, kind)
	if err != nil {
		return err
	}
	results, err := folder.Score(s.ctx, l, c.Ablate)
	if err != nil {
		return err
	}
	fmt.Fprintln(s.out, gate.Table(results))
	if c.Errors != "" {
		if err := l.WriteErrors(results, c.Errors); err != nil {
			return err
		}
	}
	if c.DryRun {
		return nil
	}
	fmt.Fprintf(s.err, "Writing %s. Build Rubric again to use it.\n", l.Weights)
	return folder.Refit(s.ctx, l, ".")
}
