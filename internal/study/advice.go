package study

import (
	"context"
	"slices"

	"github.com/riverqueue/river"

	"rubric/internal/align"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/llm/ledger"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// AdviceQueue is the River queue of terms that wait for the language model.
// Only processes that are set up for one take its jobs.
const AdviceQueue = "language_model"

// AdviceJob codes one term with the language model. A job to a term keeps every
// call slot busy, where a batch would wait for its slowest.
type AdviceJob struct {
	Round
	Term     int64 `json:"term"`
	Snapshot int64 `json:"snapshot"`
	// Position is its batch's first place in the run, plus its own among that batch's referred terms.
	Position int32 `json:"position"`
}

// Kind names the job in the queue.
func (AdviceJob) Kind() string { return "advise_term" }

// InsertOpts gives way to other runs' early terms, as batches do: after 16, 64 and 256 of its own.
func (j AdviceJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: AdviceQueue, Priority: BatchJob{Batch: j.Position / 4}.InsertOpts().Priority}
}

// errRecalibrate stops a dataset whose guarantee rests on a model that the study no longer uses.
func errRecalibrate(snapshot store.Snapshot) error {
	return fault.Forbidden("This dataset's coding is tied to the method %s, which the study no longer uses. "+
		"Choose that method again, or set a new threshold and code again.", snapshot.LanguageModel)
}

// refer queues the terms of a batch that the study's method sends to the model,
// and returns the others. A referred term keeps its state until its answer comes.
func refer(ctx context.Context, tx *store.Tx, d Dataset, job BatchJob, snapshot store.Snapshot, terms []int64, predictions []align.Prediction) ([]int64, []align.Prediction, error) {
	m, err := methodOf(ctx, tx.Queries, d.StudyID)
	if err != nil {
		return nil, nil, err
	}
	method, threshold := m.Method, d.Threshold
	switch {
	case snapshot.LanguageModel == "" && method == align.Local:
		return terms, predictions, nil
	case snapshot.LanguageModel == "":
		// A calibration has pinned local coding, which alone may auto-accept. The
		// model still advises on what that defers, under a snapshot of its own.
		method = align.Cascade
		if snapshot.ID, err = tx.SnapshotWithModel(ctx, m.languageModel(), snapshot.ID); err != nil {
			return nil, nil, err
		}
	case snapshot.LanguageModel != m.languageModel():
		return nil, nil, errRecalibrate(snapshot)
	case d.SnapshotID != nil:
		threshold = d.Dictionary.System.Threshold // as in PredictUnder, which the calibration measured
	}

	var kept, sent []int64
	var keptPredictions []align.Prediction
	var jobs []river.JobArgs
	for i, p := range predictions {
		if align.Sends(method, p, threshold) {
			sent, jobs = append(sent, terms[i]), append(jobs, AdviceJob{job.Round, terms[i], snapshot.ID, job.Batch*batchSize + int32(len(jobs))})
		} else {
			kept, keptPredictions = append(kept, terms[i]), append(keptPredictions, p)
		}
	}
	if err := tx.AddModelAsks(ctx, job.Run, sent); err != nil {
		return nil, nil, err
	}
	return kept, keptPredictions, tx.Enqueue(ctx, jobs...)
}

// AdviseTerm does an AdviceJob. Doing it twice stores it, and pays for it, once.
func (s *Service) AdviseTerm(ctx context.Context, job AdviceJob) error {
	run, going, err := current(ctx, s.DB.Queries, job.Round)
	if !going {
		return err
	}
	terms, predictions, err := s.advise(ctx, run, job)
	if f := fault.From(err); f != nil && f.Kind != fault.KindForbidden { // resuming could not cure that
		return s.pause(ctx, job.Round, f.Message)
	} else if err != nil {
		return err
	}
	return s.inRound(ctx, job.Round, func(tx *store.Tx, _ Dataset, run store.Run) error {
		if open, err := tx.DropModelAsk(ctx, run.ID, job.Term); err != nil || open == 0 {
			return err
		}
		if err := KeepPredictions(ctx, tx, job.Snapshot, terms, predictions); err != nil {
			return err
		}
		return tx.CloseBatch(ctx, 1, job.Position/batchSize, run.ID) // closed already, so this counts the term, and ends a finished run
	})
}

