package study

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
)

const previewRows = 8

// Preview is the start of a file, with what Rubric makes of its columns.
type Preview struct {
	File string
	dataset.Meta
	Rows    [][]string
	Mapping Mapping
}

// Look reads the start of a file. verbatim names its verbatim's column, if the user has said.
func Look(ctx context.Context, file dataset.File, verbatim string) (Preview, error) {
	table, err := openTable(ctx, file, verbatim)
	if err != nil {
		return Preview{}, err
	}
	defer table.Close()
	p := Preview{File: file.Name, Meta: table.Meta, Mapping: Recognise(table.Meta)}
	for len(p.Rows) < previewRows {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Preview{}, err
		}
		p.Rows = append(p.Rows, row)
	}
	return p, nil
}

func openTable(ctx context.Context, file dataset.File, verbatim string) (*dataset.Table, error) {
	expect := verbatimColumns
	if verbatim != "" {
		expect = append(slices.Clone(expect), verbatim)
	}
	return dataset.Open(ctx, file, dataset.Options{Expect: expect})
}

// WithUpload calls do with a copy, on disk, of a file that the user uploaded.
func (s *Service) WithUpload(ctx context.Context, by account.User, id int64, do func(dataset.File) error) error {
	row, err := s.DB.File(ctx, id)
	if store.Missing(err) || err == nil && (row.UserID == nil || *row.UserID != by.ID) {
		return fault.NotFound("This upload has been imported or has expired.")
	} else if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "rubric-upload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := s.DB.FetchFile(ctx, id, dir)
	if err != nil {
		return err
	}
	return do(file)
}
