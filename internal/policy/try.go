package policy

import (
	"context"
	"encoding/json"
	"slices"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/evaluate"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Try has a worker try the newest engine on a label set, or else the scope's
// own. Auto-accepting stays with the present engine until a lead applies the result.
func (s *Service) Try(ctx context.Context, by account.User, scope Scope, id int64, newest bool) error {
	return s.edit(ctx, by, scope, func(tx *store.Tx, scope Scope) error {
		set, err := tx.LabelSet(ctx, id)
		if err != nil {
			return store.Found(err, "set of labels")
		}
		if set.DictionaryID != scope.Dictionary.ID || set.DatasetID != nil && *set.DatasetID != scope.datasetID() {
			return fault.NotFound("There is no such set of labels.")
		}
		// One study's engine knows its private decisions, so it is never tried on labels that others share.
		var snapshot *int64
		if !newest && set.DatasetID != nil {
			snapshot = store.Optional(scope.Engine.ID)
		}
		if err := tx.AimLabelSet(ctx, id, snapshot); err != nil {
			return err
		}
		return tx.Enqueue(ctx, TryJob{id})
	})
}

// TryJob codes those of a set's labels that its snapshot has not yet.
type TryJob struct {
	Set int64 `json:"set"`
}

// Kind names the job in the queue.
func (TryJob) Kind() string { return "try_labels" }

// AbandonTry tells the lead why a TryJob will not finish.
func (s *Service) AbandonTry(ctx context.Context, job TryJob, cause error) error {
	message := fault.Message(cause, "Rubric failed, and its log says why.")
	return s.DB.FailLabelSet(ctx, job.Set, message)
}

// WorkTry does a TryJob. Doing it twice stores it once.
func (s *Service) WorkTry(ctx context.Context, job TryJob) error {
	set, err := s.DB.LabelSet(ctx, job.Set)
	if err != nil {
		return err
	}
	t := try{Service: s}
	if t.Dictionary, err = s.Catalog.Version(ctx, set.DictionaryID); err != nil {
		return err
	}
	if set.DatasetID != nil {
		if t.Dataset, err = s.Studies.Dataset(ctx, account.SystemUser(), *set.DatasetID); err != nil {
			return err
		} else if t.DictionaryID != set.DictionaryID || t.Level != set.Level {
			return fault.Conflict("The dataset has changed its dictionary or level since these labels were made.")
		}
	}
	if set.SnapshotID == nil {
		newest, err := t.newest(ctx, set)
		if err != nil {
			return err
		}
		if set, err = s.DB.PinLabelSet(ctx, newest, set.ID); err != nil {
			return err
		}
	}
	if t.snapshot, err = s.DB.Snapshot(ctx, *set.SnapshotID); err != nil {
		return err
	}
	next := store.UntriedLabelsParams{SetID: set.ID, SnapshotID: t.snapshot.ID, LearnedTo: t.snapshot.LearnedTo}
	for {
		labels, err := s.DB.UntriedLabels(ctx, next)
		if err != nil || len(labels) == 0 {
			return err
		}
		if err := t.mark(ctx, labels); err != nil {
			return err
		}
		next.After = labels[len(labels)-1].ID
	}
}

// try is one snapshot at work on labels. Of a set that belongs to no dataset, Dataset holds only the dictionary.
type try struct {
	*Service
	study.Dataset
	snapshot store.Snapshot
}

func (t try) newest(ctx context.Context, set store.LabelSet) (int64, error) {
	if set.DatasetID != nil {
		return t.Studies.NewestSnapshot(ctx, t.Dataset)
	}
	snapshot, err := t.Catalog.Snapshot(ctx, t.Dictionary, int(set.Level))
	return snapshot.ID, err
}

// predict reuses what the snapshot said of the dataset's own terms, which a language model would charge for again.
func (t try) predict(ctx context.Context, labels []store.UntriedLabelsRow) ([]align.Prediction, error) {
	predictions := make([]align.Prediction, len(labels))
	var terms []terminology.Term
	var places []int
	for i, label := range labels {
		var err error
		if label.Prediction != "" {
			err = json.Unmarshal([]byte(label.Prediction), &predictions[i])
		} else {
			terms, places = append(terms, terminology.Term{}), append(places, i)
			err = json.Unmarshal(label.Term, &terms[len(terms)-1])
		}
		if err != nil {
			return nil, err
		}
	}
	if len(terms) == 0 {
		return predictions, nil
	}
	if err := study.CheckRelease(t.snapshot); err != nil {
		return nil, err
	}
	fresh, err := t.Studies.PredictUnder(ctx, t.Dataset, t.snapshot, terms)
	for i, p := range fresh {
		predictions[places[i]] = p
	}
	return predictions, err
}

func (t try) mark(ctx context.Context, labels []store.UntriedLabelsRow) error {
	predictions, err := t.predict(ctx, labels)
	if err != nil {
		return err
	}
	content, err := t.Catalog.Content(ctx, t.snapshot.DictionaryID)
	if err != nil {
		return err
	}
	trials := make([]map[string]any, len(labels))
	for i, label := range labels {
		p, gold, level := predictions[i], evaluate.NewGold(t.Dictionary.System, content, label.Codes), int(t.snapshot.Level)
		right := func(code string) bool { return gold.Accepts(content.Find(code), level) }
		trials[i] = map[string]any{
			"label": label.ID, "codes": label.Codes, "suggestion": p.Suggestion(), "confidence": p.Confidence, "entropy": p.Entropy,
			"rival": p.Rival, "eligible": p.Eligible(), "by_model": p.Advice != nil, "correct": right(p.Suggestion()),
			"listed": slices.ContainsFunc(p.Candidates, func(c align.Candidate) bool { return right(c.Code) }),
			"answer": gold.Probability(p, level), "learned": label.Learned || p.Synonym != 0,
		}
	}
	rows, err := json.Marshal(trials)
	if err != nil {
		return err
	}
	return t.DB.AddTrials(ctx, t.snapshot.ID, rows)
}
