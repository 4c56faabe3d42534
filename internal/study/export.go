package study

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/store"
)

// Export writes every delivered row and column of a dataset, followed by its
// coding as it stood at one moment.
func (s *Service) Export(ctx context.Context, by account.User, id int64, format string, w io.Writer) error {
	d, err := s.Dataset(ctx, by, id)
	if err != nil {
		return err
	}
	content, err := s.Catalog.Content(ctx, d.DictionaryID)
	if err != nil {
		return err
	}
	hash := sha256.New()
	err = s.DB.InView(ctx, func(tx *store.Tx) error {
		if d, err = oneDataset(ctx, tx.Queries, by.ID, id); err != nil {
			return err
		}
		return writeDataset(ctx, tx, codingColumns{d.Dictionary, content}, *d.DeliveryID, format, io.MultiWriter(w, hash))
	})
	if err != nil {
		return err
	}
	change := d.Change("export")
	change.Detail = map[string]any{"delivery": d.DeliveryID, "format": format, "checksum": hex.EncodeToString(hash.Sum(nil))}
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		_, err := tx.Log(ctx, by.Actor, change)
		return err
	})
}

func writeDataset(ctx context.Context, tx *store.Tx, coding codingColumns, id int64, format string, w io.Writer) error {
	delivery, err := tx.Delivery(ctx, id)
	if err != nil {
		return err
	}
	var meta dataset.Meta
	if err := json.Unmarshal(delivery.Meta, &meta); err != nil {
		return err
	}
	meta.Columns = append(meta.Columns, coding.columns()...)
	terms, err := tx.DeliveredTerms(ctx, delivery.DatasetID)
	if err != nil {
		return err
	}
	cells := make(map[int64][]string, len(terms))
	for _, term := range terms {
		cells[term.ID] = coding.cells(term)
	}
	blank := coding.cells(store.DeliveredTermsRow{})

	out, err := dataset.NewWriter(format, w, meta)
	if err != nil {
		return err
	}
	for after := int32(0); after < delivery.Records; after += recordStep {
		records, err := tx.RecordsAfter(ctx, id, after, recordStep)
		if err != nil {
			return err
		}
		for _, record := range records {
			added := blank
			if record.TermID != nil {
				added = cells[*record.TermID]
			}
			if err := out.Write(append(record.Cells, added...)); err != nil {
				return err
			}
		}
	}
	return out.Close()
}
