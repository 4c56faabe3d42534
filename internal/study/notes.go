package study

import (
	"context"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/internal/store"
)

// Package casenote reads and reviews clinical notes through the calls in this file.

// RequireTerms refuses a dataset of notes, for work that takes a term out of its note.
func (d Dataset) RequireTerms() error {
	if d.Notes() {
		return fault.Invalid("%s holds clinical notes, which are coded on their own pages, a note at a time.", d.Title())
	}
	return nil
}

// Destination finds or creates the study and the dataset that a delivery names, and holds the study.
func Destination(ctx context.Context, tx *store.Tx, by account.User, in Delivery) (Dataset, error) {
	d, err := destination(ctx, tx, by, in)
	if err != nil {
		return d, err
	}
	if d, err = hold(ctx, tx, by.ID, d.ID); err != nil {
		return d, err
	}
	return d, in.Method.apply(ctx, tx, by, d.StudyID)
}

// StartRunIn is StartRun within a use case that holds the study.
func StartRunIn(ctx context.Context, tx *store.Tx, by account.User, d Dataset) error {
	return startRun(ctx, tx, by, d)
}

// Going returns a round's run and its dataset, unless the round has ended.
func (s *Service) Going(ctx context.Context, round Round) (run store.Run, d Dataset, going bool, err error) {
	if run, going, err = current(ctx, s.DB.Queries, round); going {
		d, err = oneDataset(ctx, s.DB.Queries, anyone, run.DatasetID)
	}
	return run, d, going && err == nil, err
}

// InRound calls do with the run's study held, unless the round has ended meanwhile.
func (s *Service) InRound(ctx context.Context, round Round, do func(*store.Tx, Dataset, store.Run) error) error {
	return s.inRound(ctx, round, do)
}

// Pause stops a run for a reason that is no note's fault.
func (s *Service) Pause(ctx context.Context, round Round, message string) error {
	return s.pause(ctx, round, message)
}

// LanguageModel is the method as a snapshot names it: "" for local.
func (m Method) LanguageModel() string { return m.languageModel() }

// AgreedChat returns the language model that a study's lead agreed to, charged to a run.
func (s *Service) AgreedChat(ctx context.Context, d Dataset, snapshot store.Snapshot, run int64) (Method, align.Chat, error) {
	m, adviser, err := s.agreedAdviser(ctx, d, snapshot, run)
	return m, adviser.Chat, err
}
