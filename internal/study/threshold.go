package study

import (
	"context"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/store"
)

// MaxThreshold is the highest entropy threshold, in bits: sixteen equally likely options.
const MaxThreshold = 4.0

// NewDataset adds a dataset with its dictionary's default policy.
func NewDataset(ctx context.Context, tx *store.Tx, study int64, domain string, v catalog.Version) (store.Dataset, error) {
	return tx.AddDataset(ctx, store.AddDatasetParams{
		StudyID: study, Domain: domain, DictionaryID: v.ID, Level: int16(v.System.CodingLevel), Threshold: v.System.Threshold,
	})
}

// Effect is what a threshold does to the terms that no person has decided.
type Effect struct {
	Threshold      float64
	Auto, Deferred Count // under the threshold
	ToAuto         Count // of those, the ones that would leave the queue
	ToDeferred     Count // and the ones that would join it
}

func checkThreshold(threshold float64) error {
	if threshold >= 0 && threshold <= MaxThreshold {
		return nil
	}
	return fault.Invalid("The threshold is an entropy from 0 to %g bits.", MaxThreshold)
}

// PreviewThreshold says what a threshold would do, and changes nothing.
func (s *Service) PreviewThreshold(ctx context.Context, d Dataset, threshold float64) (Effect, error) {
	if err := checkThreshold(threshold); err != nil {
		return Effect{}, err
	}
	rows, err := s.DB.PreviewThreshold(ctx, threshold, d.ID)
	e := Effect{Threshold: threshold}
	for _, row := range rows {
		total, moved := &e.Deferred, &e.ToDeferred
		if row.NextState == Auto {
			total, moved = &e.Auto, &e.ToAuto
		}
		count := Count{row.Terms, row.Records}
		if *total = total.Plus(count); row.State != row.NextState {
			*moved = moved.Plus(count)
		}
	}
	return e, err
}

// SetThreshold changes a dataset's threshold and returns how many terms moved.
// It never touches a person's decision.
func (s *Service) SetThreshold(ctx context.Context, by account.User, id int64, threshold float64) (moved int64, err error) {
	if err := checkThreshold(threshold); err != nil {
		return 0, err
	}
	err = s.Edit(ctx, by, account.Lead, id, func(tx *store.Tx, d Dataset) error {
		if err := tx.SetThreshold(ctx, id, threshold); err != nil {
			return err
		}
		change := d.Change("set-threshold")
		change.Before, change.After = map[string]any{"threshold": d.Threshold}, map[string]any{"threshold": threshold}
		if _, err := tx.Log(ctx, by.Actor, change); err != nil {
			return err
		}
		terms, err := tx.TermsAgainstPolicy(ctx, id)
		if err != nil {
			return err
		}
		moved, err = tx.ApplyPolicy(ctx, store.Machine, terms)
		return err
	})
	return moved, err
}
