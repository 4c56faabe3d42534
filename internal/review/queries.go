package review

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/words"
)

// ExportQueries writes a dataset's open queries as a sheet, with a column for the answers.
func (s *Service) ExportQueries(ctx context.Context, by account.User, d study.Dataset, format string, w io.Writer) error {
	queries, err := s.DB.OpenQueries(ctx, d.ID)
	if err != nil {
		return err
	}
	columns, err := s.columns(ctx, d)
	if err != nil {
		return err
	}
	subject := slices.IndexFunc(columns, func(name string) bool {
		return slices.Contains([]string{"usubjid", "subjid", "subject", "subject id", "patnum"}, words.Key(name))
	})
	out, err := newWriter(format, w, "query", "study", "domain", "subject", "row", "verbatim", "route", "indication", "question", "asked_by", "asked_on", "answer")
	if err != nil {
		return err
	}
	for _, q := range queries {
		// A line for each record, since each site is asked about its own subjects.
		records, err := s.DB.TermRecords(ctx, q.Term.ID, *d.DeliveryID, q.Term.Records)
		if err != nil {
			return err
		}
		for _, r := range records {
			line := []string{
				strconv.FormatInt(q.Term.ID, 10), d.Study.Name, d.Domain, "", strconv.Itoa(int(r.Position)),
				q.Term.Verbatim, q.Term.Route, q.Term.Indication, q.Term.Question, q.Author, q.At.UTC().Format(time.DateOnly), "",
			}
			if subject >= 0 {
				line[3] = r.Cells[subject]
			}
			if err := out.Write(line); err != nil {
				return err
			}
		}
	}
	if err := out.Close(); err != nil {
		return err
	}
	return s.logExport(ctx, by, d.Change("export-queries"), len(queries))
}

// ImportAnswers reopens the queries that a returned sheet answers, as one act.
func (s *Service) ImportAnswers(ctx context.Context, by account.User, d study.Dataset, file dataset.File) (result Imported, err error) {
	if err := by.Require(account.Coder); err != nil {
		return result, err
	}
	queries, err := s.DB.OpenQueries(ctx, d.ID)
	if err != nil {
		return result, err
	}
	open := map[string]store.Term{}
	for _, q := range queries {
		open[strconv.FormatInt(q.Term.ID, 10)] = q.Term
	}
	in, err := openSheet(ctx, file, []string{"query"}, []string{"answer"})
	if err != nil {
		return result, err
	}
	query, row, verbatim, answer := in.column("query"), in.column("row"), in.column("verbatim"), in.column("answer")
	var decisions []Decision
	at := map[int64]int{}
	err = in.each(func() error {
		text := answer()
		t, isOpen := open[query()]
		switch {
		case text == "":
			return nil
		case !isOpen || verbatim() != "" && words.Key(verbatim()) != words.Key(t.Verbatim):
			result.Problems = append(result.Problems, fmt.Sprintf("%s: %.20q is not an open query on that verbatim in %s.", in.Place(), query(), d.Title()))
			return nil
		case t.Records > 1 && row() != "":
			text = "Row " + row() + ": " + text
		}
		if _, seen := at[t.ID]; !seen {
			at[t.ID], decisions = len(decisions), append(decisions, Decision{Term: t.ID, Revision: t.Revision, Outcome: Answer})
		}
		decisions[at[t.ID]].Note = strings.TrimSpace(decisions[at[t.ID]].Note + "\n" + text)
		return nil
	})
	if err != nil || decisions == nil && result.Problems != nil {
		return result, err
	} else if decisions == nil {
		return result, fault.Invalid("%s has nothing in its answer column.", file.Name)
	}
	receipt, err := s.Decide(ctx, by, decisions...)
	result.Added = receipt.Terms
	return result, err
}
