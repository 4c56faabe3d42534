package oversight_test

import (
	"slices"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/oversight"
	"rubric/internal/policy"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
)

var check = apptest.Check

const metformin, paracetamol = "A10BA02", "N02BE01"

type trial struct {
	*apptest.Rubric
	t          *testing.T
	d          study.Dataset
	lead, anna account.User
	ben        account.User
}

func newTrial(t *testing.T, csv func(*apptest.Rubric) string, sampling study.Sampling) trial {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("Trial", "atc", csv(r))
	check(t, r.Policies.SetSampling(t.Context(), r.System, r.Scope(d), sampling, "a test"))
	return trial{r, t, d, r.User("lena", account.Lead, d), r.User("anna", account.Coder, d), r.User("ben", account.Coder, d)}
}

func file(csv string) func(*apptest.Rubric) string {
	return func(*apptest.Rubric) string { return csv }
}

func (r trial) accept(by account.User, term store.Term, code string) {
	apptest.Must(r.Review.Decide(r.t.Context(), by, review.Decision{Term: term.ID, Revision: term.Revision, Outcome: review.Accept, Codes: []string{code}}))
}

func (r trial) answer(by account.User, kind, verbatim string, codes ...string) error {
	return r.Oversight.Answer(r.t.Context(), by, r.Term(r.d, verbatim).ID, kind, codes)
}

