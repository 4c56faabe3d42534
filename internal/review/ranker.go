package review

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"slices"

	"github.com/riverqueue/river"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/catalog"
	"rubric/internal/evaluate"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

const (
	// RefitEvery is how many new decisions bring on a refit.
	RefitEvery = 200
	// refitFrom is how many of the latest decisions a refit uses.
	refitFrom = 5000
	// One name in heldOutEvery is held out. Always the same ones, so that the
	// live ranker has not seen them either.
	heldOutEvery = 4
	leastHeldOut = 20
	// refitPull trusts a shipped weight to about ±0.3: it was fitted to all kinds
	// of term, and the queue holds only the hard ones.
	refitPull = 10
)

// RefitJob refits the ranker of a dictionary's subject.
type RefitJob struct {
	Dictionary int64 `json:"dictionary"`
}

// Kind names the job in the queue.
func (RefitJob) Kind() string { return "refit" }

// InsertOpts allows one refit at a time.
func (RefitJob) InsertOpts() river.InsertOpts { return alone }

// RerankJob predicts a dataset's waiting terms again, with the ranker that it now uses.
type RerankJob struct {
	Dataset int64 `json:"dataset"`
}

// Kind names the job in the queue.
func (RerankJob) Kind() string { return "rerank" }

// RerankQueue is the River queue of RerankJobs. A refit makes one for every
// dataset, and each may take minutes, so they must hold up nothing else.
const RerankQueue = "rerank"

// InsertOpts puts the job in that queue.
func (RerankJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: RerankQueue} }

// StartRefit queues a refit, without waiting for more decisions.
func (s *Service) StartRefit(ctx context.Context, by account.User, v catalog.Version) error {
	if err := by.Require(account.Lead); err != nil {
		return err
	}
	return s.DB.InTx(ctx, func(tx *store.Tx) error { return tx.Enqueue(ctx, RefitJob{v.ID}) })
}

// Refit does a RefitJob. The fit is kept either way, and goes live only if it passes its trial.
func (s *Service) Refit(ctx context.Context, job RefitJob) error {
	v, err := s.Catalog.Version(ctx, job.Dictionary)
	if err != nil {
		return err
	}
	shipped, live, err := s.Catalog.Rankers(ctx, v)
	if err != nil {
		return err
	}
	position, err := s.DB.LastLesson(ctx, v.Subject())
	if err != nil {
		return err
	}
	fitted, trial, err := s.fit(ctx, v)
	if err != nil {
		return err
	}
	weights, err := fitted.JSON()
	if err != nil {
		return err
	}
	learners, err := s.learners(ctx)
	if err != nil {
		return err
	}
	return s.DB.InTx(ctx, func(tx *store.Tx) error {
		ranker, err := catalog.KeepRanker(ctx, tx.Queries, v, weights)
		if err != nil {
			return err
		}
		id, err := tx.AddRankerVersion(ctx, store.AddRankerVersionParams{
			Subject: v.Subject(), RankerID: ranker, ShippedID: shipped, LearnedTo: position, Trial: store.JSON(trial),
		})
		if err != nil || trial.HeldOut < leastHeldOut || !trial.Passed() || ranker == live {
			return err
		}
		return adopt(ctx, tx, machine, v, id, learners)
	})
}

