package meddra

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
)

// The files of a release that coding needs. The last is optional.
const (
	lltFile       = "llt.asc"
	hierarchyFile = "mdhier.asc"
	releaseFile   = "meddra_release.asc"
)

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	found := map[string]dataset.File{}
	for _, f := range files {
		name := strings.ToLower(filepath.Base(f.Name))
		if other, ok := found[name]; ok && (name == lltFile || name == hierarchyFile) {
			return nil, fault.Invalid("There are two releases here, %s and %s. Import one at a time.", other.Name, f.Name)
		}
		found[name] = f
	}
	for _, name := range []string{lltFile, hierarchyFile} {
		if _, ok := found[name]; !ok {
			return nil, fault.Invalid("%s is missing. Import the whole MedAscii folder of a MedDRA release, or a zip of it.", name)
		}
	}
	var r release
	if err := records(ctx, found[lltFile], 11, r.addLLT); err != nil {
		return nil, err
	}
	if err := records(ctx, found[hierarchyFile], 12, r.addPath); err != nil {
		return nil, err
	}
	if f, ok := found[releaseFile]; ok {
		err := records(ctx, f, 2, func(_ place, fields []string) error {
			r.version = fields[0]
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return r.dictionary()
}

func (r *release) addLLT(at place, fields []string) error {
	if fields[0] == "" || fields[1] == "" {
		return fault.Invalid("%s: the LLT has no code or no name.", at)
	}
	current, err := flag(at, fields, 10, "currency")
	r.llts = append(r.llts, llt{at, named{fields[0], fields[1]}, fields[2], current})
	return err
}

func (r *release) addPath(at place, fields []string) error {
	primary, err := flag(at, fields, 12, "primary SOC flag")
	p := path{place: at, primary: primary}
	for level := range p.terms {
		// The record runs upwards from the PT: four codes, then four names.
		p.terms[level] = named{fields[levelPT-level], fields[4+levelPT-level]}
		if p.terms[level].code == "" || p.terms[level].name == "" {
			return fault.Invalid("%s: a level of the hierarchy has no code or no name.", at)
		}
	}
	r.paths = append(r.paths, p)
	return err
}

// flag reads a Y or N from a field, counted from 1.
func flag(at place, fields []string, position int, meaning string) (bool, error) {
	value := strings.ToUpper(fields[position-1])
	if value != "Y" && value != "N" {
		return false, fault.Invalid("%s: field %d, the %s, is %.20q where Y or N belongs.", at, position, meaning, fields[position-1])
	}
	return value == "Y", nil
}

// records calls add for each line of a file. Every field ends in $, and nothing is quoted.
func records(ctx context.Context, f dataset.File, width int, add func(place, []string) error) error {
	text, _, err := dataset.Text(f)
	if err != nil {
		return err
	}
	defer text.Close()
	lines, at, empty := bufio.NewScanner(text), place{file: f.Name}, true
	for lines.Scan() && ctx.Err() == nil {
		at.line++
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		fields := strings.Split(lines.Text(), "$")
		if len(fields) <= width {
			return fault.Invalid("%s: the record has %d of its %d fields, each ending in $. The file is cut off, or is not from a MedDRA release.",
				at, len(fields)-1, width)
		}
		if strings.Contains(strings.TrimSpace(lines.Text()), "\r") {
			return fault.Invalid("%s: the lines end in a bare carriage return. Import the file as it was released.", at)
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		if err := add(at, fields); err != nil {
			return err
		}
		empty = false
	}
	switch err := errors.Join(ctx.Err(), lines.Err()); {
	case errors.Is(err, bufio.ErrTooLong):
		return fault.Invalid("%s, line %d is far too long for a MedDRA record.", f.Name, at.line+1)
	case err != nil:
		return fmt.Errorf("read MedDRA file: %w", err)
	case empty:
		return fault.Invalid("%s is empty.", f.Name)
	}
	return nil
}
