package review

import (
	"context"
	"encoding/json"
	"log/slog"
	"math"
	"slices"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
	"rubric/internal/study"
)

// reviseStep is how many terms are revised in one transaction, during which coders of the study wait.
const reviseStep = 100

// machine is the user for what Rubric does by itself.
var machine = account.User{Actor: store.Actor{Name: store.Machine}, Role: account.Admin}

// LearningQueue is the River queue of the learning that nobody waits for.
const LearningQueue = "learning"

// alone keeps a job out of the queue while an equal one waits or runs.
var alone = river.InsertOpts{Queue: LearningQueue, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled, rivertype.JobStateRetryable,
}}}

// RelearnJob revises a dataset's terms after new lessons.
type RelearnJob struct {
	Dataset int64 `json:"dataset"`
}

// Kind names the job in the queue.
func (RelearnJob) Kind() string { return "relearn" }

// InsertOpts lets one job stand for any number of lessons.
func (RelearnJob) InsertOpts() river.InsertOpts { return alone }

// learners lists the datasets that learning may change.
func (s *Service) learners(ctx context.Context) ([]study.Dataset, error) {
	datasets, err := s.Studies.Datasets(ctx, machine, 0)
	return slices.DeleteFunc(datasets, func(d study.Dataset) bool { return d.Study.LockedAt != nil || d.Notes() }), err
}

// behind lists the datasets that have lessons to catch up with. One that is being coded waits for its run to end.
func (s *Service) behind(ctx context.Context) (due []study.Dataset, err error) {
	datasets, err := s.learners(ctx)
	if err != nil {
		return nil, err
	}
	running, err := s.DB.RunningDatasets(ctx)
	if err != nil {
		return nil, err
	}
	last := map[string]int64{}
	for _, d := range datasets {
		subject := d.Dictionary.Subject()
		if _, known := last[subject]; !known {
			if last[subject], err = s.DB.LastLesson(ctx, subject); err != nil {
				return nil, err
			}
		}
		if d.Relearned < last[subject] && !slices.Contains(running, d.ID) {
			due = append(due, d)
		}
	}
	return due, nil
}

// Tend queues the learning that is due. Workers call it every few seconds, so
// a burst of decisions costs one pass and a decision costs no job.
func (s *Service) Tend(ctx context.Context) error {
	due, err := s.behind(ctx)
	if err != nil || len(due) == 0 {
		return err
	}
	var jobs []river.JobArgs
	asked := map[string]bool{}
	for _, d := range due {
		jobs = append(jobs, RelearnJob{d.ID})
		if subject := d.Dictionary.Subject(); !asked[subject] {
			asked[subject] = true
			if fresh, err := s.DB.DecisionsSinceRefit(ctx, subject); err != nil {
				return err
			} else if fresh >= RefitEvery {
				jobs = append(jobs, RefitJob{d.DictionaryID})
			}
		}
	}
	return s.DB.InTx(ctx, func(tx *store.Tx) error { return tx.Enqueue(ctx, jobs...) })
}

// CatchUp does now what Tend would leave to the workers, except refitting.
func (s *Service) CatchUp(ctx context.Context) error {
	due, err := s.behind(ctx)
	for _, d := range due {
		if err := s.Relearn(ctx, RelearnJob{d.ID}); err != nil {
			return err
		}
	}
	return err
}

// Relearn does a RelearnJob.
func (s *Service) Relearn(ctx context.Context, job RelearnJob) error {
	d, err := s.Studies.Dataset(ctx, machine, job.Dataset)
	if err != nil {
		return err
	}
	rows, err := s.DB.LessonsSince(ctx, d.Dictionary.Subject(), d.Relearned)
	if err != nil || len(rows) == 0 {
		return err
	}
	lessons, err := catalog.Lessons(rows)
	if err != nil {
		return err
	}
	// Taught or withdrawn, a lesson touches the same terms.
	changes, position := learn.NewArchive(), d.Relearned
	for _, l := range lessons {
		position, l.Withdrawn, l.Study = max(position, l.Taught, l.Withdrawn), 0, 0
		changes.Add(l)
	}
	touched, err := s.touched(ctx, d, changes.At(math.MaxInt64, 0))
	if err != nil {
		return err
	}
	if err := s.reviseEach(ctx, d, touched, false, s.Studies.Revise); err != nil {
		return err
	}
	return s.DB.MarkRelearned(ctx, position, d.ID, d.Relearned)
}

