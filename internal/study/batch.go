package study

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/riverqueue/river"

	"rubric/internal/align"
	"rubric/internal/cores"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// CodingQueue is the River queue of batches, apart from the long jobs that could hold them up.
const CodingQueue = "coding"

const (
	// batchSize is how many terms are stored at once, while the study's coders wait.
	batchSize = 250
	// mostBatches is how many a job predicts together. Only texts of one length
	// are embedded together, so it takes this many to fill the model's batches.
	mostBatches = 4
)

// BatchJob codes some of a run's terms: its batch, and any that follow.
type BatchJob struct {
	Round
	Batch int32   `json:"batch"`
	Terms []int64 `json:"terms"`
}

// batchJobs divides a run. Its first and last jobs are short, so that progress shows at once and every core has work to the end.
func batchJobs(round Round, terms []int64) (jobs []BatchJob) {
	const ramp = 4
	for done := 0; done < len(terms); {
		batch, left := done/batchSize, (len(terms)-done)/batchSize
		end := min(done+batchSize*max(min(1+batch/ramp, left/ramp, mostBatches), 1), len(terms))
		jobs, done = append(jobs, BatchJob{round, int32(batch), terms[done:end]}), end
	}
	return jobs
}

func (j BatchJob) batches() (numbers []int32) {
	for range slices.Chunk(j.Terms, batchSize) {
		numbers = append(numbers, j.Batch+int32(len(numbers)))
	}
	return numbers
}

// Kind names the job in the queue.
func (BatchJob) Kind() string { return "code_batch" }

// InsertOpts puts every run's early batches ahead of any run's late ones, so
// that a large run does not starve a small one. River's priorities are 1 to 4.
func (j BatchJob) InsertOpts() river.InsertOpts {
	priority, _ := slices.BinarySearch([]int32{3, 15, 63}, j.Batch)
	return river.InsertOpts{Queue: CodingQueue, Priority: priority + 1}
}

// CodeBatch does a BatchJob. Doing it twice stores it once.
func (s *Service) CodeBatch(ctx context.Context, job BatchJob) error {
	run, going, err := current(ctx, s.DB.Queries, job.Round)
	batches := job.batches()
	if !going || !slices.ContainsFunc(batches, func(b int32) bool { return slices.Contains(run.Batches, b) }) {
		return err
	}
	snapshot, err := s.DB.Snapshot(ctx, *run.SnapshotID)
	if err != nil {
		return err
	}
	engine, err := s.Catalog.Engine(ctx, snapshot)
	if err != nil {
		return err
	}
	rows, err := s.DB.TermsByID(ctx, job.Terms)
	if err != nil {
		return err
	}
	terms := make([]terminology.Term, len(rows))
	for i, row := range rows {
		terms[i] = TermOf(row)
	}
	predictions, err := PredictInBackground(ctx, engine, terms)
	if err != nil {
		return err
	}
	for i, batch := range batches {
		from, to := min(i*batchSize, len(rows)), min((i+1)*batchSize, len(rows))
		if err := s.keepBatch(ctx, BatchJob{Round: job.Round, Batch: batch}, run, snapshot, rows[from:to], predictions[from:to]); err != nil {
			return err
		}
	}
	return nil
}

// PredictInBackground predicts terms that no coder is waiting for.
func PredictInBackground(ctx context.Context, engine *align.Engine, terms []terminology.Term) (predictions []align.Prediction, err error) {
	err = cores.Yielding(func() (err error) {
		predictions, err = engine.Predict(ctx, terms)
		return err
	})
	return predictions, err
}

func (s *Service) keepBatch(ctx context.Context, job BatchJob, run store.Run, snapshot store.Snapshot, rows []store.Term, predictions []align.Prediction) error {
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	overrule, err := s.overrule(ctx, run, rows, predictions)
	if err != nil {
		return err
	}
	return s.inRound(ctx, job.Round, func(tx *store.Tx, d Dataset, run store.Run) error {
		if !slices.Contains(run.Batches, job.Batch) {
			return nil
		}
		ids, predictions, err := refer(ctx, tx, d, job, snapshot, ids, predictions)
		if err != nil {
			return err
		}
		if err := KeepPredictions(ctx, tx, snapshot.ID, ids, predictions); err != nil {
			return err
		}
		if err := overrule(tx); err != nil {
			return err
		}
		return tx.CloseBatch(ctx, int32(len(ids)), job.Batch, run.ID)
	})
}

// KeepPredictions stores terms' predictions, and accepts or defers each term
// that no person has decided. The caller holds the study.
func KeepPredictions(ctx context.Context, tx *store.Tx, snapshot int64, terms []int64, predictions []align.Prediction) error {
	add := store.AddPredictionsParams{SnapshotID: snapshot, TermIds: terms}
	for _, p := range predictions {
		body, err := json.Marshal(p)
		if err != nil {
			return err
		}
		add.Bodies, add.Suggestions = append(add.Bodies, string(body)), append(add.Suggestions, p.Suggestion())
		add.Confidences, add.Entropies = append(add.Confidences, p.Confidence), append(add.Entropies, p.Entropy)
		add.Names, add.Synonyms = append(add.Names, p.Name), append(add.Synonyms, p.Synonym)
		add.Lessons = append(add.Lessons, p.Lesson)
		add.Eligibles, add.Rivals = append(add.Eligibles, p.Eligible()), append(add.Rivals, p.Rival)
		add.Advised = append(add.Advised, p.Advice != nil)
	}
	if err := tx.AddPredictions(ctx, add); err != nil {
		return err
	}
	if err := tx.KeepSponsorCodes(ctx, Sponsor, terms); err != nil {
		return err
	}
	_, err := tx.ApplyPolicy(ctx, store.Machine, terms)
	return err
}