// advise returns the job's term with its prediction, or nothing if a person has decided it meanwhile.
func (s *Service) advise(ctx context.Context, run store.Run, job AdviceJob) ([]int64, []align.Prediction, error) {
	term, err := s.DB.Term(ctx, job.Term)
	if err != nil || !slices.Contains([]string{Pending, Failed, Auto, Deferred}, term.State) {
		return nil, nil, err
	}
	d, err := oneDataset(ctx, s.DB.Queries, anyone, run.DatasetID)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := s.DB.Snapshot(ctx, job.Snapshot)
	if err != nil {
		return nil, nil, err
	}
	engine, err := s.Catalog.Engine(ctx, snapshot)
	if err != nil {
		return nil, nil, err
	}
	_, adviser, err := s.agreedAdviser(ctx, d, snapshot, run.ID)
	if err != nil {
		return nil, nil, err
	}
	prediction, err := engine.Advise(ctx, adviser, TermOf(term))
	return []int64{term.ID}, []align.Prediction{prediction}, err
}

// pause stops a run for a reason that is no term's fault. Resuming it loses nothing.
func (s *Service) pause(ctx context.Context, round Round, message string) error {
	return s.inRound(ctx, round, func(tx *store.Tx, d Dataset, run store.Run) error {
		if _, err := tx.EndRun(ctx, run.ID, RunPaused, message); err != nil {
			return err
		}
		return logRun(ctx, tx, store.Actor{Name: store.Machine}, d, "pause-run", run.ID)
	})
}

// agreedAdviser is the only way by which a study's text reaches a model. It
// checks that the study, the snapshot and this process all name the same one.
func (s *Service) agreedAdviser(ctx context.Context, d Dataset, snapshot store.Snapshot, run int64) (Method, align.Adviser, error) {
	m, err := s.Method(ctx, d.Study)
	if err == nil && m.languageModel() != snapshot.LanguageModel {
		err = errRecalibrate(snapshot)
	}
	if err == nil {
		err = s.CheckMethod(m)
	}
	if err != nil {
		return m, align.Adviser{}, err
	}
	account, err := s.Models.Open(ctx, ledger.Payer{Study: d.StudyID, Run: run})
	if err != nil {
		return m, align.Adviser{}, err
	}
	adviser, err := s.Adviser(ctx, account, d.Dictionary)
	return m, adviser, err
}

// Adviser returns the language model's part in coding to a dictionary version.
// If the server is used for embeddings, the first call embeds the dictionary there.
func (s *Service) Adviser(ctx context.Context, account *ledger.Account, v catalog.Version) (adviser align.Adviser, err error) {
	adviser = align.Adviser{Chat: account, Model: account.Model, Temperature: account.Temperature}
	if embedder := account.Embedder(); embedder != nil {
		adviser.Dense, err = s.Catalog.DenseWith(ctx, v, embedder)
	}
	return adviser, err
}

// PredictUnder codes terms as a snapshot would for a dataset, and stores
// nothing. A language model's calls are charged to the dataset's study.
func (s *Service) PredictUnder(ctx context.Context, d Dataset, snapshot store.Snapshot, terms []terminology.Term) ([]align.Prediction, error) {
	engine, err := s.Catalog.Engine(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	if snapshot.LanguageModel == "" {
		return engine.Predict(ctx, terms)
	}
	m, adviser, err := s.agreedAdviser(ctx, d, snapshot, 0)
	if err != nil {
		return nil, err
	}
	return engine.PredictWith(ctx, adviser, m.Method, d.Dictionary.System.Threshold, s.Models.InFlight, terms)
}
