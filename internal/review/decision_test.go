package review_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
)

func TestAMachinesWorkNeverReadsAsAPersons(t *testing.T) {
	b := drugs(t, "paracetamol", "omeprazole", "lansoprazole", "diazepam", "lorazepam", "clopidogrel", "tamsulosin", "pantoprazole", "ticagrelor", "prasugrel")
	for _, row := range b.Export(b.d) {
		if row["rubric_state"] != study.Auto || row["rubric_decided_by"] != store.Machine {
			t.Errorf("%s is %s, decided by %q", row["verbatim"], row["rubric_state"], row["rubric_decided_by"])
		}
	}
	b.accept("omeprazole", lansoprazole)
	row := b.Export(b.d)[1]
	equal(t, "a replaced code", strings.Join([]string{row["rubric_state"], row["rubric_code"], row["rubric_decided_by"], row["rubric_confidence"]}, "|"), "coded|A02BC03|coder-a|")
}

func TestDecisionsOutliveOtherPeopleNewRunsAndARestart(t *testing.T) {
	rows := []string{"quorvex", "unknown pill", "paracetamol"}
	b := drugs(t, rows...)
	b.accept("quorvex", omeprazole)
	b.accept("paracetamol", painAspirin)
	b.decide(b.coder, "unknown pill", review.Decision{Outcome: review.Uncodable})
	before := b.Export(b.d)
	equal(t, "state of the unknown pill", before[1]["rubric_state"], study.Uncodable)

	b.open(b.lead, "quorvex")
	b.study("First", "atc", append(rows, "diazepam")...)
	apptest.Check(t, b.Studies.StartRun(t.Context(), b.lead, b.d.ID))
	b.Await(b.d)
	b.catchUp()
	after := apptest.Open(t, b.Config).Export(b.d)
	for i := range before {
		for _, column := range []string{"rubric_state", "rubric_code", "rubric_decided_by", "rubric_decided_at"} {
			equal(t, rows[i]+" "+column, after[i][column], before[i][column])
		}
	}
}

func TestOfManySubmitsOfOneTermOnlyOneIsSaved(t *testing.T) {
	b := drugs(t, "quorvex")
	term := b.term("quorvex")
	errs := make([]error, 8)
	var all sync.WaitGroup
	for i := range errs {
		all.Go(func() {
			_, errs[i] = b.Review.Decide(t.Context(), b.coder, review.Decision{Term: term.ID, Revision: term.Revision, Outcome: review.Accept, Codes: []string{omeprazole}})
		})
	}
	all.Wait()
	refused := slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	equal(t, "refused", len(refused), 7)
	for _, err := range refused {
		wantFault(t, err, fault.KindConflict)
	}
	equal(t, "accepts logged", b.Count(`SELECT count(*) FROM events WHERE kind = 'accept'`), 1)
}

func TestBadDecisionsChangeNothing(t *testing.T) {
	b := drugs(t, "quorvex", "paracetamol")
	for _, d := range []review.Decision{
		{Outcome: review.Accept}, {Outcome: review.Accept, Codes: []string{"A02"}}, {Outcome: review.Accept, Codes: []string{"nonsense"}},
		{Outcome: review.Query, Note: " "}, {Outcome: "delete"}, {Outcome: review.Comment, Note: strings.Repeat("x", review.MaxNote+1)},
		{Outcome: review.Override, Codes: []string{omeprazole}, Record: 2}, {Outcome: review.Uncodable, Synonym: review.ForAll},
	} {
		_, err := b.try(b.coder, "quorvex", d)
		wantFault(t, err, fault.KindInvalid)
	}
	accept := review.Decision{Term: b.term("quorvex").ID, Revision: b.term("quorvex").Revision, Outcome: review.Accept, Codes: []string{omeprazole}}
	_, err := b.Review.Decide(t.Context(), b.User("reader", account.Reader, b.d), accept)
	wantFault(t, err, fault.KindForbidden)
	_, err = b.Review.Decide(t.Context(), b.User("outsider", account.Lead), accept)
	wantFault(t, err, fault.KindNotFound)
	equal(t, "acts", b.Count(`SELECT count(*) FROM acts`), 0)
}

