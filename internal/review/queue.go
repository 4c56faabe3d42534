// Package review is the coder's side: the queue of deferred terms, the
// decisions that take terms out of it, synonyms, and learning from all three.
package review

import (
	"context"
	"slices"
	"time"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/store"
	"rubric/internal/study"
)

const (
	// PageSize is the number of terms on a page of a listing.
	PageSize = 50
	// MostCounted is where the queue of approvals stops being counted.
	MostCounted = 2000
	// leaseTime is how long a term stays with a coder who has walked away. Too
	// short a lease hands a hard term to a second coder, whose answer is then refused.
	leaseTime = 10 * time.Minute
)

// Service is the review use cases.
type Service struct {
	DB      *store.DB
	Catalog *catalog.Catalog
	Studies *study.Service
}

// Scope is the part of the work that a coder is going through.
type Scope struct {
	Dataset  int64 // or 0 for all that they may see
	Approval bool  // colleagues' decisions, instead of deferred terms
}

// Queue is what waits in a scope. ToApprove goes no higher than MostCounted.
type Queue struct {
	Waiting, ToApprove int64

	datasets  []study.Dataset
	all       []int64
	approving []int64
}

// Queue counts what waits for the user in one dataset, or for 0 in all.
func (s *Service) Queue(ctx context.Context, by account.User, dataset int64) (q Queue, err error) {
	if q.datasets, err = s.Studies.Datasets(ctx, by, 0); err != nil {
		return q, err
	}
	q.datasets = slices.DeleteFunc(q.datasets, func(d study.Dataset) bool {
		return dataset != 0 && d.ID != dataset || d.Study.LockedAt != nil || d.Notes()
	})
	for _, d := range q.datasets {
		if q.all = append(q.all, d.ID); d.Approval {
			q.approving = append(q.approving, d.ID)
		}
	}
	lengths, err := s.DB.QueueLengths(ctx, store.QueueLengthsParams{DatasetIds: q.all, Approving: q.approving, UserName: by.Name, Most: MostCounted})
	q.Waiting, q.ToApprove = lengths.Waiting, lengths.ToApprove
	return q, err
}

// Tally counts all the terms behind a queue, to say why it is empty.
func (s *Service) Tally(ctx context.Context, q Queue) (study.Tally, error) {
	tallies, err := s.Studies.Tallies(ctx, q.datasets...)
	sum := study.Tally{}
	for _, tally := range tallies {
		for state, count := range tally {
			sum[state] = sum[state].Plus(count)
		}
	}
	return sum, err
}

// Next leases the user the term that they should take now. Its ID is 0 if there is none.
func (s *Service) Next(ctx context.Context, by account.User, scope Scope) (Item, Queue, error) {
	if err := by.Require(account.Coder); err != nil {
		return Item{}, Queue{}, err
	}
	q, err := s.Queue(ctx, by, scope.Dataset)
	for err == nil {
		var ids []int64
		if ids, err = s.offer(ctx, by, q, scope.Approval); err != nil {
			break
		} else if len(ids) == 0 {
			return Item{}, q, s.DB.DropLeases(ctx, by.ID)
		}
		for _, id := range ids {
			if taken, err := s.lease(ctx, by, id); err != nil {
				return Item{}, q, err
			} else if !taken {
				continue
			}
			// Since it was offered, a colleague or a lesson may have settled it.
			item, err := s.freshItem(ctx, by, id)
			if err != nil || scope.Approval && item.Approvable(by) || !scope.Approval && item.State == study.Deferred {
				return item, q, err
			}
		}
	}
	return Item{}, q, err
}

func (s *Service) offer(ctx context.Context, by account.User, q Queue, approval bool) ([]int64, error) {
	if approval {
		return s.DB.NextToApprove(ctx, q.approving, by.Name, by.ID)
	}
	ids, err := s.DB.NextWaiting(ctx, q.all, by.ID, by.Is(account.Lead))
	if err != nil || len(ids) > 0 {
		return ids, err
	}
	return s.DB.NextSkipped(ctx, by.ID, q.all, by.Is(account.Lead))
}

func (s *Service) lease(ctx context.Context, by account.User, term int64) (bool, error) {
	taken, err := s.DB.TakeLease(ctx, term, by.ID, leaseTime.Seconds())
	return taken > 0, err
}

// Open returns a term to work on, with all that has been learned applied. It
// leases the term to a coder, unless a colleague has it.
func (s *Service) Open(ctx context.Context, by account.User, id int64) (Item, error) {
	item, err := s.Item(ctx, by, id)
	if err != nil || !by.Is(account.Coder) {
		return item, err
	}
	if taken, err := s.lease(ctx, by, id); err != nil {
		return item, err
	} else if !taken {
		item.Holder, err = s.DB.LeaseHolder(ctx, id)
		return item, err
	}
	return s.freshen(ctx, by, item)
}

func (s *Service) freshItem(ctx context.Context, by account.User, id int64) (Item, error) {
	item, err := s.Item(ctx, by, id)
	if err != nil {
		return item, err
	}
	return s.freshen(ctx, by, item)
}

// freshen revises a term now, so that a coder never waits for the background.
func (s *Service) freshen(ctx context.Context, by account.User, item Item) (Item, error) {
	d := item.Dataset
	if item.State != study.Deferred && item.State != study.Auto || item.SnapshotID == nil || d.Study.LockedAt != nil || d.Notes() {
		return item, nil
	}
	revisions, err := s.Studies.Revise(ctx, d, []store.Term{item.Term}, item.predictions())
	if err != nil || len(revisions) == 0 {
		return item, err
	}
	if err := s.keep(ctx, d, revisions); err != nil {
		return item, err
	}
	return s.Item(ctx, by, item.ID)
}

// Terms returns a page of a dataset's terms in a state, those with most records first.
func (s *Service) Terms(ctx context.Context, d study.Dataset, state string, page int32) ([]store.Term, error) {
	return s.DB.TermsInState(ctx, store.TermsInStateParams{DatasetID: d.ID, State: state, Limit: PageSize, Offset: page * PageSize})
}
