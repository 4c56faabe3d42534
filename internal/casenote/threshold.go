package casenote

import (
	"context"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/uncertainty"
)

// A code is weighed only against "none of these", so its entropy follows from its confidence.
func entropy(confidence float64) float64 {
	return uncertainty.Entropy([]float64{confidence, 1 - confidence})
}

// Confidence returns the probability above which the collection's threshold accepts a code: 1 if it accepts none.
func (c Collection) Confidence() float64 {
	low, high := 0.5, 1.0
	for range 30 {
		if middle := (low + high) / 2; entropy(middle) < c.Threshold {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// SetConfidence sets each dataset's threshold so that codes above a probability are accepted unseen.
func (s *Service) SetConfidence(ctx context.Context, by account.User, dataset int64, confidence float64) error {
	c, err := s.Collection(ctx, by, dataset)
	if err != nil {
		return err
	}
	if !(confidence >= 0.5 && confidence <= 1) {
		return fault.Invalid("The confidence is a percentage from 50 to 100. At 100, a person reviews every note.")
	}
	return s.Studies.Edit(ctx, by, account.Lead, c.ID, func(tx *store.Tx, _ study.Dataset) error {
		for _, d := range c.Parts {
			if _, err := study.SetPolicy(ctx, tx, by, d, study.Policy{Threshold: entropy(confidence)}, map[string]any{"confidence": confidence}); err != nil {
				return err
			}
		}
		return nil
	})
}
