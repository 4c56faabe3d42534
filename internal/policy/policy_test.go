package policy_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/policy"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

var (
	check       = apptest.Check
	fivePercent = policy.Choice{By: policy.ByError, MaxError: 0.05, Confidence: 0.95}
)

func refused(t *testing.T, err error, kind fault.Kind, want string) {
	t.Helper()
	if !fault.Is(err, kind) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func TestApplyingDoesWhatWasPreviewedAndSparesPeople(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	d := r.Code("Trial", "atc", "verbatim\nmetformin\nmetformin\nparacetamol\natorvastatin\nwhite tablet\n")
	decided := r.Term(d, "atorvastatin")
	apptest.Must(r.Review.Decide(ctx, r.System, review.Decision{Term: decided.ID, Revision: decided.Revision, Outcome: review.Accept, Codes: decided.Codes}))

	all := policy.Choice{By: policy.ByShare, DeferShare: 1}
	w := apptest.Must(r.Policies.Propose(ctx, r.Scope(d), all)).Workload
	if w.ToDeferred != (study.Count{Terms: 2, Records: 3}) || w.Deferred.Terms != 3 || w.Auto.Terms != 0 {
		t.Errorf("previewed %+v", w)
	}
	_, err := r.Policies.Apply(ctx, r.System, r.Scope(d), all, " ")
	refused(t, err, fault.KindInvalid, "reason")
	_, err = r.Policies.Apply(ctx, r.User("cody", account.Coder, d), r.Scope(d), all, "why")
	refused(t, err, fault.KindForbidden, "lead")
	_, err = r.Policies.Apply(ctx, r.System, r.Scope(d), policy.Choice{By: policy.ByEntropy, Entropy: math.NaN()}, "why")
	refused(t, err, fault.KindInvalid, "entropy")

	if a := apptest.Must(r.Policies.Apply(ctx, r.System, r.Scope(d), all, "Inspection")); a.Moved != 2 || r.Term(d, "atorvastatin").State != study.Coded {
		t.Errorf("moved %d, and left the person's term %s", a.Moved, r.Term(d, "atorvastatin").State)
	}
	if n := r.Count(`SELECT count(*) FROM events WHERE kind = 'set-threshold' AND detail->>'reason' = 'Inspection' AND after->>'threshold' = '0'`); n != 1 {
		t.Errorf("%d events give the reason", n)
	}
	// The guards defer a third already, so asking for less accepts all that they allow.
	if a := apptest.Must(r.Policies.Apply(ctx, r.System, r.Scope(d), policy.Choice{By: policy.ByShare, DeferShare: 0.1}, "Over")); a.Moved != 2 || a.Workload.ToAuto.Terms != 2 {
		t.Errorf("moved %d after previewing %+v", a.Moved, a.Workload)
	}
}

func TestRepeatsOfATermAreOneLabel(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	d := r.Code("Trial", "atc", "verbatim\nmetformin\n")
	r.AddLabels(r.Scope(d), "verbatim,gold\nmetformin,N02BE01\n"+strings.Repeat("METFORMIN,A10BA02\n", 99)+"paracetamol,Paracetamol\n")
	p := apptest.Must(r.Policies.Propose(t.Context(), r.Scope(d), fivePercent))
	if e := p.Evidence; e.All != (study.Count{Terms: 2, Records: 101}) || e.Wrong.Terms != 0 || !strings.Contains(p.Obstacle, "about 57 more") {
		t.Errorf("%+v, %d wrong: %s", e.All, e.Wrong.Terms, p.Obstacle)
	}
	_, err := r.Policies.Apply(t.Context(), r.System, r.Scope(d), fivePercent, "why")
	refused(t, err, fault.KindConflict, "too few labels")
}

func TestLabelsOfAnotherDictionaryOrStudyAreRefused(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	d, other := r.Code("Trial", "atc", "verbatim\nmetformin\n"), r.Code("Other", "atc", "verbatim\nmetformin\n")
	rows := apptest.Must(r.Policies.ReadLabels(ctx, d.Dictionary, apptest.File(t, "ae.csv", "verbatim,gold\nheadache,10019211\n"), policy.Columns{}))
	_, err := r.Policies.AddLabels(ctx, r.System, r.Scope(d), "ae.csv", rows)
	refused(t, err, fault.KindInvalid, `such as "10019211"`)

	theirs := r.AddLabels(r.Scope(other), "verbatim,gold\nmetformin,A10BA02\n")
	_, err = r.Policies.Propose(ctx, r.Scope(d), policy.Choice{By: policy.ByEntropy, Labels: theirs})
	refused(t, err, fault.KindNotFound, "labels")
	refused(t, r.Policies.Try(ctx, r.System, r.Scope(d), theirs, true), fault.KindNotFound, "labels")
}

func TestADefaultGuaranteePinsNewStudiesToItsEngine(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	before := r.Code("Before", "atc", "verbatim\nmetformin\nzzyzx\n")
	scope := apptest.Must(r.Policies.OfDictionary(ctx, r.System, before.DictionaryID))
	r.AddLabels(scope, apptest.LabelledCSV(r.Labels(80)))
	applied := apptest.Must(r.Policies.Apply(ctx, r.System, scope, fivePercent, "why"))
	if r.Scope(before).Current.Guaranteed() {
		t.Error("an existing study's policy changed")
	}

	// A decision makes the newest engine differ from the calibrated one.
	unknown := r.Term(before, "zzyzx")
	apptest.Must(r.Review.Decide(ctx, r.System, review.Decision{Term: unknown.ID, Revision: unknown.Revision, Outcome: review.Accept, Codes: []string{"N02BE01"}}))
	after := r.Code("After", "atc", "verbatim\nmetformin\n")
	pinned, term := applied.Next.Calibration.SnapshotID, r.Term(after, "metformin")
	if p := r.Scope(after).Current; !p.Guaranteed() || p.Threshold != applied.Next.Threshold || *term.SnapshotID != pinned || term.State != study.Auto {
		t.Fatalf("the new study has %+v, and its term is %s by snapshot %d", p, term.State, *term.SnapshotID)
	}

	// However sure another engine is, it does not auto-accept there.
	other := r.Count(`INSERT INTO snapshots (dictionary_id, embedding_model, ranker_id, release, level)
		SELECT dictionary_id, embedding_model, ranker_id, 'next', level FROM snapshots WHERE id = $1 RETURNING id`, pinned)
	if r.Count(`SELECT count(*) FROM terms t, datasets d WHERE t.id = $1 AND d.id = t.dataset_id
		AND machine_state(jsonb_populate_record(t, jsonb_build_object('snapshot_id', $2::bigint)), d) = 'auto'`, term.ID, other) != 0 {
		t.Error("an uncalibrated snapshot may auto-accept")
	}
}

func TestANewerEngineTakesOverOnceItPassesOnTheKeptLabels(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	labels := r.Labels(80)
	d := r.Code("Trial", "atc", apptest.LabelledCSV(labels[:5]))
	set := r.AddLabels(r.Scope(d), apptest.LabelledCSV(labels))
	first := apptest.Must(r.Policies.Apply(ctx, r.System, r.Scope(d), fivePercent, "why")).Next.Calibration

	taught := r.Term(d, labels[0].Verbatim)
	apptest.Must(r.Review.Decide(ctx, r.System, review.Decision{Term: taught.ID, Revision: taught.Revision, Outcome: review.Accept, Codes: taught.Codes}))
	check(t, r.Policies.Try(ctx, r.System, r.Scope(d), set, true))
	check(t, r.Policies.WorkTry(ctx, policy.TryJob{Set: set}))
	if r.Scope(d).Engine.ID != first.SnapshotID {
		t.Error("trying an engine put it in charge")
	}
	second := apptest.Must(r.Policies.Apply(ctx, r.System, r.Scope(d), fivePercent, "why"))
	if second.Next.Calibration.SnapshotID == first.SnapshotID || second.Evidence.Learned != 1 || second.Workload.Recoded.Terms != 4 {
		t.Fatalf("calibrated %+v, left out %d, and recodes %+v", second.Next.Calibration, second.Evidence.Learned, second.Workload.Recoded)
	}
	r.Await(d)
	if term := r.Term(d, labels[1].Verbatim); term.State != study.Auto || *term.SnapshotID != second.Next.Calibration.SnapshotID {
		t.Errorf("a term is %s by snapshot %d", term.State, *term.SnapshotID)
	}
}

func TestOnlySingleCodeSetsAreAcceptedWhenTheLeadSaysSo(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	csv := apptest.LabelledCSV(r.Labels(60))
	for i, verbatim := range []string{"aspirin", "hydrocortisone", "diclofenac", "ibuprofen", "prednisolone", "metformn", "zzyzx", "little blue pill"} {
		csv += fmt.Sprintf("%s,%s\n", verbatim, []string{"N02BA01", "D07AA02"}[i%2])
	}
	d := r.Code("Trial", "atc", csv)
	r.AddLabels(r.Scope(d), csv)
	choice := policy.Choice{By: policy.ByEntropy, Entropy: policy.MaxThreshold, Coverage: 0.99, SingleOnly: true}
	if p := apptest.Must(r.Policies.Propose(ctx, r.Scope(d), choice)); !strings.Contains(p.Obstacle, "31 more labels") {
		t.Errorf("68 labels at 99%%: %q", p.Obstacle)
	}
	choice.Coverage = 0.9
	applied := apptest.Must(r.Policies.Apply(ctx, r.System, r.Scope(d), choice, "why"))
	if applied.Evidence.Accepted.Terms != applied.Workload.Auto.Terms {
		t.Errorf("of the same terms, the labels accept %d and the dataset %d", applied.Evidence.Accepted.Terms, applied.Workload.Auto.Terms)
	}
	d, seen := *r.Scope(d).Dataset, map[bool]int{}
	for _, row := range r.Export(d) {
		term := r.Term(d, row["verbatim"])
		answers := apptest.Must(r.Policies.PredictionSet(ctx, d, term.ID)).Answers
		single := len(answers) == 1 && answers[0].Concept != terminology.None
		if seen[single]++; (single && term.Eligible) != (term.State == study.Auto) {
			t.Errorf("%s is %s with the set %v", term.Verbatim, term.State, answers)
		}
	}
	if seen[true] == 0 || seen[false] == 0 {
		t.Errorf("single sets and others: %v", seen)
	}
}

func TestAGuaranteeDoesNotOutliveItsRelease(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	d := r.Code("Trial", "atc", "verbatim\nmetformin\n")
	defaults := apptest.Must(r.Policies.OfDictionary(ctx, r.System, d.DictionaryID))
	r.AddLabels(defaults, apptest.LabelledCSV(r.Labels(80)))
	apptest.Must(r.Policies.Apply(ctx, r.System, defaults, fivePercent, "why"))
	pinned := r.Code("Pinned", "atc", "verbatim\nmetformin\n")
	apptest.Must(r.DB.Pool.Exec(ctx, `UPDATE snapshots SET release = '0.0.1'`))

	if next := r.Scope(r.Code("Next", "atc", "verbatim\nmetformin\n")).Current; next.Guaranteed() {
		t.Error("a new study inherits the old release's guarantee")
	}
	check(t, r.Studies.StartRun(ctx, r.System, pinned.ID))
	refused(t, r.Studies.AwaitRun(ctx, pinned, func(store.Run) {}), fault.KindConflict, "try the newest engine")
}
