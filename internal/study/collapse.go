package study

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// recordStep is how many records are held in memory at a time, coming in or going out.
const recordStep = 4000

// termKey identifies a verbatim and its context, whatever their case.
type termKey [16]byte

func keyOf(t terminology.Term) termKey {
	sum := sha256.Sum256([]byte(strings.ToLower(strings.Join([]string{t.Verbatim, t.Route, t.Indication, t.Form, t.Dose}, "\n"))))
	return termKey(sum[:])
}

type seenTerm struct {
	id      int64
	records int32
}

// collapser points a delivery's records to a dataset's distinct terms.
type collapser struct {
	dataset int64
	mapping Mapping
	rules   terminology.Rules

	terms   map[termKey]*seenTerm
	written map[termKey]*seenTerm // by the context as written, which saves narrowing it again
	fresh   store.KeepTermsParams // the terms that have no id yet
}

func newCollapser(dataset int64, mapping Mapping, rules terminology.Rules) *collapser {
	return &collapser{dataset: dataset, mapping: mapping, rules: rules, terms: map[termKey]*seenTerm{}, written: map[termKey]*seenTerm{}}
}

// store streams the table into a delivery, and returns the number of records.
func (c *collapser) store(ctx context.Context, tx *store.Tx, delivery int64, table *dataset.Table) (int32, error) {
	var batch []store.AddRecordsParams
	for position := int32(1); ; position++ {
		cells, err := table.Next()
		if errors.Is(err, io.EOF) {
			return position - 1, c.flush(ctx, tx, batch)
		} else if err != nil {
			return 0, err
		}
		batch = append(batch, store.AddRecordsParams{DeliveryID: delivery, Position: position, TermID: c.termID(cells), Cells: cells})
		if len(batch) == recordStep {
			if err := c.flush(ctx, tx, batch); err != nil {
				return 0, err
			}
			batch = batch[:0]
		}
	}
}

// termID returns where a record's term id will be once its batch is flushed,
// or nil for a blank verbatim.
func (c *collapser) termID(cells []string) *int64 {
	t := c.mapping.Term(cells)
	if t.Verbatim == "" {
		return nil
	}
	asWritten := keyOf(t)
	seen := c.written[asWritten]
	if seen == nil {
		t = c.rules.Narrow(t)
		key := keyOf(t)
		if seen = c.terms[key]; seen == nil {
			seen = &seenTerm{}
			c.terms[key] = seen
			f := &c.fresh
			f.Keys, f.Verbatims, f.Routes = append(f.Keys, key[:]), append(f.Verbatims, t.Verbatim), append(f.Routes, t.Route)
			f.Indications, f.Forms, f.Doses = append(f.Indications, t.Indication), append(f.Forms, t.Form), append(f.Doses, t.Dose)
		}
		c.written[asWritten] = seen
	}
	seen.records++
	return &seen.id
}

func (c *collapser) flush(ctx context.Context, tx *store.Tx, batch []store.AddRecordsParams) error {
	if len(c.fresh.Keys) > 0 {
		c.fresh.DatasetID = c.dataset
		rows, err := tx.KeepTerms(ctx, c.fresh)
		if err != nil {
			return err
		}
		for _, row := range rows {
			c.terms[termKey(row.Key)].id = row.ID
		}
		c.fresh = store.KeepTermsParams{}
	}
	_, err := tx.AddRecords(ctx, batch)
	return err
}

// count gives each of the dataset's terms its number of records in this delivery.
func (c *collapser) count(ctx context.Context, tx *store.Tx) error {
	ids, records := make([]int64, 0, len(c.terms)), make([]int32, 0, len(c.terms))
	for _, seen := range c.terms {
		ids, records = append(ids, seen.id), append(records, seen.records)
	}
	if err := tx.ClearRecordCounts(ctx, c.dataset); err != nil {
		return err
	}
	return tx.SetRecordCounts(ctx, ids, records)
}
