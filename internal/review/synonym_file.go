package review

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/evaluate"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// maxListed is the most rows that a synonym list or a sheet of answers may have.
const maxListed = 500_000

// neverColumn marks the rows of a synonym file that belong to the never-autocode list.
const neverColumn = "never_autocode"

// Imported says what became of a file's rows.
type Imported struct {
	Added, Known int
	// Problems names each row that was left out, or that waits for a lead, with its place.
	Problems []string
}

// sheet is a file whose columns have been found.
type sheet struct {
	*dataset.Table
	cells []string
}

// openSheet opens a file that must have certain columns, each under one of its names.
func openSheet(ctx context.Context, file dataset.File, required ...[]string) (*sheet, error) {
	t, err := dataset.Open(ctx, file, dataset.Options{Expect: slices.Concat(required...)})
	if err != nil {
		return nil, err
	}
	for _, names := range required {
		if t.Index(names...) < 0 {
			defer t.Close()
			return nil, fault.Invalid("%s has no column named %q. Its columns are %s.", file.Name, names[0], strings.Join(t.Names(), ", "))
		}
	}
	return &sheet{Table: t}, nil
}

// each calls do for every row, and closes the file.
func (s *sheet) each(do func() error) error {
	defer s.Close()
	rows := 0
	return s.Each(func(cells []string) error {
		if rows++; rows > maxListed {
			return fault.TooLarge("The file has more than %d rows.", maxListed)
		}
		s.cells = cells
		return do()
	})
}

// column returns a reader of the present row's cell, which is blank where the file lacks the column.
func (s *sheet) column(names ...string) func() string {
	at := s.Index(names...)
	return func() string {
		if at < 0 {
			return ""
		}
		return strings.TrimSpace(s.cells[at])
	}
}

var (
	verbatimColumns = []string{"verbatim", "synonym", "verbatim term", "reported term"}
	codeColumns     = []string{"code", "codes", "llt code", "atc code"}
)

// ImportSynonyms adds a file's rows as approved synonyms. A row that cannot be
// used is left out and named, and rows that conflict wait for a lead.
func (s *Service) ImportSynonyms(ctx context.Context, by account.User, list SynonymList, file dataset.File) (result Imported, err error) {
	if err := s.mayEdit(ctx, by, list); err != nil {
		return result, err
	}
	entries, err := s.readSynonyms(ctx, list, file, &result)
	if err != nil {
		return result, err
	}
	if len(entries) == 0 && len(result.Problems) > 0 {
		return result, fault.Invalid("No row of %s can be used. The first, at %s", file.Name, result.Problems[0])
	} else if len(entries) == 0 {
		return result, fault.Invalid("%s has no rows.", file.Name)
	}
	if err := s.addApproved(ctx, by, list, entries); err != nil {
		return result, err
	}
	for _, e := range entries {
		if e.status == Approved {
			result.Added++
		} else if e.conflict != nil {
			result.Problems = append(result.Problems, fmt.Sprintf("%s: %q as %s conflicts with %s, so it waits for a lead on the Synonyms page.",
				e.place, e.Term.Verbatim, describeCodes(e.Codes), e.conflict[0]))
		} else {
			result.Known++
		}
	}
	return result, nil
}

func (s *Service) readSynonyms(ctx context.Context, list SynonymList, file dataset.File, result *Imported) (entries []*entry, err error) {
	read, err := s.entryReader(ctx, list.Dictionary)
	if err != nil {
		return nil, err
	}
	in, err := openSheet(ctx, file, verbatimColumns, codeColumns)
	if err != nil {
		return nil, err
	}
	verbatim, code, never := in.column(verbatimColumns...), in.column(codeColumns...), in.column(neverColumn)
	route, indication, form, dose := in.column("route"), in.column("indication"), in.column("form"), in.column("dose")
	first, listed := map[string]*entry{}, map[string]bool{}
	err = in.each(func() error {
		codes := SplitCodes(code())
		if barred := slices.Contains([]string{"yes", "y", "true", "1", "x"}, strings.ToLower(never())); barred {
			codes = nil
		} else if len(codes) == 0 {
			result.Problems = append(result.Problems, in.Place()+": The code is blank.")
			return nil
		}
		e, err := read(terminology.Term{Verbatim: verbatim(), Route: route(), Indication: indication(), Form: form(), Dose: dose()}, codes)
		if err != nil {
			result.Problems = append(result.Problems, in.Place()+": "+err.Error())
			return nil //nolint:nilerr // one bad row does not cost a team its list
		}
		e.place = in.Place()
		key := string(synonymKey(e.Term))
		whole := key + describeCodes(e.Codes)
		if listed[whole] {
			result.Known++
			return nil
		}
		listed[whole], entries = true, append(entries, e)
		if len(e.Codes) == 0 {
			return nil
		} else if other := first[key]; other == nil {
			first[key] = e
		} else {
			e.conflict = append(e.conflict, describeCodes(other.Codes)+" at "+other.place)
			other.conflict = append(other.conflict, describeCodes(e.Codes)+" at "+e.place)
		}
		return nil
	})
	return entries, err
}

// SplitCodes reads the codes of a split, which are joined by |.
func SplitCodes(text string) []string { return strings.Fields(strings.ReplaceAll(text, "|", " ")) }

func newWriter(format string, w io.Writer, columns ...string) (dataset.Writer, error) {
	var meta dataset.Meta
	for _, name := range columns {
		meta.Columns = append(meta.Columns, dataset.Column{Name: name})
	}
	return dataset.NewWriter(format, w, meta)
}

// ExportSynonyms writes a list's approved synonyms and never-autocode entries, as ImportSynonyms reads them.
func (s *Service) ExportSynonyms(ctx context.Context, by account.User, list SynonymList, format string, w io.Writer) error {
	if err := s.mayEdit(ctx, by, list); err != nil {
		return err
	}
	rows, err := s.DB.ApprovedSynonyms(ctx, list.Dictionary.Kind, list.Dictionary.Sample, list.Study)
	if err != nil {
		return err
	}
	content, err := s.Catalog.Content(ctx, list.Dictionary.ID)
	if err != nil {
		return err
	}
	out, err := newWriter(format, w, "verbatim", "route", "indication", "form", "dose", "code", "name", neverColumn, "approved_by")
	if err != nil {
		return err
	}
	for _, r := range rows {
		never := ""
		if len(r.Codes) == 0 {
			never = "yes"
		}
		err := out.Write([]string{r.Verbatim, r.Route, r.Indication, r.Form, r.Dose, strings.Join(r.Codes, "|"), evaluate.Names(content, r.Codes...), never, r.RuledBy})
		if err != nil {
			return err
		}
	}
	if err := out.Close(); err != nil {
		return err
	}
	return s.logExport(ctx, by, store.Change{Kind: "export-synonyms", Study: list.Study}, len(rows))
}

func (s *Service) logExport(ctx context.Context, by account.User, change store.Change, rows int) error {
	change.Detail = map[string]int{"rows": rows}
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		_, err := tx.Log(ctx, by.Actor, change)
		return err
	})
}
