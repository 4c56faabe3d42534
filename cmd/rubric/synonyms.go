package main

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"

	"rubric/internal/dataset"
	"rubric/internal/review"
	"rubric/internal/store"
)

type synonymCommands struct {
	Import synonymImportCommand `cmd:"" help:"Add a list of verbatims and codes as approved synonyms."`
	Export synonymExportCommand `cmd:"" help:"Write the approved synonyms and the never-autocode list."`
}

type synonymList struct {
	Dict  string `required:"" placeholder:"KIND[@VERSION]" help:"Dictionary that the codes are from."`
	Study string `placeholder:"NAME" help:"One study's own list. By default, the list for all studies."`
}

func (l synonymList) find(s *session) (list review.SynonymList, err error) {
	if list.Dictionary, err = s.dictionary(l.Dict); err != nil || l.Study == "" {
		return list, err
	}
	study, err := s.DB.StudyByName(s.ctx, l.Study)
	list.Study = study.ID
	return list, store.Found(err, "study")
}

type synonymImportCommand struct {
	File string      `arg:"" help:"A table with the columns verbatim and code."`
	List synonymList `embed:""`
}

func (c *synonymImportCommand) Run(s *session) error {
	list, err := c.List.find(s)
	if err != nil {
		return err
	}
	result, err := s.Review.ImportSynonyms(s.ctx, s.user, list, dataset.File{Name: c.File, Path: c.File})
	if err != nil {
		return err
	}
	for _, problem := range result.Problems {
		fmt.Fprintf(s.err, "%s, %s\n", c.File, problem)
	}
	_, err = fmt.Fprintf(s.out, "Added %s to %s; %d already there, %d not in use.\n",
		english.Plural(result.Added, "synonym", ""), list.Dictionary.Title(), result.Known, len(result.Problems))
	return err
}

type synonymExportCommand struct {
	List synonymList `embed:""`
	Out  string      `required:"" placeholder:"FILE" help:"Where to write the list."`
}

func (c *synonymExportCommand) Run(s *session) error {
	list, err := c.List.find(s)
	if err != nil {
		return err
	}
	format, err := dataset.FormatOf(c.Out)
	if err != nil {
		return err
	}
	return writeWhole(c.Out, func(w io.Writer) error { return s.Review.ExportSynonyms(s.ctx, s.user, list, format, w) })
}
