package study

import (
	"context"

	"rubric/internal/align"
	"rubric/internal/catalog"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// CodeNow says what a new study would make of a term, by local coding alone,
// and stores nothing of it. With no reasons to defer it, it would be auto-accepted.
func (s *Service) CodeNow(ctx context.Context, v catalog.Version, term terminology.Term) (p align.Prediction, reasons []string, err error) {
	policy, _, err := DefaultPolicy(ctx, s.DB.Queries, v)
	if err != nil {
		return p, nil, err
	}
	var snapshot store.Snapshot
	if pinned := policy.Snapshot(); pinned != nil {
		snapshot, err = s.DB.Snapshot(ctx, *pinned)
	} else {
		snapshot, err = s.Catalog.Snapshot(ctx, v, v.System.CodingLevel)
	}
	if err != nil {
		return p, nil, err
	}
	engine, err := s.Catalog.Engine(ctx, snapshot)
	if err != nil {
		return p, nil, err
	}
	predictions, err := engine.Predict(ctx, []terminology.Term{term})
	if err != nil {
		return p, nil, err
	}
	p = predictions[0]
	accepted, err := s.DB.WouldAccept(ctx, store.WouldAcceptParams{
		Eligible: p.Eligible(), Entropy: p.Entropy, Confidence: p.Confidence, Rival: p.Rival, Synonym: store.Optional(p.Synonym),
		Threshold: policy.Threshold, SetFloor: policy.SetFloor(),
	})
	if reasons = p.Reasons(policy.Threshold); accepted {
		reasons = nil
	} else if reasons == nil {
		reasons = []string{"Its prediction set is not a single code."}
	}
	return p, reasons, err
}
