package review_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

func TestARejectionReranksAndBringsInNewCandidates(t *testing.T) {
	b := drugs(t, "omeprazole")
	before := b.open(b.coder, "omeprazole")
	b.decide(b.coder, "omeprazole", review.Decision{Outcome: review.Reject, Codes: []string{omeprazole}})
	after := apptest.Must(b.Review.Item(t.Context(), b.coder, before.ID))
	total := after.Prediction.None
	for _, c := range after.Prediction.Candidates {
		total += c.Probability
		equal(t, "still offered", c.Code == omeprazole, false)
	}
	if len(after.Shown) <= len(before.Shown) || total < 0.99 || total > 1.001 || after.Suggestion != after.Shown[0].Code {
		t.Errorf("%d candidates became %d, with probability %g in all", len(before.Shown), len(after.Shown), total)
	}
	b.want("omeprazole", study.Deferred)
}

func TestOneDecisionTeachesABrand(t *testing.T) {
	suggested := []string{
		"quorvex fastab", "QUORVEXX", "Qorvex 15mg capsule", "Quorvex eye drops", "Quorvex 15mg capsule,intravenous,", "Quorvex 15mg capsule,,migraine",
		"no Quorvex 15mg capsule", "?Quorvex 15mg capsule", "Quorvex plus 15mg capsule", "Quorvex 3 capsule",
	}
	others := []string{"Quorvex 15mg capsule", "Quorvex 30 mg tablets", "Quorvex + paracetamol 15mg capsule", "omeprazole", "white tablet"}
	b := drugs(t, slices.Concat(suggested, others)...)
	unrelated := b.term("white tablet")
	receipt := b.accept("Quorvex 15mg capsule", lansoprazole)
	b.catchUp()
	for _, row := range suggested {
		if b.want(row, study.Deferred); !strings.HasPrefix(row, "no ") {
			b.want(row, study.Deferred, lansoprazole)
		}
	}
	b.want("Quorvex 30 mg tablets", study.Auto, lansoprazole)
	b.want("Quorvex + paracetamol 15mg capsule", study.Deferred)
	b.want("omeprazole", study.Auto, omeprazole)
	equal(t, "an unrelated term's revision", b.term("white tablet").Revision, unrelated.Revision)
	equal(t, "logged as learned", b.Count(`SELECT count(*) FROM events WHERE kind = 'autocode' AND detail ? 'lesson'`), 1)

	b.undo(b.coder, receipt)
	b.catchUp()
	b.want("Quorvex 30 mg tablets", study.Deferred)
	equal(t, "still suggested after an undo", b.term("quorvex fastab").Suggestion == lansoprazole, false)
}

func TestWorkersRerankWithoutBeingAsked(t *testing.T) {
	b := drugs(t, "Quorvex 15mg capsule", "Quorvex 30mg capsule")
	b.accept("Quorvex 15mg capsule", lansoprazole)
	for b.term("Quorvex 30mg capsule").State != study.Auto {
		if time.Sleep(100 * time.Millisecond); time.Since(*b.term("Quorvex 15mg capsule").DecidedAt) > 2*time.Minute {
			t.Fatal("the other strength never left the queue")
		}
	}
}

func TestOneSearchCodesEveryWordingOfAFinding(t *testing.T) {
	rows := []string{"qtx high", "qtx raised", "qtx elev.", "qtx low"}
	b := events(t, rows...)
	code := b.code("AST increased")
	b.accept(rows[0], code)
	b.catchUp()
	equal(t, rows[1], b.term(rows[1]).Suggestion, code)
	equal(t, rows[2], b.term(rows[2]).Suggestion, code)
	b.want(rows[3], study.Deferred)
}

func TestLessonsKeepToTheirContextStrengthAndName(t *testing.T) {
	b := drugs(t, "aspirin,oral,headache", "aspirin 500mg,oral,headache", "aspirin,oral,stroke prevention",
		"Quorvex 1mg tablet", "Quorvex 5mg tablet", "hydralazin", "hydralazine", "hydroxyzine")
	b.accept("aspirin,oral,headache", painAspirin)
	b.accept("Quorvex 1mg tablet", "D11AX10") // finasteride, which at 5 mg has another code
	b.accept("hydralazin", b.code("hydroxyzine"))
	b.catchUp()
	b.want("aspirin 500mg,oral,headache", study.Auto, painAspirin)
	b.want("aspirin,oral,stroke prevention", study.Auto, heartAspirin)
	b.want("Quorvex 5mg tablet", study.Deferred, "D11AX10")
	b.want("hydralazine", study.Auto, "C02DB02")
}

