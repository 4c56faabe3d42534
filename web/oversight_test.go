package web

import (
	"fmt"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/review"
	"rubric/internal/study"
)

func TestAStudyIsAuditedMadeConsistentAndLocked(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	d, other := s.Code("Trial", "atc", "verbatim\nparacetamol\n"), s.Code("Earlier", "atc", "verbatim\nParacetamol\nwhite tablet\n")
	apptest.Check(t, s.Policies.SetSampling(ctx, s.System, s.Scope(d), study.Sampling{Audit: 1}, "a test"))
	lena := s.User("lena", account.Lead, d, other)
	apptest.Must(s.Review.Decide(ctx, lena, review.Decision{
		Term: s.Term(other, "white tablet").ID, Revision: s.Term(other, "white tablet").Revision, Outcome: review.Accept, Codes: []string{"A10BA02"},
	}))

	b := s.browse().signIn("lena").open(fmt.Sprintf("/blind?study=%d", d.StudyID)).see("paracetamol")
	if page := b.MustHTML(); strings.Contains(page, "N02BE01") {
		t.Errorf("the blind page gives the code away:\n%s", page)
	}
	b.fill("q", "metformin").see("A10BA02").follow("Choose").shoot("blind").follow("Submit").see("Nothing is waiting for blind coding")

	b.follow("Oversight").see("1 of 1").shoot("dashboard").follow("Consistency").see("1 verbatim").shoot("consistency")
	b.MustElement("[name=coding][value=N02BE01]").MustClick()
	b.fill("reason", "It is paracetamol").follow("Recode").see("1 term recoded").see("No verbatim is coded in two ways")

	lock := fmt.Sprintf("/studies/%d/lock", d.StudyID)
	b.open(lock).see("waiting for adjudication: 1").follow("Adjudication").shoot("disputes")
	b.MustElement("[name=coding][value=N02BE01]").MustClick()
	b.fill("reason", "A slip").follow("Rule").see("No blind answer waits")

	b.open(lock).fill("password", "not my password").follow("Sign and lock").see("password is wrong")
	b.fill("password", apptest.Password).follow("Sign and lock").see("Locked by lena").shoot("lock")
	if row := s.Export(d)[0]; row["rubric_code"] != "N02BE01" || row["rubric_decided_by"] != "lena" {
		t.Errorf("exported %v", row)
	}
}