func TestUndoWalksBackThroughEveryOutcome(t *testing.T) {
	b := events(t, "nausea and vomiting", "nausea and vomiting")
	const row = "nausea and vomiting"
	nausea, vomiting := b.code("Nausea"), b.code("Vomiting")
	picture := func() string {
		item := b.open(b.lead, row)
		if item.State != study.Deferred {
			item.Shown = nil
		}
		background := apptest.Must(b.Review.Background(t.Context(), b.lead, item))
		return string(apptest.Must(json.Marshal([]any{review.StandingOf(item.Term), item.Shown, background.Comments, background.Overrides})))
	}
	var pictures []string
	var receipts []review.Receipt
	for _, d := range []review.Decision{
		{Outcome: review.Reject, Codes: []string{nausea}, Note: "two events"}, {Outcome: review.Skip}, {Outcome: review.Comment, Note: "hm"},
		{Outcome: review.Query, Note: "One event or two?"}, {Outcome: review.Answer, Note: "Two"}, {Outcome: review.Pass},
		{Outcome: review.Assign, Assignee: b.coder.ID}, {Outcome: review.Uncodable}, {Outcome: review.Reopen},
		{Outcome: review.Accept, Codes: []string{nausea, vomiting}}, {Outcome: review.Override, Record: 2, Codes: []string{vomiting}},
		{Outcome: review.Approve},
	} {
		pictures, receipts = append(pictures, picture()), append(receipts, b.decide(b.lead, row, d))
	}
	rows := b.Export(b.d)
	equal(t, "the split", rows[0]["rubric_code"], nausea+"|"+vomiting)
	equal(t, "the one record", rows[1]["rubric_code"], vomiting)
	for i, receipt := range slices.Backward(receipts) {
		equal(t, "the next to undo", apptest.Must(b.Review.LastAct(t.Context(), b.lead)).ID, receipt.Act)
		b.undo(b.lead, receipt)
		equal(t, "after an undo", picture(), pictures[i])
	}
	equal(t, "lessons left", b.Count(`SELECT count(*) FROM lessons WHERE withdrawn IS NULL`), 0)
}

func TestUndoLeavesLaterWorkAlone(t *testing.T) {
	b := drugs(t, "quorvex")
	first := b.accept("quorvex", omeprazole)
	second := b.decide(b.lead, "quorvex", review.Decision{Outcome: review.Accept, Codes: []string{lansoprazole}})
	_, err := b.Review.Undo(t.Context(), b.coder, second.Act)
	wantFault(t, err, fault.KindForbidden)
	_, err = b.Review.Undo(t.Context(), b.coder, first.Act)
	wantFault(t, err, fault.KindConflict)
	b.want("quorvex", study.Coded, lansoprazole)
}

func TestABulkActionCoversEveryPageAndUndoesInOneStep(t *testing.T) {
	b := drugs(t, append(unknowns(200), "quorvex")...)
	ctx, filter := t.Context(), review.Filter{Text: "qx", Sort: "code"}
	page := apptest.Must(b.Review.Table(ctx, b.d, filter, 0))
	equal(t, "rows on a page", len(page), review.PageSize)
	equal(t, "rows in all", page[0].Total, 200)
	bulk := func(model review.Decision) review.Receipt {
		plan := apptest.Must(b.Review.Plan(ctx, b.lead, b.d, apptest.Must(b.Review.Matching(ctx, b.d, filter)), model))
		equal(t, "terms announced", len(plan.Terms), 200)
		return apptest.Must(b.Review.Decide(ctx, b.lead, plan.Decisions...))
	}
	bulk(review.Decision{Outcome: review.Accept, Codes: []string{paracetamol}})
	approval := bulk(review.Decision{Outcome: review.Approve})
	equal(t, "approved", b.Count(`SELECT count(*) FROM terms WHERE state = 'approved'`), 200)

	b.decide(b.lead, "qx7z", review.Decision{Outcome: review.Uncodable})
	equal(t, "undone", b.undo(b.lead, approval).Receipt, review.Receipt{Act: approval.Act, Terms: 199, Left: 1})
	equal(t, "coded again", b.Count(`SELECT count(*) FROM terms WHERE state = 'coded'`), 199)
	equal(t, "audited", b.Count(`SELECT count(*) FROM events WHERE kind IN ('approve', 'undo')`), 399)
	b.want("quorvex", study.Deferred)
}

