package review_test

import (
	"fmt"
	"sync"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/terminology"
)

func TestCodersWorkingAtOnceNeverGetTheSameTerm(t *testing.T) {
	b := drugs(t, unknowns(60)...)
	var all sync.WaitGroup
	for i := range 4 {
		coder := b.User(fmt.Sprint("coder-", i), account.Coder, b.d)
		all.Go(func() {
			for item := b.next(coder); item.ID != 0; item = b.next(coder) {
				if _, err := b.Review.Decide(t.Context(), coder, review.Decision{Term: item.ID, Revision: item.Revision, Outcome: review.Uncodable}); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	equal(t, "decided", b.Count(`SELECT count(*) FROM terms WHERE state = 'uncodable'`), 60)
}

func TestALeaseExpires(t *testing.T) {
	b := drugs(t, "quorvex")
	held := b.next(b.coder)
	equal(t, "handed to a second person", b.next(b.lead).ID, 0)
	equal(t, "holder", b.open(b.lead, "quorvex").Holder, "coder-a")
	apptest.Must(b.DB.Pool.Exec(t.Context(), `UPDATE leases SET ends_at = now()`))
	equal(t, "handed on", b.next(b.lead).ID, held.ID)
}

func TestTheQueueFollowsRecordsSkipsAssignmentsAndPasses(t *testing.T) {
	b := drugs(t, "qx1z", "qx2z", "qx2z", "qx3z", "qx4z")
	equal(t, "first", b.next(b.coder).Verbatim, "qx2z")
	b.decide(b.coder, "qx2z", review.Decision{Outcome: review.Skip})
	equal(t, "after a skip", b.next(b.coder).Verbatim != "qx2z", true)

	_, err := b.try(b.lead, "qx4z", review.Decision{Outcome: review.Assign, Assignee: b.User("outsider", account.Coder).ID})
	wantFault(t, err, fault.KindInvalid)
	b.decide(b.lead, "qx4z", review.Decision{Outcome: review.Assign, Assignee: b.coder.ID})
	b.decide(b.lead, "qx1z", review.Decision{Outcome: review.Assign, Assignee: b.lead.ID})
	equal(t, "assigned first", b.next(b.coder).Verbatim, "qx4z")
	b.decide(b.coder, "qx4z", review.Decision{Outcome: review.Pass})
	equal(t, "then anyone's", b.next(b.coder).Verbatim, "qx3z")
	equal(t, "the lead's first", b.next(b.lead).Verbatim, "qx4z")
	b.decide(b.coder, "qx3z", review.Decision{Outcome: review.Uncodable})
	equal(t, "the skipped one last", b.next(b.coder).Verbatim, "qx2z")
}

func TestEveryNameAndCodeIsFoundFirst(t *testing.T) {
	b := drugs(t, "paracetamol")
	for _, kind := range []string{"atc", "meddra"} {
		v := apptest.Must(b.Catalog.Resolve(t.Context(), kind))
		searchEveryConcept(t, b.Catalog, v, apptest.Must(b.Catalog.Content(t.Context(), v.ID)))
	}
}

func searchEveryConcept(t *testing.T, c *catalog.Catalog, v catalog.Version, content *terminology.Dictionary) {
	for _, concept := range content.Concepts {
		first := func(query string) terminology.Concept {
			return content.Concepts[apptest.Must(c.Search(t.Context(), v, query, concept.Codable, 5))[0].Concept]
		}
		if got := first(concept.Name); got.Name != concept.Name {
			t.Errorf("%q finds %q first", concept.Name, got.Name)
		}
		if got := first(concept.Code); got.Code != concept.Code {
			t.Errorf("%s finds %s first", concept.Code, got.Code)
		}
	}
}
