package study

import (
	"cmp"
	"context"
	"encoding/json"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
)

// stepCells is how many cells are held in memory at a time, coming in or going out.
const stepCells = 100_000

// Stored is a delivery that is in the database.
type Stored struct {
	store.Delivery
	Meta    dataset.Meta
	Mapping Mapping
}

// Present returns a dataset's current delivery.
func Present(ctx context.Context, q *store.Queries, d Dataset) (s Stored, err error) {
	if d.DeliveryID == nil {
		return s, fault.NotFound("%s has no delivered records.", d.Title())
	}
	if s.Delivery, err = q.Delivery(ctx, *d.DeliveryID); err != nil {
		return s, err
	}
	if err := json.Unmarshal(s.Delivery.Meta, &s.Meta); err != nil {
		return s, err
	}
	return s, json.Unmarshal(s.Delivery.Mapping, &s.Mapping)
}

// Each hands over the records in order, some at a time.
func (s Stored) Each(ctx context.Context, q *store.Queries, use func([]store.RecordsAfterRow) error) error {
	step := int32(max(1, stepCells/max(len(s.Meta.Columns), 10)))
	for after := int32(0); after < s.Records; after += step {
		records, err := q.RecordsAfter(ctx, s.ID, after, step)
		if err != nil {
			return err
		}
		if err := use(records); err != nil {
			return err
		}
	}
	return nil
}

// DatasetIn returns a dataset that the viewer may see, as a transaction sees it.
func DatasetIn(ctx context.Context, tx *store.Tx, viewer, id int64) (Dataset, error) {
	return oneDataset(ctx, tx.Queries, viewer, id)
}

// Identity returns the columns, from 1, of a record's id and its subject. The id
// is 0 if there is none, and stands in for a subject that is missing.
func (s Stored) Identity() (id, subject int) {
	return s.Mapping.Record, cmp.Or(findColumn(s.Meta, subjectColumns...)+1, s.Mapping.Record)
}