func TestDisagreementComesToACoder(t *testing.T) {
	b := drugs(t, "Zoton 15mg capsule", "Zoton 30mg capsule", "Quorvex 1mg tablet", "Quorvex 2mg tablet", "Quorvex 4mg tablet")
	b.accept("Zoton 15mg capsule", omeprazole)
	b.accept("Quorvex 1mg tablet", omeprazole)
	b.accept("Quorvex 2mg tablet", paracetamol)
	b.catchUp()
	b.want("Zoton 30mg capsule", study.Deferred, omeprazole)
	equal(t, "reason", b.open(b.coder, "Quorvex 4mg tablet").Reasons()[0], "Coders have coded this term in more than one way.")
}

func TestAnotherStudyGetsTheCodeButNeitherTheTextNorCertainty(t *testing.T) {
	b := drugs(t, "Quorvex 15mg capsule for zanzibar")
	b.accept("Quorvex 15mg capsule for zanzibar", lansoprazole)
	other := b.in(b.study("Second", "atc", "Quorvex 15mg capsule for zanzibar", "quorvexx"))
	other.want("Quorvex 15mg capsule for zanzibar", study.Deferred, lansoprazole)
	other.want("quorvexx", study.Deferred, lansoprazole)

	seen := func(by account.User) string {
		item := other.open(by, "quorvexx")
		return string(apptest.Must(json.Marshal([]any{item.Prediction, apptest.Must(b.Review.Background(t.Context(), by, item))})))
	}
	equal(t, "an outsider sees the precedent", strings.Contains(seen(b.User("outsider", account.Lead, other.d)), "zanzibar"), false)
	both := b.User("both", account.Coder, b.d, other.d)
	equal(t, "a member sees it", strings.Contains(seen(both), "zanzibar"), true)

	apptest.Must(b.DB.Pool.Exec(t.Context(), `INSERT INTO tasks (term_id, kind) VALUES ($1, 'second')`, b.term("Quorvex 15mg capsule for zanzibar").ID))
	equal(t, "it shows while being coded blind", strings.Contains(seen(both), "zanzibar"), false)
}

func TestASampleNeverTeachesARealStudy(t *testing.T) {
	b := drugs(t, "quorvex")
	b.decide(b.lead, "quorvex", review.Decision{Outcome: review.Accept, Codes: []string{lansoprazole}, Synonym: review.ForAll})
	index := "atc_code,atc_name\nA,ALIMENTARY\nA02,ACID\nA02B,ULCER\nA02BC,Proton pump inhibitors\nA02BC03,lansoprazole\n"
	apptest.Must(b.Catalog.Import(t.Context(), b.System, "atc", "2026", []dataset.File{apptest.File(t, "atc.csv", index)}, nil))
	b.in(b.study("Real", "atc", "quorvex")).want("quorvex", study.Deferred, "")
}

func TestASnapshotGivesTheSamePredictionInAnyProcess(t *testing.T) {
	b := drugs(t, "Quorvex 15mg capsule", "Quorvex 30mg capsule", "quorvex fastab", "Quorvex 60mg capsule")
	ctx := t.Context()
	receipt := b.accept("Quorvex 15mg capsule", lansoprazole)
	b.catchUp()
	stored := []review.Item{b.open(b.coder, "Quorvex 30mg capsule"), b.open(b.coder, "quorvex fastab")}
	b.undo(b.coder, receipt)
	b.accept("Quorvex 60mg capsule", paracetamol)

	second := apptest.Open(t, b.Config)
	for _, item := range stored {
		engine := apptest.Must(second.Catalog.Engine(ctx, apptest.Must(second.DB.Snapshot(ctx, *item.SnapshotID))))
		again := apptest.Must(engine.Predict(ctx, []terminology.Term{study.TermOf(item.Term)}))[0]
		if diff := cmp.Diff(string(apptest.Must(json.Marshal(item.Prediction))), string(apptest.Must(json.Marshal(again)))); diff != "" {
			t.Error(diff)
		}
		equal(t, "learned", slices.Contains(again.Candidates[0].Sources, align.SourceLearned), true)
	}
}