func (s *Service) fit(ctx context.Context, v catalog.Version) (*learn.Ranker, learn.Trial, error) {
	var trial learn.Trial
	engine, err := s.Catalog.CurrentEngine(ctx, v)
	if err != nil {
		return nil, trial, err
	}
	rows, err := s.DB.LatestDecisions(ctx, v.Subject(), refitFrom)
	if err != nil {
		return nil, trial, err
	}
	lessons, err := catalog.Lessons(rows)
	if err != nil {
		return nil, trial, err
	}
	lessons = slices.DeleteFunc(lessons, func(l learn.Lesson) bool { return len(l.Codes) > 1 || l.Tentative || !engine.Applies(&l) })
	terms := make([]terminology.Term, len(lessons))
	for i, l := range lessons {
		terms[i] = l.Term
	}
	cases, err := engine.Examine(ctx, terms)
	if err != nil {
		return nil, trial, err
	}
	var examples []learn.Example
	var held []heldOut
	for i, l := range lessons {
		example := evaluate.Example(engine, cases[i], l.Codes, 1)
		if crc32.ChecksumIEEE([]byte(l.Traits.Name))%heldOutEvery == 0 {
			held = append(held, heldOut{cases[i], example, evaluate.NewGold(v.System, engine.Dictionary, l.Codes)})
		} else {
			examples = append(examples, example)
		}
	}
	prior, err := learn.ParseRanker(v.System.Weights)
	if err != nil {
		return nil, trial, err
	}
	fitted := learn.Fit(examples, prior, refitPull)
	return fitted, learn.Trial{Decisions: len(examples), HeldOut: len(held), Live: try(*engine, engine.Ranker, held), Fitted: try(*engine, fitted, held)}, nil
}

// heldOut is a decision that no ranker is fitted to.
type heldOut struct {
	*align.Case
	example learn.Example
	gold    evaluate.Gold
}

func try(engine align.Engine, ranker *learn.Ranker, held []heldOut) (r learn.Result) {
	engine.Ranker = ranker
	examples := make([]learn.Example, len(held))
	for i, h := range held {
		examples[i] = h.example
		if p := engine.Score(h.Case); h.gold.Accepts(engine.Dictionary.Find(p.Suggestion()), engine.System.CodingLevel) {
			r.First++
		} else if p.Accepted(engine.System.Threshold) {
			r.WrongAuto++
		}
	}
	r.Loss = ranker.Loss(examples)
	return r
}

// adopt makes a version live, or the shipped ranker for 0, and has waiting terms ranked again.
func adopt(ctx context.Context, tx *store.Tx, by account.User, v catalog.Version, version int64, learners []study.Dataset) error {
	// First, since the log's lock also makes adoptions take turns.
	if _, err := tx.Log(ctx, by.Actor, store.Change{Kind: "use-ranker", After: map[string]any{"subject": v.Subject(), "version": version}}); err != nil {
		return err
	}
	if err := tx.RetireRankerVersion(ctx, v.Subject()); err != nil {
		return err
	}
	if err := tx.AdoptRankerVersion(ctx, version); err != nil {
		return err
	}
	var jobs []river.JobArgs
	for _, d := range learners {
		if d.Dictionary.Subject() == v.Subject() && d.RankerID == nil {
			jobs = append(jobs, RerankJob{d.ID})
		}
	}
	return tx.Enqueue(ctx, jobs...)
}

// RankerVersion is a ranker that a subject could use. The shipped one has ID 0, and no trial.
type RankerVersion struct {
	store.RankerVersion
	Trial learn.Trial
}

// Usable reports whether a version may go live.
func (v RankerVersion) Usable() bool {
	return v.ID == 0 || v.Trial.HeldOut >= leastHeldOut && v.Trial.Passed()
}

// RankerVersions lists a subject's rankers, newest first.
func (s *Service) RankerVersions(ctx context.Context, v catalog.Version) ([]RankerVersion, error) {
	shipped, _, err := s.Catalog.Rankers(ctx, v)
	if err != nil {
		return nil, err
	}
	rows, err := s.DB.RankerVersions(ctx, v.Subject(), shipped)
	if err != nil {
		return nil, err
	}
	versions := make([]RankerVersion, len(rows), len(rows)+1)
	for i, row := range rows {
		versions[i].RankerVersion = row
		if err := json.Unmarshal(row.Trial, &versions[i].Trial); err != nil {
			return nil, err
		}
	}
	live := !slices.ContainsFunc(rows, func(row store.RankerVersion) bool { return row.Live })
	return append(versions, RankerVersion{RankerVersion: store.RankerVersion{RankerID: shipped, Live: live}}), nil
}