// touched finds the undecided terms that some lessons bear on, without reading their predictions.
func (s *Service) touched(ctx context.Context, d study.Dataset, lessons *learn.Memory) (ids []int64, err error) {
	engine, err := s.Catalog.LexicalEngine(ctx, d.Dictionary)
	if err != nil {
		return nil, err
	}
	terms, err := s.DB.UndecidedNames(ctx, d.ID)
	near := map[string]bool{}
	for _, t := range terms {
		if _, known := near[t.Name]; !known {
			near[t.Name] = len(lessons.Near(t.Name, engine.Lexical.Rarity)) > 0
		}
		if near[t.Name] || len(lessons.Rulings(t.Verbatim, t.Name)) > 0 {
			ids = append(ids, t.ID)
		}
	}
	return ids, err
}

// rerank brings terms' candidates into line with their rejections. The decision
// is already saved, and opening a term does the same, so a failure is only logged.
func (s *Service) rerank(ctx context.Context, d study.Dataset, ids []int64) {
	if d.Notes() {
		return
	}
	if err := s.reviseEach(ctx, d, ids, true, s.Studies.Revise); err != nil && ctx.Err() == nil && fault.From(err) == nil {
		slog.Warn("re-ranking failed", "dataset", d.ID, "error", err)
	}
}

type reviser func(context.Context, study.Dataset, []store.Term, []align.Prediction) (study.Revisions, error)

// reviseEach revises terms a few at a time. A waiting term that a coder has open
// is left out unless evenOpen is set, since their answer would be refused as stale.
func (s *Service) reviseEach(ctx context.Context, d study.Dataset, ids []int64, evenOpen bool, revise reviser) error {
	for chunk := range slices.Chunk(ids, reviseStep) {
		rows, err := s.DB.RevisableTerms(ctx, chunk, evenOpen)
		if err != nil {
			return err
		}
		terms, predictions := make([]store.Term, len(rows)), make([]align.Prediction, len(rows))
		for i, row := range rows {
			terms[i] = row.Term
			if err := json.Unmarshal(row.Body, &predictions[i]); err != nil {
				return err
			}
		}
		revisions, err := revise(ctx, d, terms, predictions)
		if err != nil {
			return err
		}
		if err := s.keep(ctx, d, revisions); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) keep(ctx context.Context, d study.Dataset, revisions study.Revisions) error {
	if len(revisions) == 0 {
		return nil
	}
	return s.Studies.Edit(ctx, machine, account.Coder, d.ID, func(tx *store.Tx, now study.Dataset) error {
		if now.DictionaryID != d.DictionaryID || now.Level != d.Level {
			return nil
		}
		return revisions.Keep(ctx, tx)
	})
}

// teach turns an act's decisions into lessons, and into synonyms where the coder asked.
func (a *act) teach(ctx context.Context, tx *store.Tx) error {
	var lessons []learn.Lesson
	for _, st := range a.steps {
		if st.lesson == nil {
			continue
		}
		if st.Synonym != "" {
			p := proposal{
				by: a.by, version: a.dataset.Dictionary, study: a.dataset.StudyID, shared: st.Synonym == ForAll, act: a.id,
				approve: a.by.Is(account.Lead) && !a.dataset.Approval, entries: []*entry{{Lesson: *st.lesson}},
			}
			if err := p.add(ctx, tx); err != nil {
				return err
			}
		}
		if l := *st.lesson; st.recoded() && a.dataset.Teaches {
			l.Study, l.Decision, l.Tentative = a.dataset.StudyID, st.Term, a.dataset.Approval && a.outcome != Approve
			lessons = append(lessons, l)
		}
	}
	return catalog.Teach(ctx, tx, a.dataset.Dictionary, lessons)
}

// recoded reports whether a step ends the term's last lesson. It mirrors the trigger that does so.
func (st *step) recoded() bool {
	return st.before.State != st.after.State || !slices.Equal(st.before.Codes, st.after.Codes)
}

// readLessons works out what the act would teach, before the study is held.
func (s *Service) readLessons(ctx context.Context, a *act) error {
	if a.outcome != Accept && a.outcome != Uncodable && a.outcome != Approve || a.dataset.Notes() {
		return nil
	}
	engine, err := s.Catalog.LexicalEngine(ctx, a.dataset.Dictionary)
	if err != nil {
		return err
	}
	terms, err := termsByID(ctx, s.DB.Queries, a.terms())
	for _, st := range a.steps {
		t, codes := terms[st.Term], st.Codes
		if a.outcome == Approve {
			codes = t.Codes
		}
		// A delivered code may be one that cannot be chosen.
		if spelt, err := Codable("", engine.Dictionary, codes); err == nil && t.DatasetID == a.dataset.ID {
			st.lesson = new(engine.Lesson(study.TermOf(t), spelt))
		}
	}
	return err
}
