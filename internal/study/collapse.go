package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"rubric/internal/dataset"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

const (
	// stepBytes bounds a batch of records whose cells are long.
	stepBytes = 8 << 20
	// rememberedSpellings bounds the cache of contexts as they were written.
	rememberedSpellings = 200_000
)

// termKey identifies a verbatim and its context, whatever their case. Records
// that the sponsor coded are a term of their own, by what the sponsor wrote.
type termKey [16]byte

func keyOf(t terminology.Term, sponsor string) termKey {
	sum := sha256.Sum256([]byte(strings.ToLower(strings.Join([]string{t.Verbatim, t.Route, t.Indication, t.Form, t.Dose, sponsor}, "\n"))))
	return termKey(sum[:])
}

type seenTerm struct {
	id      int64
	records int32
}

// recordBatch is some records, with the terms that first appear in them.
type recordBatch struct {
	records []store.AddRecordsParams
	fresh   store.KeepTermsParams
	waiting map[termKey]*seenTerm // for their ids
}

// collapser points a delivery's records to a dataset's distinct terms.
type collapser struct {
	dataset int64
	in      Delivery
	rules   terminology.Rules
	sponsor *sponsorReader
	changes *comparison // nil for a first delivery

	settled map[termKey]store.SettledTermsRow
	// carried keeps a record that is written as before with its settled term, even
	// where a newer dictionary or register would narrow its context otherwise.
	carried map[termKey]termKey
	terms   map[termKey]*seenTerm
	written map[termKey]*seenTerm // by the context as written, which saves narrowing it again
}

// prepare reads what the dataset has already. present is nil for a first delivery.
func (c *collapser) prepare(ctx context.Context, tx *store.Tx, present *Stored, meta dataset.Meta) error {
	c.settled, c.carried = map[termKey]store.SettledTermsRow{}, map[termKey]termKey{}
	c.terms, c.written = map[termKey]*seenTerm{}, map[termKey]*seenTerm{}
	if present == nil {
		return nil
	}
	settled, err := tx.SettledTerms(ctx, c.dataset)
	if err != nil {
		return err
	}
	keys := make(map[int64]termKey, len(settled))
	for _, t := range settled {
		c.settled[termKey(t.Key)], keys[t.ID] = t, termKey(t.Key)
	}
	was := c.in
	was.Mapping = present.Mapping
	sponsor := newSponsorReader(present.Meta, was, c.sponsor.content)
	c.changes, err = newComparison(ctx, tx.Queries, *present, meta, c.in, func(record store.RecordsAfterRow) {
		if record.TermID == nil {
			return
		}
		if key, ok := keys[*record.TermID]; ok {
			c.carried[keyOf(was.Mapping.Term(record.Cells), sponsor.written(record.Cells))] = key
		}
	})
	return err
}

// store streams the table into a delivery, and returns the number of records.
// The next batch is read while Postgres takes the last.
func (c *collapser) store(ctx context.Context, tx *store.Tx, delivery int64, table *dataset.Table) (records int32, err error) {
	batches := make(chan *recordBatch)
	writing, stopped := errgroup.WithContext(ctx)
	writing.Go(func() error {
		for batch := range batches {
			if err := c.flush(ctx, tx, batch); err != nil {
				return err
			}
		}
		return nil
	})
	for err == nil {
		var batch *recordBatch
		batch, err = c.read(table, delivery, records)
		if records += int32(len(batch.records)); err == nil && c.in.Progress != nil {
			err = c.in.Progress(int(records))
		}
		select {
		case batches <- batch:
		case <-stopped.Done():
			err = stopped.Err()
		}
	}
	close(batches)
	if failed := writing.Wait(); failed != nil || errors.Is(err, io.EOF) {
		return records, failed
	}
	return 0, err
}

func (c *collapser) read(table *dataset.Table, delivery int64, position int32) (*recordBatch, error) {
	batch := &recordBatch{waiting: map[termKey]*seenTerm{}}
	for cells, bytes := 0, 0; cells < stepCells && bytes < stepBytes; cells += max(len(table.Columns), 10) {
		row, err := table.Next()
		if err != nil {
			return batch, err
		}
		for _, cell := range row {
			bytes += len(cell)
		}
		position++
		batch.records = append(batch.records, store.AddRecordsParams{DeliveryID: delivery, Position: position, TermID: c.termID(row, batch), Cells: row})
		if c.changes != nil {
			c.changes.after.add(row)
		}
	}
	return batch, nil
}

// termID returns where a record's term id will be once its batch is flushed,
// or nil for a blank verbatim.
func (c *collapser) termID(cells []string, batch *recordBatch) *int64 {
	t, sponsor := c.in.Mapping.Term(cells), c.sponsor.written(cells)
	if t.Verbatim == "" {
		return nil
	}
	asWritten := keyOf(t, sponsor)
	seen := c.written[asWritten]
	if seen == nil {
		var given Given
		key, stays := c.carried[asWritten]
		if !stays {
			t = c.rules.Narrow(t)
			key, given = c.identify(t, sponsor, cells)
		}
		if seen = c.terms[key]; seen == nil {
			seen = &seenTerm{}
			c.terms[key], batch.waiting[key] = seen, seen
			f := &batch.fresh
			f.Keys, f.Verbatims, f.Routes = append(f.Keys, key[:]), append(f.Verbatims, t.Verbatim), append(f.Routes, t.Route)
			f.Indications, f.Forms, f.Doses = append(f.Indications, t.Indication), append(f.Forms, t.Form), append(f.Doses, t.Dose)
			f.SponsorCodes, f.Doubts = append(f.SponsorCodes, strings.Join(given.Codes, "\n")), append(f.Doubts, given.Doubt)
			f.Agreeing = append(f.Agreeing, strings.Join(given.Agreeing, "\n"))
		}
		if len(c.written) == rememberedSpellings {
			clear(c.written)
		}
		c.written[asWritten] = seen
	}
	seen.records++
	return &seen.id
}

// identify returns a record's term, and the sponsor's coding if the term is new and has one.
func (c *collapser) identify(t terminology.Term, sponsor string, cells []string) (termKey, Given) {
	plain := keyOf(t, "")
	if sponsor == "" {
		return plain, Given{}
	}
	own := keyOf(t, sponsor)
	if _, known := c.settled[own]; known {
		return own, Given{}
	}
	given := c.sponsor.given(c.in.Dictionary.System, cells)
	if given.Doubt == "" {
		return plain, given
	}
	// The sponsor has filled a gap that a coder had decided. Neither overwrites the other.
	if decided := c.settled[plain]; decided.DecidedBy != "" && given.bearsOut(decided.Codes) {
		return plain, Given{}
	} else if decided.DecidedBy != "" {
		given.Agreeing = nil
		given.Doubt += fmt.Sprintf(" Before that, %s had decided otherwise (%s).", decided.DecidedBy, cmp.Or(strings.Join(decided.Codes, ", "), "no code"))
	}
	return own, given
}

func (c *collapser) flush(ctx context.Context, tx *store.Tx, batch *recordBatch) error {
	if len(batch.waiting) > 0 {
		batch.fresh.DatasetID = c.dataset
		rows, err := tx.KeepTerms(ctx, batch.fresh)
		if err != nil {
			return err
		}
		for _, row := range rows {
			batch.waiting[termKey(row.Key)].id = row.ID
		}
	}
	_, err := tx.AddRecords(ctx, batch.records)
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
