package export

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"rubric/internal/dataset"
	"rubric/internal/store"
	"rubric/internal/study"
)

// rememberedTerms bounds the memory that a file with millions of distinct terms takes.
const rememberedTerms = 50_000

var (
	studyColumn = dataset.Column{Name: "rubric_study", Short: "RSTUDY", Label: "Study in Rubric", Type: dataset.String}
	rowColumn   = dataset.Column{Name: "rubric_row", Short: "RROW", Label: "Row of the Delivered File", Type: dataset.Integer}
)

// writeRecords writes a row for each delivered record.
func (f *filing) writeRecords(ctx context.Context, layout Layout) error {
	columns, companions := f.unite(), []*column(nil)
	added := codingColumns(f.target, f.mixed())
	traced := layout == SDTM || len(f.members) > 1
	if traced {
		added = append(added, studyColumn, rowColumn)
	}
	variables := f.target.System.SDTM()
	if layout == SDTM {
		columns, companions = f.withVariables(columns, variables)
	}
	f.Notes = yield(columns, slices.Concat(described(companions), added))
	columns = append(columns, companions...)
	if err := f.start(slices.Concat(described(columns), added)); err != nil {
		return err
	}
	row := make([]string, 0, len(columns)+len(added))
	for m, member := range f.members {
		err := f.eachRecord(ctx, m, func(record store.RecordsAfterRow, o *outcome) error {
			row = row[:0]
			for _, c := range columns {
				cell := ""
				if from := c.from[m]; from >= 0 {
					cell = record.Cells[from]
				}
				if c.variable >= 0 {
					cell = o.value(c.variable, &variables[c.variable], cell)
				}
				row = append(row, cell)
			}
			if row = append(row, o.cells...); traced {
				row = append(row, member.Study.Name, strconv.Itoa(int(record.Position)))
			}
			return f.write(row, o, 1)
		})
		if err != nil {
			return err
		}
		// The manifest needs only the codings that changed, and a pool may have many members.
		maps.DeleteFunc(f.coders[m].codings, func(_ string, k *coding) bool { return k.fates == nil })
	}
	return nil
}

// codedRecords is some records, with the outcome of each.
type codedRecords struct {
	records  []store.RecordsAfterRow
	outcomes []*outcome
}

// eachRecord hands over a member's records in order, and meanwhile fetches the next.
func (f *filing) eachRecord(ctx context.Context, m int, use func(store.RecordsAfterRow, *outcome) error) error {
	batches := make(chan codedRecords, 1)
	group, stopped := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		return f.fetch(ctx, m, func(batch codedRecords) error {
			select {
			case batches <- batch:
				return nil
			case <-stopped.Done():
				return stopped.Err()
			}
		})
	})
	group.Go(func() error {
		for batch := range batches {
			for i, record := range batch.records {
				if err := use(record, batch.outcomes[i]); err != nil {
					return err
				}
			}
			if err := f.progress(int64(len(batch.records))); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func (f *filing) fetch(ctx context.Context, m int, send func(codedRecords) error) error {
	delivery, c := f.members[m].delivery, f.coders[m]
	overrides, err := f.tx.DeliveryOverrides(ctx, delivery.ID)
	if err != nil {
		return err
	}
	blank, terms := c.outcome(decision{}), map[int64]*outcome{}
	return delivery.Each(ctx, f.tx.Queries, func(records []store.RecordsAfterRow) error {
		if err := f.recall(ctx, c, records, terms); err != nil {
			return err
		}
		outcomes := make([]*outcome, len(records))
		for i, record := range records {
			o := blank
			if record.TermID != nil {
				o = terms[*record.TermID]
			}
			if len(overrides) > 0 && overrides[0].Position == record.Position {
				o, overrides = c.outcome(overriding(overrides[0], o.comments)), overrides[1:]
			}
			outcomes[i] = o
		}
		return send(codedRecords{records, outcomes})
	})
}

func overriding(o store.DeliveryOverridesRow, comments string) decision {
	return decision{State: study.Coded, Codes: o.Codes, DecidedBy: o.DecidedBy, DecidedAt: &o.DecidedAt, Comments: comments}
}

// recall makes sure that terms has the outcome of each record's term.
func (f *filing) recall(ctx context.Context, c *coder, records []store.RecordsAfterRow, terms map[int64]*outcome) error {
	if len(terms) > rememberedTerms {
		clear(terms)
	}
	var ids []int64
	for _, record := range records {
		if record.TermID == nil {
			continue
		}
		if _, known := terms[*record.TermID]; !known {
			ids, terms[*record.TermID] = append(ids, *record.TermID), nil
		}
	}
	if ids == nil {
		return nil
	}
	decisions, err := f.tx.ExportedTerms(ctx, ids)
	for _, d := range decisions {
		terms[d.ID] = c.outcome(d)
	}
	return err
}
