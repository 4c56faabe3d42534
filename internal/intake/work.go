package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/words"
)

// Job has a worker deliver an item. Unless it is Agreed, an item that would
// replace a delivery is only compared with it.
type Job struct {
	Item   int64 `json:"item"`
	Round  int32 `json:"round"`
	Agreed bool  `json:"agreed"`
}

// Kind names the job in the queue.
func (Job) Kind() string { return "deliver_upload" }

var errStopped = errors.New("the upload's plan has changed")

// Start hands to the workers those of the items that are in a state, Ready or Compared.
func (s *Service) Start(ctx context.Context, state string, items ...Item) error {
	bound := map[[2]string]string{}
	for _, item := range items {
		destination := [2]string{strings.ToLower(words.Squeeze(item.Plan.Study)), strings.ToUpper(cmp.Or(item.Plan.Domain, item.Plan.Dictionary))}
		if other, taken := bound[destination]; taken {
			return fault.Invalid("%s and %s would both be %s of %s. Give one of them another study name, or leave it out.",
				other, item.Preview.File, cmp.Or(item.Plan.Domain, "the same dataset"), item.Plan.Study)
		}
		bound[destination] = item.Preview.File
	}
	return s.Studies.DB.InTx(ctx, func(tx *store.Tx) error {
		for _, item := range items {
			round, err := tx.StartIntake(ctx, item.ID, state)
			if err == nil {
				err = tx.Enqueue(ctx, Job{item.ID, round, state == Compared})
			}
			if err != nil && !store.Missing(err) {
				return err
			}
		}
		return nil
	})
}

// Work does a Job.
func (s *Service) Work(ctx context.Context, job Job) error {
	row, err := s.Studies.DB.Intake(ctx, job.Item)
	if store.Missing(err) || err == nil && (row.Round != job.Round || row.State != Working) {
		return nil
	} else if err != nil {
		return err
	}
	item, err := itemOf(row)
	if err != nil {
		return err
	}
	end := store.EndIntakeParams{ID: item.ID, Round: job.Round, Changes: row.Changes}
	err = s.withFile(ctx, item, func(file dataset.File) error { return s.deliver(ctx, job, item, file, &end) })
	if errors.Is(err, errStopped) {
		return nil
	} else if err != nil {
		return err
	}
	return s.Studies.DB.InTx(ctx, func(tx *store.Tx) error {
		if err := tx.EndIntake(ctx, end); err != nil || end.State != Done {
			return err
		}
		return tx.EmptyFile(ctx, item.FileID)
	})
}

func (s *Service) deliver(ctx context.Context, job Job, item Item, file dataset.File, end *store.EndIntakeParams) error {
	by, err := s.Accounts.User(ctx, item.UserID)
	if err != nil {
		return err
	}
	in, err := s.Delivery(ctx, file, item.Plan)
	if err != nil {
		return err
	}
	var last time.Time
	in.Progress = func(rows int) error {
		if time.Since(last) < time.Second/2 {
			return nil
		}
		last = time.Now()
		current, err := s.Studies.DB.ReportIntake(ctx, item.ID, job.Round, int32(rows))
		if err == nil && current == 0 {
			return errStopped
		}
		return err
	}
	if !job.Agreed {
		var changes *study.Changes
		if changes, err = s.Studies.Compare(ctx, by, in); err != nil {
			return err
		}
		if end.Changes, err = json.Marshal(changes); err != nil || changes != nil && !changes.SameFile {
			end.State = Compared
			return err
		}
	}
	d, err := s.Studies.Deliver(ctx, by, in)
	end.State, end.DatasetID = Done, &d.ID
	return err
}

// Abandon gives an item back to its user, with the reason why it was not delivered.
func (s *Service) Abandon(ctx context.Context, job Job, cause error) error {
	message := fault.Message(cause, "Rubric failed to import this, and its log says why.")
	return s.Studies.DB.EndIntake(ctx, store.EndIntakeParams{ID: job.Item, Round: job.Round, State: Ready, Message: message + " Nothing was loaded."})
}
