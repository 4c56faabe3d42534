package study

import (
	"context"

	"rubric/internal/account"
	"rubric/internal/store"
)

// SponsorCoding is how a dataset's delivered codes stand.
type SponsorCoding struct {
	Dataset
	Columns []string
	// Kept are coded as the sponsor had them, Disputed wait for a person, and
	// Changed were decided otherwise. Gaps came with no code that the dictionary has.
	Kept, Disputed, Changed, Gaps Count
	Disagreements                 []store.Term // the largest of the disputed and the changed
}

// SponsorCoding returns how a dataset's delivered codes stand.
func (s *Service) SponsorCoding(ctx context.Context, by account.User, id int64) (c SponsorCoding, err error) {
	if c.Dataset, err = s.Dataset(ctx, by, id); err != nil {
		return c, err
	}
	delivery, err := Present(ctx, s.DB.Queries, c.Dataset)
	if err != nil {
		return c, err
	}
	c.Columns = SponsorColumns(delivery.Meta, delivery.Mapping, c.Domain, c.Dictionary.System)
	rows, err := s.DB.SponsorCounts(ctx, id)
	if err != nil {
		return c, err
	}
	counts := map[string]*Count{"kept": &c.Kept, "disputed": &c.Disputed, "changed": &c.Changed, "gap": &c.Gaps}
	for _, row := range rows {
		*counts[row.Standing] = Count{row.Terms, row.Records}
	}
	c.Disagreements, err = s.DB.SponsorDisagreements(ctx, id)
	return c, err
}

// SetRecode chooses between filling only the sponsor's gaps, and coding every
// term so that coders review those where Rubric and the sponsor disagree.
func (s *Service) SetRecode(ctx context.Context, by account.User, id int64, recode bool) error {
	return s.Edit(ctx, by, account.Lead, id, func(tx *store.Tx, d Dataset) error {
		if d.Recode == recode {
			return nil
		}
		if err := setRecode(ctx, tx, by, d, recode); err != nil {
			return err
		}
		if err := keepSponsorCodes(ctx, tx, d); err != nil {
			return err
		}
		return startRun(ctx, tx, by, d)
	})
}

func setRecode(ctx context.Context, tx *store.Tx, by account.User, d Dataset, recode bool) error {
	if err := tx.SetRecode(ctx, d.ID, recode); err != nil {
		return err
	}
	change := d.Change("sponsor-policy")
	change.Before, change.After = map[string]any{"recode": d.Recode}, map[string]any{"recode": recode}
	if _, err := tx.Log(ctx, by.Actor, change); err != nil || !recode {
		return err
	}
	return tx.ReopenSponsorCodes(ctx, store.ReopenSponsorCodesParams{DatasetID: d.ID, StudyID: d.StudyID, Sponsor: Sponsor, Actor: by.Name})
}

func keepSponsorCodes(ctx context.Context, tx *store.Tx, d Dataset) error {
	ids, err := tx.SponsorTerms(ctx, d.ID)
	if err != nil {
		return err
	}
	return tx.KeepSponsorCodes(ctx, Sponsor, ids)
}
