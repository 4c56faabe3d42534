// Package intake takes files, folders and zips of any number of studies to their
// datasets: it proposes where each table goes, and delivers it in a worker.
package intake

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Life is how long an upload waits to be imported.
const Life = 24 * time.Hour

// The states of an item.
const (
	Unreadable = "unreadable"
	Ready      = "ready"
	Working    = "working"
	Compared   = "compared" // it would replace a delivery, and waits for its user to agree
	Done       = "done"
)

// Service is the upload use cases.
type Service struct {
	Studies  *study.Service
	Accounts *account.Service
}

// Item is one uploaded table.
type Item struct {
	store.Intake
	Preview study.Preview
	Plan    Plan
	Changes *study.Changes
}

func errGone() error { return fault.NotFound("This upload has expired. Upload the file again.") }

// Receive unpacks stored files and proposes a plan for each table. It returns the upload's id.
func (s *Service) Receive(ctx context.Context, by account.User, ids []int64, name string) (int64, error) {
	if err := by.Require(account.Lead); err != nil {
		return 0, err
	}
	if len(ids) == 0 {
		return 0, fault.Invalid("Choose a file, a zip or a folder.")
	}
	dir, err := os.MkdirTemp("", "rubric-upload-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	files, stored := make([]dataset.File, len(ids)), map[string]int64{}
	for i, id := range ids {
		if files[i], err = s.Studies.DB.FetchFile(ctx, id, dir); err != nil {
			return 0, err
		}
		stored[files[i].Path] = id
	}
	if files, err = dataset.Unpack(files, dir); err != nil {
		return 0, err
	}
	dictionaries, err := s.Dictionaries(ctx)
	if err != nil {
		return 0, err
	}
	proposals, err := s.Propose(ctx, by, files, name, dictionaries)
	if err != nil {
		return 0, err
	}
	if len(proposals) == 1 && proposals[0].Unreadable != nil {
		return 0, proposals[0].Unreadable
	}
	return ids[0], s.Studies.DB.InTx(ctx, func(tx *store.Tx) error {
		for _, p := range proposals {
			if err := keep(ctx, tx, by, ids[0], stored[p.File.Path], p); err != nil {
				return err
			}
			delete(stored, p.File.Path)
		}
		return tx.DropFiles(ctx, slices.Collect(maps.Values(stored))) // the zips
	})
}

// keep stores a proposal, and its file unless that has an id already.
func keep(ctx context.Context, tx *store.Tx, by account.User, upload, file int64, p Proposal) (err error) {
	row := store.AddIntakeParams{Upload: upload, UserID: by.ID, FileID: file, State: Ready}
	var content io.Reader = strings.NewReader("")
	if p.Unreadable != nil {
		row.State = Unreadable
	} else if file == 0 {
		f, err := os.Open(p.File.Path)
		if err != nil {
			return err
		}
		defer f.Close()
		content = f
	}
	if file == 0 {
		if row.FileID, err = tx.SaveFile(ctx, by.Actor, p.File.Name, new(time.Now().Add(Life)), content); err != nil {
			return err
		}
	}
	if row.Preview, row.Plan, err = marshal(p.Preview, p.Plan); err != nil {
		return err
	}
	return tx.AddIntake(ctx, row)
}

func marshal(p study.Preview, plan Plan) (previewJSON, planJSON []byte, err error) {
	previewJSON, previewErr := json.Marshal(p)
	planJSON, err = json.Marshal(plan)
	return previewJSON, planJSON, errors.Join(previewErr, err)
}

// Items lists the tables of one of the user's uploads.
func (s *Service) Items(ctx context.Context, by account.User, upload int64) ([]Item, error) {
	rows, err := s.Studies.DB.Intakes(ctx, upload, by.ID)
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, errGone()
	}
	items := make([]Item, len(rows))
	for i, row := range rows {
		if items[i], err = itemOf(row); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func itemOf(row store.Intake) (Item, error) {
	item := Item{Intake: row}
	err := errors.Join(json.Unmarshal(row.Preview, &item.Preview), json.Unmarshal(row.Plan, &item.Plan))
	if err != nil || row.Changes == nil {
		return item, err
	}
	return item, json.Unmarshal(row.Changes, &item.Changes)
}

// Replan changes an item's plan, and stops any work on it. Another sheet or
// encoding makes the file be read again, and its columns be recognised afresh.
func (s *Service) Replan(ctx context.Context, by account.User, item Item, plan Plan) (reread bool, err error) {
	if reread = plan.Mapping.Sheet != item.Plan.Mapping.Sheet || plan.Mapping.Encoding != item.Plan.Mapping.Encoding; reread {
		err := s.withFile(ctx, item, func(file dataset.File) (err error) {
			item.Preview, err = study.Delivery{File: file, Mapping: plan.Mapping}.Look(ctx)
			return err
		})
		if err != nil {
			return false, err
		}
		if plan.Mapping.Sheet != item.Plan.Mapping.Sheet {
			dictionaries, err := s.Dictionaries(ctx)
			if err != nil {
				return false, err
			}
			p := Proposal{Preview: item.Preview, Plan: plan}
			p.Plan.Domain = item.Preview.Mapping.Domain(item.Preview.Meta)
			if err := s.complete(ctx, by, &p, dictionaries); err != nil {
				return false, err
			}
			item.Preview, plan = p.Preview, p.Plan
		}
	}
	if err := plan.Mapping.Check(item.Preview.File, item.Preview.Meta); err != nil {
		return false, err
	}
	previewJSON, planJSON, err := marshal(item.Preview, plan)
	if err != nil {
		return false, err
	}
	changed, err := s.Studies.DB.PlanIntake(ctx, item.ID, previewJSON, planJSON)
	if err == nil && changed == 0 {
		err = fault.Conflict("%s has been imported already.", item.Preview.File)
	}
	return reread, err
}

func (s *Service) withFile(ctx context.Context, item Item, do func(dataset.File) error) error {
	dir, err := os.MkdirTemp("", "rubric-upload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := s.Studies.DB.FetchFile(ctx, item.FileID, dir)
	if err != nil {
		return err
	}
	return do(file)
}
