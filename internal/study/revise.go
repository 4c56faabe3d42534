package study

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"rubric/internal/align"
	"rubric/internal/store"
)

// Revisions are predictions that learning has changed, by the snapshot that
// now explains them. They are worked out before the study is held.
type Revisions map[int64][]revision

type revision struct {
	term       store.Term
	prediction align.Prediction
}

// Revise brings terms' predictions up to date with what people have taught,
// and returns those that change. Under a calibration, an auto-accepted term
// answers only to synonyms, the never-autocode list and undone decisions.
func (s *Service) Revise(ctx context.Context, d Dataset, terms []store.Term, predictions []align.Prediction) (Revisions, error) {
	position, err := s.DB.LastLesson(ctx, d.Dictionary.Subject())
	if err != nil {
		return nil, err
	}
	snapshots, engines, changed := map[int64]store.Snapshot{}, map[int64]*align.Engine{}, Revisions{}
	for i, t := range terms {
		id := *t.SnapshotID
		if engines[id] == nil {
			snapshot, err := s.DB.Snapshot(ctx, id)
			if err != nil {
				return nil, err
			}
			snapshot.LearnedTo, snapshot.StudyID = position, d.StudyID
			if engines[id], err = s.Catalog.Reviser(ctx, snapshot); err != nil {
				return nil, err
			}
			snapshots[id] = snapshot
		}
		if snapshots[id].DictionaryID != d.DictionaryID {
			continue // a run has yet to code it to the dataset's new version
		}
		old := predictions[i]
		p := engines[id].Revise(TermOf(t), old, t.Rejected)
		ruled := p.Synonym != old.Synonym || p.Barred != old.Barred || old.Lesson != 0 && p.Lesson == 0
		if ruled || (d.SnapshotID == nil || t.State == Deferred) && differ(p, old) {
			changed[id] = append(changed[id], revision{t, p})
		}
	}
	revisions := Revisions{}
	for id, list := range changed {
		snapshot, err := s.Catalog.Keep(ctx, snapshots[id])
		if err != nil {
			return nil, err
		}
		revisions[snapshot.ID] = append(revisions[snapshot.ID], list...)
	}
	return revisions, nil
}

// differ compares predictions as they are stored. One lesson that takes over
// from an equal one is no change.
func differ(a, b align.Prediction) bool {
	if a.Unrevised == nil && b.Unrevised == nil {
		return false
	}
	a.Unrevised, b.Unrevised, a.Lesson, b.Lesson = nil, nil, min(a.Lesson, 1), min(b.Lesson, 1)
	first, _ := json.Marshal(a) // both were stored or scored, so they hold no NaN
	second, _ := json.Marshal(b)
	return !bytes.Equal(first, second)
}

// Replace adds a wholly new prediction for a term.
func (r Revisions) Replace(snapshot int64, t store.Term, p align.Prediction) {
	r[snapshot] = append(r[snapshot], revision{t, p})
}

// Keep stores the revisions of the terms that have not changed meanwhile. The caller holds the study.
func (r Revisions) Keep(ctx context.Context, tx *store.Tx) error {
	return r.keep(ctx, tx, func(was, is store.Term) bool { return was.Revision == is.Revision })
}

func (r Revisions) keep(ctx context.Context, tx *store.Tx, still func(was, is store.Term) bool) error {
	for _, snapshot := range slices.Sorted(maps.Keys(r)) {
		byTerm := map[int64]revision{}
		for _, rev := range r[snapshot] {
			byTerm[rev.term.ID] = rev
		}
		current, err := tx.TermsByID(ctx, slices.Collect(maps.Keys(byTerm)))
		if err != nil {
			return err
		}
		var ids []int64
		var predictions []align.Prediction
		for _, t := range current {
			if rev := byTerm[t.ID]; still(rev.term, t) {
				ids, predictions = append(ids, t.ID), append(predictions, rev.prediction)
			}
		}
		if err := KeepPredictions(ctx, tx, snapshot, ids, predictions); err != nil {
			return err
		}
	}
	return nil
}

// overrule finds the terms of a calibrated run that synonyms or the
// never-autocode list have ruled on since its snapshot was taken. The function
// that it returns stores them, after the run's own predictions.
func (s *Service) overrule(ctx context.Context, run store.Run, terms []store.Term, predictions []align.Prediction) (func(*store.Tx) error, error) {
	d, err := oneDataset(ctx, s.DB.Queries, anyone, run.DatasetID)
	var revisions Revisions
	if err == nil && d.SnapshotID != nil {
		terms = slices.Clone(terms)
		for i := range terms {
			terms[i].State, terms[i].SnapshotID, terms[i].Rejected = Pending, run.SnapshotID, nil
		}
		revisions, err = s.Revise(ctx, d, terms, predictions)
	}
	return func(tx *store.Tx) error {
		return revisions.keep(ctx, tx, func(_, _ store.Term) bool { return true })
	}, err
}