func (r trial) standing() oversight.Standing {
	return apptest.Must(r.Oversight.Dashboard(r.t.Context(), r.lead, r.d.StudyID)).Datasets[0]
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if fault.From(err) == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func TestAuditsSettleTermsAndBecomeLabelsButNeverTeach(t *testing.T) {
	r, ctx := newTrial(t, file("verbatim\nmetformin\nparacetamol\nzzyzx\n"), study.Sampling{Audit: 1}), t.Context()
	annas, bens := apptest.Must(r.Oversight.NextTask(ctx, r.anna, 0)), apptest.Must(r.Oversight.NextTask(ctx, r.ben, 0))
	if again := apptest.Must(r.Oversight.NextTask(ctx, r.anna, 0)); annas.ID == bens.ID || again.ID != annas.ID {
		t.Errorf("anna got %d then %d, and ben %d", annas.ID, again.ID, bens.ID)
	}
	refused(t, r.answer(r.User("outsider", account.Coder), oversight.Audit, "metformin", metformin), "no such term")
	check(t, r.answer(r.anna, oversight.Audit, "metformin", metformin))
	refused(t, r.answer(r.ben, oversight.Audit, "metformin", paracetamol), "no longer needs")
	check(t, r.answer(r.anna, oversight.Audit, "paracetamol"))
	check(t, r.answer(r.anna, oversight.Audit, "zzyzx", paracetamol))
	for verbatim, want := range map[string]string{"metformin": study.Auto, "paracetamol": study.Uncodable, "zzyzx": study.Coded} {
		if got := r.Term(r.d, verbatim).State; got != want {
			t.Errorf("%s is %s, want %s", verbatim, got, want)
		}
	}
	wrong := func() int64 {
		check(t, r.Policies.WorkTry(ctx, policy.TryJob{Set: int64(r.Count(`SELECT id FROM label_sets`))}))
		e := apptest.Must(r.Policies.Propose(ctx, r.Scope(r.d), r.Scope(r.d).Choice())).Evidence
		if e.All.Terms != 3 || e.Accepted.Terms != 2 {
			t.Errorf("%d labels, %d accepted", e.All.Terms, e.Accepted.Terms)
		}
		return e.Wrong.Terms
	}
	if n := wrong(); n != 1 {
		t.Errorf("%d wrong before the ruling", n)
	}

	disputed := apptest.Must(r.Oversight.Disputes(ctx, r.lead, 0))[0]
	ruling := oversight.Ruling{Term: disputed.TermID, Kind: disputed.Kind, Revision: disputed.Term.Revision, Codes: []string{paracetamol}, Reason: "A slip"}
	refused(t, r.Oversight.Adjudicate(ctx, r.ben, ruling), "lead")
	check(t, r.Oversight.Adjudicate(ctx, r.lead, ruling))
	refused(t, r.Oversight.Adjudicate(ctx, r.lead, ruling), "not saved")
	if n, audits := wrong(), r.standing().Audits; n != 0 || audits.Terms != 2 || audits.Differ != 0 {
		t.Errorf("%d wrong after the ruling, and audits are %+v", n, audits)
	}
	if n := r.Count(`SELECT count(*) FROM lessons`); n != 0 {
		t.Errorf("audits taught %d lessons", n)
	}
}

func TestTheSampleIsAboutItsShareAndOnlyItCanBeAnswered(t *testing.T) {
	r := newTrial(t, func(r *apptest.Rubric) string { return apptest.LabelledCSV(r.Labels(150)) }, study.Sampling{Audit: 0.2})
	// Three standard deviations either side of 30.
	if n := r.standing().Blind; n < 15 || n > 45 {
		t.Errorf("drew %d of 150", n)
	}
	undrawn := r.Count(`SELECT min(id) FROM terms WHERE lot(key, 'audit') >= 0.2`)
	refused(t, r.Oversight.Answer(t.Context(), r.anna, int64(undrawn), oversight.Audit, []string{metformin}), "no longer needs")
}

func TestContradictingAuditsWithdrawTheGuarantee(t *testing.T) {
	r, ctx := newTrial(t, func(r *apptest.Rubric) string { return apptest.LabelledCSV(r.Labels(10)) }, study.Sampling{Audit: 1}), t.Context()
	labels := r.Labels(80)
	defaults := apptest.Must(r.Policies.OfDictionary(ctx, r.lead, r.d.DictionaryID))
	choice := policy.Choice{By: policy.ByError, MaxError: 0.05, Confidence: 0.95, Labels: r.AddLabels(defaults, apptest.LabelledCSV(labels))}
	apptest.Must(r.Policies.Apply(ctx, r.lead, defaults, choice, "why"))
	apptest.Must(r.Policies.Apply(ctx, r.lead, r.Scope(r.d), choice, "why"))
	r.Await(r.d)

	check(t, r.answer(r.anna, oversight.Audit, labels[0].Verbatim, labels[0].Code))
	check(t, r.answer(r.anna, oversight.Audit, labels[1].Verbatim, paracetamol))
	if !r.Scope(r.d).Current.Guaranteed() {
		t.Error("one disagreement withdrew the guarantee")
	}
	check(t, r.answer(r.anna, oversight.Audit, labels[2].Verbatim, paracetamol))
	check(t, r.answer(r.anna, oversight.Audit, labels[3].Verbatim, paracetamol))
	told := apptest.Must(r.Policies.Withdrawn(ctx, r.lead))
	if r.Scope(r.d).Current.Guaranteed() || len(told) != 1 || !strings.Contains(told[0].Withdrawal, "at most 5% wrong") {
		t.Fatalf("the lead is told %+v", told)
	}
	if next := r.Scope(r.Code("Next", "atc", "verbatim\nmetformin\n")).Current; next.Calibration != nil {
		t.Errorf("a new study inherits %+v", next.Calibration)
	}
	_, err := r.Policies.Apply(ctx, r.lead, r.Scope(r.d), choice, "again")
	refused(t, err, "Audits have contradicted")
	refused(t, r.Oversight.Lock(ctx, r.lead, r.d.StudyID, apptest.Password), "guarantee was withdrawn")
	if r.SetThreshold(r.d, 0.1); len(apptest.Must(r.Policies.Withdrawn(ctx, r.lead))) != 0 {
		t.Error("the notice outlives a new threshold")
	}
}

func TestSecondCodingNeedsAnotherPersonAndOverwritesNothing(t *testing.T) {
	r, ctx := newTrial(t, file("verbatim\nzzyzx\nqwxqw\nmetformin\n"), study.Sampling{Second: 1}), t.Context()
	r.accept(r.anna, r.Term(r.d, "zzyzx"), metformin)
	r.accept(r.anna, r.Term(r.d, "qwxqw"), paracetamol)
	if task := apptest.Must(r.Oversight.NextTask(ctx, r.anna, 0)); task.ID != 0 {
		t.Errorf("anna is asked to code %q again", task.Term.Verbatim)
	}
	refused(t, r.answer(r.anna, oversight.Second, "zzyzx", metformin), "someone else")
	check(t, r.answer(r.ben, oversight.Second, "zzyzx", metformin))
	check(t, r.answer(r.ben, oversight.Second, "qwxqw", metformin))
	board := apptest.Must(r.Oversight.Dashboard(ctx, r.lead, 0))
	if a, term := board.Datasets[0].Coders, r.Term(r.d, "qwxqw"); a.Terms != 2 || a.Differ != 1 || a.Kappa != 0 || board.Disputes != 1 || term.Codes[0] != paracetamol {
		t.Errorf("agreement %+v, %d disputes, and the term has %v", a, board.Disputes, term.Codes)
	}
	if len(board.Weeks) != 1 || board.Weeks[0].Accepted != 2 {
		t.Errorf("weeks: %+v", board.Weeks)
	}
}

func TestPaceLeavesOutBreaksAndBulkActions(t *testing.T) {
	r := newTrial(t, file("verbatim\nzzyzx\n"), study.Sampling{})
	// The chain's trigger would stamp every event with the present time.
	_, err := r.DB.Pool.Exec(t.Context(), `ALTER TABLE events DISABLE TRIGGER chain;
		INSERT INTO events (study_id, position, at, actor, user_id, kind, dataset_id, term_id, before, after)
		SELECT 1, 100 + n, now() + seconds * interval '1 second', 'anna', 1, 'accept', 1, 1, '{"state": "deferred"}', '{"state": "coded"}'
		FROM unnest(ARRAY[0, 10, 30, 30.01, 30.02, 5000, 5030]) WITH ORDINALITY times (seconds, n)`)
	check(t, err)
	if pace := policy.TeamPace(apptest.Must(r.Oversight.Dashboard(t.Context(), r.lead, 0)).Coders); pace != (policy.Pace{Terms: 3, Seconds: 60}) {
		t.Errorf("pace %+v", pace)
	}
}

func TestConsistencyStaysWithinWhatALeadMaySee(t *testing.T) {
	r, ctx := newTrial(t, file("verbatim\nmetformin\n"), study.Sampling{}), t.Context()
	other := r.Code("Other", "atc", "verbatim\nMetformin\n")
	r.accept(r.System, r.Term(other, "Metformin"), paracetamol)
	found := func(by account.User) int { return len(apptest.Must(r.Oversight.Inconsistencies(ctx, by, 0))) }
	if found(r.lead) != 0 || found(r.System) != 1 {
		t.Fatalf("the lead of one study sees %d, and an admin %d", found(r.lead), found(r.System))
	}
	theirs := r.Term(other, "Metformin")
	_, err := r.Oversight.Resolve(ctx, r.lead, map[int64]int32{theirs.ID: theirs.Revision}, []string{metformin}, "why")
	refused(t, err, "no such term")
	_, err = r.Oversight.Resolve(ctx, r.System, map[int64]int32{theirs.ID: theirs.Revision - 1}, []string{metformin}, "why")
	refused(t, err, "changed after")

	if check(t, r.Oversight.AcceptDifference(ctx, r.System, theirs.ID, "A local brand")); found(r.System) != 0 {
		t.Error("an accepted difference is still reported")
	}
	if r.accept(r.System, r.Term(other, "Metformin"), "C10AA05"); found(r.System) != 1 {
		t.Error("a new coding did not reopen the matter")
	}
}

func TestALockNeedsNothingOpenAndFreezesTheStudy(t *testing.T) {
	r, ctx := newTrial(t, file("verbatim\nmetformin\nzzyzx\n"), study.Sampling{}), t.Context()
	refused(t, r.Oversight.Lock(ctx, r.lead, r.d.StudyID, apptest.Password), "waiting for a coder: 1")
	r.accept(r.anna, r.Term(r.d, "zzyzx"), paracetamol)
	refused(t, r.Oversight.Lock(ctx, r.anna, r.d.StudyID, apptest.Password), "lead")
	refused(t, r.Oversight.Lock(ctx, r.lead, r.d.StudyID, "a guess"), "password")
	check(t, r.Oversight.Lock(ctx, r.lead, r.d.StudyID, apptest.Password))

	term := r.Term(r.d, "metformin")
	_, err := r.Review.Decide(ctx, r.lead, review.Decision{Term: term.ID, Revision: term.Revision, Outcome: review.Uncodable})
	refused(t, err, "locked")
	_, err = r.Policies.Apply(ctx, r.lead, r.Scope(r.d), policy.Choice{By: policy.ByEntropy}, "why")
	refused(t, err, "locked")
	_, err = r.Studies.Deliver(ctx, r.lead, r.Delivery("Trial", "atc", apptest.File(t, "more.csv", "verbatim\naspirin\n")))
	refused(t, err, "locked")
	if _, err := r.DB.Pool.Exec(ctx, `UPDATE terms SET codes = '{X}'`); err == nil || len(r.Export(r.d)) != 2 {
		t.Error("the database let a locked study's codes change")
	}

	refused(t, r.Oversight.Unlock(ctx, r.lead, r.d.StudyID, apptest.Password, ""), "reason")
	check(t, r.Oversight.Unlock(ctx, r.lead, r.d.StudyID, apptest.Password, "Late data"))
	r.accept(r.anna, term, paracetamol)
}

func TestARecordKeepsItsHistoryWhenItsVerbatimIsEdited(t *testing.T) {
	r := newTrial(t, file("USUBJID,CMSEQ,CMTRT\nA,1,zzyzx\nB,1,metformin\n"), study.Sampling{})
	r.accept(r.anna, r.Term(r.d, "zzyzx"), metformin)
	r.Code("Trial", "atc", "CMSEQ,USUBJID,CMTRT\n1,B,metformin\n1,A,paracetamol\n")
	h := apptest.Must(r.Oversight.RecordHistory(t.Context(), r.anna, r.d.ID, 2))
	var kinds []string
	for _, e := range h.Entries {
		if e.Term != 0 {
			kinds = append(kinds, e.Kind)
		}
	}
	if want := []string{"predict", "defer", "accept", "predict", "autocode"}; !slices.Equal(kinds, want) || h.Term.Verbatim != "paracetamol" {
		t.Errorf("%s has the history %v", h.Term.Verbatim, kinds)
	}
}