func TestApprovalNeedsASecondPerson(t *testing.T) {
	b := drugs(t, "Quorvex 15mg capsule", "Quorvex 30mg capsule")
	b.setRules(review.Rules{Approval: true, Teaches: true})
	b.accept("Quorvex 15mg capsule", lansoprazole)
	_, err := b.try(b.coder, "Quorvex 15mg capsule", review.Decision{Outcome: review.Approve})
	wantFault(t, err, fault.KindForbidden)
	b.catchUp()
	b.want("Quorvex 30mg capsule", study.Deferred, lansoprazole)

	own, _, _ := b.Review.Next(t.Context(), b.coder, review.Scope{Approval: true})
	equal(t, "offered one's own decision", own.ID, 0)
	second := b.User("coder-b", account.Coder, b.d)
	item, queue, _ := b.Review.Next(t.Context(), second, review.Scope{Approval: true})
	equal(t, "to approve", queue.ToApprove, 1)
	b.decide(second, item.Verbatim, review.Decision{Outcome: review.Approve})
	b.catchUp()
	b.want("Quorvex 15mg capsule", study.Approved)
	b.want("Quorvex 30mg capsule", study.Auto, lansoprazole)
	_, err = b.try(b.coder, "Quorvex 15mg capsule", review.Decision{Outcome: review.Uncodable})
	wantFault(t, err, fault.KindForbidden)
}

func TestQueriesGoOutAsASheetAndAnswersReopenThem(t *testing.T) {
	b := events(t, "congestion", "congestion", "MI")
	b.decide(b.coder, "congestion", review.Decision{Outcome: review.Query, Note: "=Where, \"exactly\"?"})
	b.decide(b.coder, "MI", review.Decision{Outcome: review.Query, Note: "Please spell it out."})
	equal(t, "handed out while queried", b.next(b.coder).ID, 0)

	var sheet bytes.Buffer
	apptest.Check(t, b.Review.ExportQueries(t.Context(), b.coder, b.d, "csv", &sheet))
	rows := apptest.Rows(t, sheet.Bytes())
	equal(t, "lines", len(rows), 3)
	equal(t, "subject", rows[1]["subject"], "S-2")
	equal(t, "a question that looks like a formula", rows[0]["question"], `'=Where, "exactly"?`)

	answers := "query;row;verbatim;answer\n" + rows[0]["query"] + ";1;congestion;Nasal\n" + rows[1]["query"] + ";2;congestion;Chest\n" + rows[2]["query"] + ";3;MI;\n999;1;other;Yes\n"
	result := apptest.Must(b.Review.ImportAnswers(t.Context(), b.coder, b.d, apptest.File(t, "answers.csv", answers)))
	equal(t, "answered", result.Added, 1)
	equal(t, "problems", len(result.Problems), 1)
	b.want("MI", study.Queried)
	item := b.next(b.coder)
	comments := apptest.Must(b.Review.Background(t.Context(), b.coder, item)).Comments
	equal(t, "the answer", comments[1].Text, "Row 1: Nasal\nRow 2: Chest")
}

func TestTheFeedbackLogSaysWhatWasShown(t *testing.T) {
	b := events(t, "nausea and vomiting")
	item := b.open(b.coder, "nausea and vomiting")
	b.undo(b.coder, b.accept(item.Verbatim, item.Shown[1].Code))
	var log bytes.Buffer
	apptest.Check(t, b.Review.ExportFeedback(t.Context(), b.lead, b.d, &log))
	lines := slices.Collect(bytes.Lines(log.Bytes()))
	equal(t, "lines", len(lines), 2)
	var first struct {
		By, Kind, Verbatim string
		Undone             bool
		Detail             review.Feedback
	}
	apptest.Check(t, json.Unmarshal(lines[0], &first))
	if first.By != "coder-a" || first.Kind != "accept" || first.Verbatim != item.Verbatim || !first.Undone ||
		first.Detail.Rank != 2 || first.Detail.Shown[0].Probability != item.Shown[0].Probability {
		t.Errorf("the first line is %s", lines[0])
	}
}