func (s *Service) usableVersion(ctx context.Context, v catalog.Version, is func(RankerVersion) bool) error {
	versions, err := s.RankerVersions(ctx, v)
	if err == nil && !slices.ContainsFunc(versions, func(r RankerVersion) bool { return is(r) && r.Usable() }) {
		return fault.Invalid("Choose a ranker that passed its trial.")
	}
	return err
}

// UseRanker rolls a subject back, or forward, to a version.
func (s *Service) UseRanker(ctx context.Context, by account.User, v catalog.Version, version int64) error {
	if err := by.Require(account.Lead); err != nil {
		return err
	}
	if err := s.usableVersion(ctx, v, func(r RankerVersion) bool { return r.ID == version }); err != nil {
		return err
	}
	learners, err := s.learners(ctx)
	if err != nil {
		return err
	}
	return s.DB.InTx(ctx, func(tx *store.Tx) error { return adopt(ctx, tx, by, v, version, learners) })
}

// Rerank does a RerankJob.
func (s *Service) Rerank(ctx context.Context, job RerankJob) error {
	d, err := s.Studies.Dataset(ctx, machine, job.Dataset)
	if err != nil {
		return err
	}
	snapshot, err := s.Catalog.SnapshotFor(ctx, d.Dictionary, d.Dataset)
	if err != nil {
		return err
	}
	engine, err := s.Catalog.Engine(ctx, snapshot)
	if err != nil {
		return err
	}
	ids, err := s.DB.TermsOfOtherRankers(ctx, d.ID, snapshot.RankerID)
	if err != nil {
		return err
	}
	err = s.reviseEach(ctx, d, ids, false, func(ctx context.Context, _ study.Dataset, rows []store.Term, _ []align.Prediction) (study.Revisions, error) {
		terms := make([]terminology.Term, len(rows))
		for i, row := range rows {
			terms[i] = study.TermOf(row)
		}
		predictions, err := study.PredictInBackground(ctx, engine, terms)
		revisions := study.Revisions{}
		for i, p := range predictions {
			revisions.Replace(snapshot.ID, rows[i], engine.Revise(terms[i], p, rows[i].Rejected))
		}
		return revisions, err
	})
	if err != nil {
		return err
	}
	return s.DB.RewindRelearned(ctx, d.ID, snapshot.LearnedTo)
}

// Rules is how a dataset is reviewed, and what it learns.
type Rules struct {
	Approval bool  `json:"approval"` // a second person approves each decision
	Teaches  bool  `json:"teaches"`
	Ranker   int64 `json:"ranker"` // a ranker to freeze, or 0 to follow the live one
}

// RulesOf returns a dataset's rules.
func RulesOf(d study.Dataset) Rules {
	r := Rules{Approval: d.Approval, Teaches: d.Teaches}
	if d.RankerID != nil {
		r.Ranker = *d.RankerID
	}
	return r
}

// SetRules changes a dataset's rules. Decisions that were already made stay as they are.
func (s *Service) SetRules(ctx context.Context, by account.User, d study.Dataset, r Rules) error {
	refrozen := r.Ranker != RulesOf(d).Ranker
	if refrozen && r.Ranker != 0 {
		if err := s.usableVersion(ctx, d.Dictionary, func(v RankerVersion) bool { return v.RankerID == r.Ranker }); err != nil {
			return err
		}
	}
	return s.Studies.Edit(ctx, by, account.Lead, d.ID, func(tx *store.Tx, d study.Dataset) error {
		change := d.Change("set-review-rules")
		change.Before, change.After = RulesOf(d), r
		if _, err := tx.Log(ctx, by.Actor, change); err != nil {
			return err
		}
		err := tx.SetReviewRules(ctx, store.SetReviewRulesParams{ID: d.ID, Approval: r.Approval, Teaches: r.Teaches, RankerID: store.Optional(r.Ranker)})
		if err != nil || !refrozen || d.Notes() {
			return err
		}
		return tx.Enqueue(ctx, RerankJob{d.ID})
	})
}
