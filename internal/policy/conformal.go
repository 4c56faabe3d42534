package policy

import (
	"context"
	"encoding/json"

	"rubric/internal/align"
	"rubric/internal/store"
	"rubric/internal/study"
)

// PredictionSet is a term's conformal set.
type PredictionSet struct {
	Coverage float64
	Answers  []align.Answer
}

// PredictionSet returns a term's conformal set, or nil where the dataset has
// none. It comes from the calibrated snapshot, whatever Rubric has learned since.
func (s *Service) PredictionSet(ctx context.Context, d study.Dataset, term int64) (*PredictionSet, error) {
	p, err := study.PolicyOf(ctx, s.DB.Queries, d)
	if err != nil || p.Calibration == nil || p.Calibration.Coverage == 0 || p.Calibration.Withdrawal != "" {
		return nil, err
	}
	body, err := s.DB.PredictionOfSnapshot(ctx, term, p.Calibration.SnapshotID)
	if store.Missing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var prediction align.Prediction
	if err := json.Unmarshal(body, &prediction); err != nil {
		return nil, err
	}
	content, err := s.Catalog.Content(ctx, d.DictionaryID)
	if err != nil {
		return nil, err
	}
	return &PredictionSet{p.Calibration.Coverage, prediction.Set(content, int(d.Level), p.Calibration.SetFloor)}, nil
}
