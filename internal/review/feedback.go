package review

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"rubric/internal/account"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// feedbackLine is one line of the feedback log.
type feedbackLine struct {
	Event  int64     `json:"event"`
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	Kind   string    `json:"kind"`
	TermID int64     `json:"term"`
	terminology.Term
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
	Detail json.RawMessage `json:"detail"`
	Undone bool            `json:"undone"`
}

// ExportFeedback writes all that people did with a dataset's terms as JSON Lines, oldest first.
func (s *Service) ExportFeedback(ctx context.Context, by account.User, d study.Dataset, w io.Writer) error {
	if err := by.Require(account.Lead); err != nil {
		return err
	}
	out, lines := json.NewEncoder(w), 0
	out.SetEscapeHTML(false)
	for after := int64(0); ; {
		events, err := s.DB.FeedbackEvents(ctx, d.StudyID, d.ID, after)
		if err != nil {
			return err
		} else if len(events) == 0 {
			return s.logExport(ctx, by, d.Change("export-feedback"), lines)
		}
		for _, e := range events {
			term := terminology.Term{Verbatim: e.Verbatim, Route: e.Route, Indication: e.Indication, Form: e.Form, Dose: e.Dose}
			if err := out.Encode(feedbackLine{e.ID, e.At.UTC(), e.Actor, e.Kind, e.TermID, term, e.Before, e.After, e.Detail, e.Undone}); err != nil {
				return err
			}
			after, lines = e.ID, lines+1
		}
	}
}
