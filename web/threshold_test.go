package web

import (
	"fmt"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/study"
	"rubric/templates"
)

func TestALeadCalibratesFromAFileAndAppliesTheResult(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	labels := s.Labels(150)
	d := s.Code("Trial", "atc", apptest.LabelledCSV(labels[:20])+"white tablet,\n")
	s.SetThreshold(d, 0)
	s.User("lena", account.Lead, d)
	labels[0].Code = labels[149].Code
	coded := strings.Replace(apptest.LabelledCSV(labels), "verbatim,gold", "CMTRT,ATC", 1) + strings.Repeat("metformin,A10BA02\n", 700) + "little blue pill,G04BE03\n"

	b := s.browse().signIn("lena").open(templates.DatasetURL(d.ID, "/threshold")).see("not measured yet").see("no pace measured yet")
	b.fill("error", "5").see("There are no labels yet.* at least 59").shoot("threshold-empty")
	b.MustElement("[name=file]").MustSetFiles(apptest.File(t, "coded.csv", coded).Path)
	b.fill("code-column", "ATC").follow("Measure").see("Measured on 151 labelled terms").see("2 disagreements")
	b.fill("error", "1").see("too few labels to promise at most 1% wrong")
	b.fill("error", "5").see("and 20 would leave it").see(`of those wrong \(1 of 150\)`).shoot("threshold-labelled")
	b.fill("reason", "Agreed with the sponsor").follow("Apply").see("at most 5% wrong, with 95% confidence. 20 terms moved")

	if state := s.Term(d, labels[1].Verbatim).State; state != study.Auto || !s.Scope(d).Current.Guaranteed() {
		t.Errorf("a term is %s under %+v", state, s.Scope(d).Current)
	}
	b.open(fmt.Sprintf("/datasets/%d/history?row=2", d.ID)).see("Agreed with the sponsor").see("Waiting for a coder +→ Auto-accepted").shoot("history")
}