func TestUnderACalibrationOnlySynonymsAutocode(t *testing.T) {
	rows := []string{"Quorvex 15mg capsule", "Quorvex 30mg capsule", "Brillox", "Zoton 15mg capsule", "Zoton 30mg capsule"}
	b := drugs(t, rows...)
	apptest.Must(b.DB.Pool.Exec(t.Context(), `UPDATE datasets SET snapshot_id = $1`, b.term("Brillox").SnapshotID))
	b.accept("Quorvex 15mg capsule", lansoprazole)
	b.accept("Zoton 15mg capsule", omeprazole)
	b.importSynonyms(0, "verbatim,code,never_autocode\nBrillox,N02BE01,\nVandrel,N02BE01,\ndiazepam,,yes\n")
	b.want("Quorvex 30mg capsule", study.Deferred, lansoprazole)
	b.want("Zoton 30mg capsule", study.Auto, lansoprazole)
	b.want("Brillox", study.Auto, paracetamol)

	b.study("First", "atc", append(rows, "Vandrel", "diazepam")...)
	b.want("Vandrel", study.Auto, paracetamol)
	b.want("Brillox", study.Auto, paracetamol)
	b.want("diazepam", study.Deferred)
}

func TestARefitGoesLiveOnlyIfItPassesAndCanBeRolledBackOrFrozen(t *testing.T) {
	// Coders keep confirming the medicine beside a word that Rubric does not know.
	var rows []string
	for _, word := range unknowns(150) {
		rows = append(rows, "paracetamol "+strings.Map(func(r rune) rune { return 'a' + r%26 }, word))
	}
	b := drugs(t, append(rows, "omeprazole vvkw")...)
	ctx, v := t.Context(), b.d.Dictionary
	versions := func() []review.RankerVersion { return apptest.Must(b.Review.RankerVersions(ctx, v)) }
	refit := func() review.RankerVersion {
		apptest.Check(t, b.Review.Refit(ctx, review.RefitJob{Dictionary: v.ID}))
		return versions()[0]
	}
	ranker := func() int64 {
		apptest.Check(t, b.Review.Rerank(ctx, review.RerankJob{Dataset: b.d.ID}))
		return apptest.Must(b.DB.Snapshot(ctx, *b.term("omeprazole vvkw").SnapshotID)).RankerID
	}
	shipped, before := ranker(), b.term("omeprazole vvkw").Confidence
	empty := refit()
	equal(t, "a fit to nothing is live", empty.Live, false)
	wantFault(t, b.Review.UseRanker(ctx, b.lead, v, empty.ID), fault.KindInvalid)

	seen := apptest.Must(b.Review.Matching(ctx, b.d, review.Filter{Text: "paracetamol"}))
	plan := apptest.Must(b.Review.Plan(ctx, b.coder, b.d, seen, review.Decision{Outcome: review.Accept, Codes: []string{paracetamol}}))
	receipt := apptest.Must(b.Review.Decide(ctx, b.coder, plan.Decisions...))
	fit := refit()
	if !fit.Live || ranker() != fit.RankerID || b.term("omeprazole vvkw").Confidence <= before {
		t.Fatalf("the fit %+v left the confidence at %g, from %g", fit.Trial, b.term("omeprazole vvkw").Confidence, before)
	}
	b.want("omeprazole vvkw", study.Deferred)

	apptest.Check(t, b.Review.UseRanker(ctx, b.lead, v, 0))
	equal(t, "after a rollback", ranker(), shipped)
	b.setRules(review.Rules{Teaches: true, Ranker: fit.RankerID})
	equal(t, "when frozen", ranker(), fit.RankerID)

	const sharing = "SELECT count(*) FROM river_job WHERE kind = 'rerank' AND queue IN (SELECT queue FROM river_job WHERE kind <> 'rerank')"
	equal(t, "jobs to rank again that could hold up other work", b.Count(sharing), 0)
	const worked = "SELECT count(*) FROM river_job WHERE kind = 'rerank' AND state = 'completed'"
	for deadline := time.Now().Add(time.Minute); b.Count(worked) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no worker takes the jobs to rank again")
		}
	}

	b.undo(b.coder, receipt)
	equal(t, "decisions that teach after an undo", fmt.Sprint(refit().Trial.Decisions), "0")
}
