// Package study holds what is done with a study's data: deliveries, coding
// runs, thresholds and exports. Every use case checks here, below the pages
// and commands, that its user may see the study.
package study

import (
	"context"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/llm/ledger"
	"rubric/internal/store"
)

// Service is the study use cases.
type Service struct {
	DB      *store.DB
	Catalog *catalog.Catalog
	Models  *ledger.Ledger
}

// The states of a term.
const (
	Pending   = "pending"
	Auto      = "auto"
	Deferred  = "deferred"
	Coded     = "coded"
	Approved  = "approved"
	Queried   = "queried"
	Uncodable = "uncodable"
	Failed    = "failed"
)

// States lists the states in the order that pages show them.
var States = []string{Auto, Coded, Approved, Uncodable, Deferred, Queried, Failed, Pending}

// Dataset is one domain of a study, with the dictionary version that it codes to.
type Dataset struct {
	store.Dataset
	Study      store.Study
	Dictionary catalog.Version
}

// Title names the dataset on a page.
func (d Dataset) Title() string { return d.Study.Name + " · " + d.Domain }

// Notes reports whether the dataset's terms are mentions in clinical notes.
func (d Dataset) Notes() bool { return d.NotesID != nil }

// Change starts the description of an event in this dataset.
func (d Dataset) Change(kind string) store.Change {
	return store.Change{Kind: kind, Study: d.StudyID, Dataset: d.ID}
}

// Study returns a study that the user may see.
func (s *Service) Study(ctx context.Context, by account.User, id int64) (store.Study, error) {
	row, err := s.DB.Study(ctx, id, by.ID)
	return row, store.Found(err, "study")
}

// Datasets lists the datasets that the user may see: one study's, or all for 0.
func (s *Service) Datasets(ctx context.Context, by account.User, study int64) ([]Dataset, error) {
	return DatasetsIn(ctx, s.DB.Queries, by, study)
}

// DatasetsIn is Datasets inside a transaction.
func DatasetsIn(ctx context.Context, q *store.Queries, by account.User, study int64) ([]Dataset, error) {
	return datasets(ctx, q, by.ID, study, 0)
}

// Dataset returns a dataset that the user may see.
func (s *Service) Dataset(ctx context.Context, by account.User, id int64) (Dataset, error) {
	return oneDataset(ctx, s.DB.Queries, by.ID, id)
}

// anyone is the viewer for work that Rubric does by itself.
const anyone = 0

func oneDataset(ctx context.Context, q *store.Queries, viewer, id int64) (Dataset, error) {
	if id != 0 {
		found, err := datasets(ctx, q, viewer, 0, id)
		if err != nil {
			return Dataset{}, err
		}
		if len(found) == 1 {
			return found[0], nil
		}
	}
	return Dataset{}, fault.NotFound("There is no such dataset.")
}

func datasets(ctx context.Context, q *store.Queries, viewer, study, id int64) ([]Dataset, error) {
	rows, err := q.Datasets(ctx, viewer, study, id)
	if err != nil {
		return nil, err
	}
	found := make([]Dataset, len(rows))
	for i, row := range rows {
		version, err := catalog.VersionOf(row.Dictionary)
		if err != nil {
			return nil, err
		}
		found[i] = Dataset{row.Dataset, row.Study, version}
	}
	return found, nil
}

// Edit runs one change to a dataset, for a user with at least the given role.
// Changes to a study take turns, so do sees the dataset and its terms as they are.
func (s *Service) Edit(ctx context.Context, by account.User, role account.Role, id int64, do func(*store.Tx, Dataset) error) error {
	if err := by.Require(role); err != nil {
		return err
	}
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		d, err := hold(ctx, tx, by.ID, id)
		if err != nil {
			return err
		}
		return do(tx, d)
	})
}

// hold waits for a dataset's study to be free, and keeps it until the transaction ends.
func hold(ctx context.Context, tx *store.Tx, viewer, id int64) (Dataset, error) {
	if err := tx.HoldDataset(ctx, id); err != nil {
		return Dataset{}, err
	}
	d, err := oneDataset(ctx, tx.Queries, viewer, id)
	if err == nil && d.Study.LockedAt != nil {
		return d, fault.Conflict("%s is locked, so nothing in it can change.", d.Study.Name)
	}
	return d, err
}
