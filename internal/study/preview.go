package study

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
)

const previewRows = 8

// Preview is the start of a file, with what Rubric makes of its columns.
type Preview struct {
	File string
	dataset.Meta
	Sheets  []string
	Skipped int // rows of text above the header
	Rows    [][]string
	Mapping Mapping
	// Remembered names the study whose earlier delivery gave the mapping.
	Remembered string
}

// Look reads the start of a file. verbatim names its verbatim's column, if the user has said.
func Look(ctx context.Context, file dataset.File, verbatim string) (Preview, error) {
	return Delivery{File: file, Header: verbatim}.Look(ctx)
}

// Look reads the start of a delivery's file, in the sheet and encoding that its mapping names.
func (in Delivery) Look(ctx context.Context) (Preview, error) {
	table, err := dataset.Open(ctx, in.File, in.options())
	if err != nil {
		return Preview{}, err
	}
	defer table.Close()
	p := Preview{File: in.File.Name, Sheets: table.Sheets, Skipped: table.Skipped, Mapping: Recognise(table.Meta)}
	p.Mapping.Sheet, p.Mapping.Encoding = in.Mapping.Sheet, in.Mapping.Encoding
	for len(p.Rows) < previewRows {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Preview{}, err
		}
		for i, cell := range row {
			row[i] = brief(cell)
		}
		p.Rows = append(p.Rows, row)
	}
	p.Meta = table.Meta
	return p, nil
}

func (in Delivery) options() dataset.Options {
	return dataset.Options{Sheet: in.Mapping.Sheet, Encoding: in.Mapping.Encoding, Expect: append(slices.Clone(verbatimColumns), in.Header)}
}

// MapColumns sets a delivery's mapping without a page to check it on: from the
// columns that are named, by Field.Name, and otherwise as remembered or recognised.
func (s *Service) MapColumns(ctx context.Context, by account.User, in *Delivery, named map[string]string) (Preview, error) {
	in.Header = named["verbatim"]
	p, err := in.Look(ctx)
	if err != nil {
		return p, err
	}
	if in.Header == "" {
		earlier, err := s.Remember(ctx, by, in.Study, &p)
		if err != nil {
			return p, err
		}
		if p.Remembered != "" && in.Domain == "" {
			in.Domain = earlier.Domain
		}
	}
	in.Mapping = p.Mapping
	for _, field := range in.Mapping.Fields() {
		if name := named[field.Name]; name != "" {
			if *field.Column = p.Index(name) + 1; *field.Column == 0 {
				return p, fault.Invalid("%s has no column named %q. Its columns are: %.500s.", in.File.Name, name, strings.Join(p.Names(), ", "))
			}
		}
	}
	return p, nil
}

// Remember maps a file as the latest delivery with much the same columns was
// mapped. Another study's mapping serves only where no verbatim is recognised.
func (s *Service) Remember(ctx context.Context, by account.User, study string, p *Preview) (earlier Dataset, err error) {
	rows, err := s.DB.MappedDeliveries(ctx, study, by.ID)
	if err != nil {
		return earlier, err
	}
	for _, row := range rows {
		var meta dataset.Meta
		var was Mapping
		if err := errors.Join(json.Unmarshal(row.Meta, &meta), json.Unmarshal(row.Mapping, &was)); err != nil {
			return earlier, err
		}
		if now, ok := was.carry(meta, *p); ok && (row.SameStudy || p.Mapping.Verbatim == 0) {
			if earlier, err = s.Dataset(ctx, by, row.DatasetID); err == nil && now != p.Mapping {
				p.Mapping, p.Remembered = now, earlier.Study.Name
			}
			return earlier, err
		}
	}
	return earlier, nil
}

// carry finds a mapping's columns, by name, in a file that has most of its file's columns.
func (m Mapping) carry(from dataset.Meta, to Preview) (Mapping, bool) {
	shared := 0
	for _, c := range from.Columns {
		if to.Index(c.Name) >= 0 {
			shared++
		}
	}
	now := to.Mapping
	for i, field := range now.Fields() {
		if was := *m.Fields()[i].Column; was > 0 {
			*field.Column = to.Index(from.Columns[was-1].Name) + 1
		} else if *field.Column > 0 && from.Index(to.Columns[*field.Column-1].Name) >= 0 {
			*field.Column = 0 // it was there before, and was left out
		}
	}
	return now, now.Verbatim > 0 && 3*shared >= 2*len(from.Columns)
}
