package review

import (
	"context"
	"encoding/json"
	"slices"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/store"
)

// DecideOnce is Decide for a caller that may be sending again what it had no
// answer to. A decision that is already saved succeeds, and changes nothing.
func (s *Service) DecideOnce(ctx context.Context, by account.User, d Decision) error {
	_, refusal := s.Decide(ctx, by, d)
	if !fault.Is(refusal, fault.KindConflict) {
		return refusal
	}
	a, err := s.prepare(ctx, by, []Decision{d}) // for the codes as they were stored
	if err != nil {
		return err
	}
	events, err := s.DB.TermEvents(ctx, d.Term)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(events, func(e store.Event) bool { return e.Actor == by.Name && a.steps[0].recordedBy(e) }) {
		return nil
	}
	return refusal
}

func (d Decision) recordedBy(e store.Event) bool {
	var said Feedback
	var after Standing
	if e.Kind != string(d.Outcome) || json.Unmarshal(e.Detail, &said) != nil || json.Unmarshal(e.After, &after) != nil {
		return false
	}
	return said.Revision == d.Revision && said.Note == d.Note &&
		(len(d.Codes) == 0 || said.Code == d.Codes[0]) && (d.Outcome != Accept || slices.Equal(after.Codes, d.Codes))
}
