// Package oversight is how a lead knows that the coding is sound: blind audits
// and second codings, dashboards, consistency, histories, and locking a study.
package oversight

import (
	"context"
	"slices"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Service is the oversight use cases.
type Service struct {
	DB       *store.DB
	Catalog  *catalog.Catalog
	Accounts *account.Service
	Studies  *study.Service
	Review   *review.Service
}

// datasets is some datasets that a user may see.
type datasets []study.Dataset

// visible returns one study's datasets, or all for 0, to a user with at least a role.
func (s *Service) visible(ctx context.Context, by account.User, role account.Role, studyID int64) (datasets, error) {
	if err := by.Require(role); err != nil {
		return nil, err
	}
	if studyID != 0 {
		if _, err := s.Studies.Study(ctx, by, studyID); err != nil {
			return nil, err
		}
	}
	return s.Studies.Datasets(ctx, by, studyID)
}

func (ds datasets) ids() []int64 {
	ids := make([]int64, len(ds))
	for i, d := range ds {
		ids[i] = d.ID
	}
	return ids
}

func (ds datasets) byID() map[int64]study.Dataset {
	found := make(map[int64]study.Dataset, len(ds))
	for _, d := range ds {
		found[d.ID] = d
	}
	return found
}

func (ds datasets) where(keep func(study.Dataset) bool) datasets {
	return slices.DeleteFunc(slices.Clone(ds), func(d study.Dataset) bool { return !keep(d) })
}
