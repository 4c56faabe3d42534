package casenote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/riverqueue/river"

	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/store"
	"rubric/internal/study"
)

const (
	// A batch holds about a second's work, and ends at whichever limit comes first.
	batchNotes, batchBytes = 25, 250_000
	// keptProposals is how far a stored ranking goes beyond the likely codes, which is further than any coder reads.
	keptProposals = 80
	// cascadeSure is the probability from which the cascade does not ask the language model about a lead term.
	cascadeSure = 0.8
)

// ReadJob reads some of a run's notes.
type ReadJob struct {
	study.Round
	Batch   int32   `json:"batch"`
	Notes   []int64 `json:"notes"`
	Advised bool    `json:"advised,omitempty"` // it needs a process that has the language model
}

// Kind names the job in the queue.
func (ReadJob) Kind() string { return "read_notes" }

// InsertOpts queues the job as a batch of terms would be.
func (j ReadJob) InsertOpts() river.InsertOpts {
	if j.Advised {
		return study.AdviceJob{Position: j.Batch * batchNotes}.InsertOpts()
	}
	return study.BatchJob{Batch: j.Batch}.InsertOpts()
}

// Plan does a PlanJob for any dataset: here for notes, and in package study for the rest.
func (s *Service) Plan(ctx context.Context, job study.PlanJob) error {
	run, d, going, err := s.Studies.Going(ctx, job.Round)
	if !going {
		return err
	} else if !d.Notes() {
		return s.Studies.Plan(ctx, job)
	}
	c, err := s.Collection(ctx, machine, d.ID)
	if err != nil {
		return err
	}
	if run.SnapshotID == nil {
		id, err := s.snapshot(ctx, c)
		if err != nil {
			return err
		}
		run.SnapshotID = &id
	}
	snapshot, err := s.DB.Snapshot(ctx, *run.SnapshotID)
	if err != nil {
		return err
	}
	return s.Studies.InRound(ctx, job.Round, func(tx *store.Tx, _ study.Dataset, run store.Run) error {
		sizes, err := tx.NoteSizes(ctx, snapshot.ID, d.ID)
		if err != nil || len(run.Batches) > 0 {
			return err
		}
		unread := slices.DeleteFunc(sizes, func(n store.NoteSizesRow) bool { return !n.Unread })
		advised, most := snapshot.LanguageModel != "", batchNotes
		if advised {
			most = 1
		}
		plan := store.PlanRunParams{ID: run.ID, SnapshotID: snapshot.ID, Terms: int32(len(unread)), Batches: []int32{}}
		var jobs []river.JobArgs
		for i, ids := range batches(unread, most) {
			plan.Batches, jobs = append(plan.Batches, int32(i)), append(jobs, ReadJob{job.Round, int32(i), ids, advised})
		}
		if err := tx.PlanRun(ctx, plan); err != nil {
			return err
		}
		return tx.Enqueue(ctx, jobs...)
	})
}

func batches(sizes []store.NoteSizesRow, most int) (all [][]int64) {
	var bytes int32
	for _, n := range sizes {
		if len(all) == 0 || len(all[len(all)-1]) == most || bytes >= batchBytes {
			all, bytes = append(all, nil), 0
		}
		all[len(all)-1], bytes = append(all[len(all)-1], n.ID), bytes+n.Bytes
	}
	return all
}

// Read does a ReadJob. Doing it twice stores it once.
func (s *Service) Read(ctx context.Context, job ReadJob) error {
	run, d, going, err := s.Studies.Going(ctx, job.Round)
	if !going || !slices.Contains(run.Batches, job.Batch) {
		return err
	}
	c, err := s.Collection(ctx, machine, d.ID)
	if err != nil {
		return err
	}
	coder, snapshot, err := s.pinned(ctx, c, *run.SnapshotID)
	if store.Missing(err) {
		return fault.Conflict("Rubric has learned more since this run began. Start it again.")
	} else if err != nil {
		return err
	}
	rows, err := s.DB.NotesByID(ctx, job.Notes)
	if err != nil {
		return err
	}
	readings := make([]notes.Reading, len(rows))
	for i, row := range rows {
		if readings[i], err = coder.Read(ctx, row.Note.Text, true); err == nil && job.Advised {
			readings[i], err = s.consult(ctx, coder, d, snapshot, run.ID, row.Note.Text, readings[i])
		}
		if f := fault.From(err); f != nil && f.Kind != fault.KindForbidden { // resuming could not cure that
			return s.Studies.Pause(ctx, job.Round, f.Message)
		} else if err != nil {
			return err
		}
		unlikely := 0
		readings[i].Proposals = slices.DeleteFunc(readings[i].Proposals, func(p notes.Proposal) bool {
			if p.LikelyAt(p.Probability) {
				return false
			}
			unlikely++
			return unlikely > keptProposals
		})
	}
	return s.Studies.InRound(ctx, job.Round, func(tx *store.Tx, _ study.Dataset, run store.Run) error {
		if !slices.Contains(run.Batches, job.Batch) {
			return nil
		}
		if err := keepReadings(ctx, tx, c, coder.Library, snapshot.ID, rows, readings); err != nil {
			return err
		}
		return tx.CloseBatch(ctx, int32(len(rows)), job.Batch, run.ID)
	})
}

func (s *Service) consult(ctx context.Context, coder notes.Coder, d study.Dataset, snapshot store.Snapshot, run int64, text string, reading notes.Reading) (notes.Reading, error) {
	method, chat, err := s.Studies.AgreedChat(ctx, d, snapshot, run)
	if err != nil {
		return reading, err
	}
	sure := 1.0
	if method.Method == align.Cascade {
		sure = cascadeSure
	}
	return coder.Consult(ctx, chat, text, reading, sure)
}

// keepReadings makes a term of each likely code, in place of those of an earlier reading.
func keepReadings(ctx context.Context, tx *store.Tx, c Collection, library *notes.Library, snapshot int64, rows []store.NotesByIDRow, readings []notes.Reading) error {
	var read []int64
	var add store.KeepMentionsParams
	var predictions []align.Prediction
	for i, row := range rows {
		kept, err := tx.KeepReading(ctx, store.JSON(readings[i]), snapshot, row.Note.ID)
		if err != nil {
			return err
		} else if kept == 0 {
			continue
		}
		read = append(read, row.Note.ID)
		text, likely := []rune(row.Note.Text), readings[i].Likely()
		var codes []notes.Code
		for _, p := range likely {
			codes = append(codes, p.Code)
		}
		for _, p := range likely {
			addMention(&add, c, row.Note.ID, text, library.Entry(p.Code), p.Mentions[0])
			predictions = append(predictions, prediction(p, library.Objections(p, codes)))
		}
	}
	if err := tx.RetireMentions(ctx, read); err != nil {
		return err
	}
	terms, err := keepMentions(ctx, tx, add)
	if err != nil {
		return err
	}
	return study.KeepPredictions(ctx, tx, snapshot, terms, predictions)
}

// prediction puts a proposal as a term's: the code against "none of these".
func prediction(p notes.Proposal, objections []string) align.Prediction {
	return align.Prediction{
		Candidates: []align.Candidate{{Code: p.Value, Probability: p.Probability, Sources: []align.Source{align.SourceRules}}},
		Confidence: p.Probability, None: 1 - p.Probability, Objections: objections,
		Entropy: entropy(p.Probability),
	}
}

func addMention(add *store.KeepMentionsParams, c Collection, note int64, text []rune, e *notes.Entry, place notes.Mention) {
	verbatim := e.Title
	if len(place.Spans) > 0 {
		verbatim = fmt.Sprintf("%.500s", strings.Join(strings.Fields(place.Spans.Text(text)), " "))
	}
	add.DatasetIds, add.NoteIds = append(add.DatasetIds, c.part(e.Kind).ID), append(add.NoteIds, note)
	add.Keys, add.Verbatims = append(add.Keys, checksum(fmt.Sprint(note, e.Code))), append(add.Verbatims, verbatim)
	add.Kinds, add.Codes, add.Places = append(add.Kinds, e.Kind), append(add.Codes, e.Value), append(add.Places, string(store.JSON(place)))
}

// keepMentions returns the mentions' terms, in order.
func keepMentions(ctx context.Context, tx *store.Tx, add store.KeepMentionsParams) ([]int64, error) {
	rows, err := tx.KeepMentions(ctx, add)
	byKey := make(map[string]int64, len(rows))
	for _, row := range rows {
		byKey[string(row.Key)] = row.ID
	}
	terms := make([]int64, len(add.Keys))
	for i, key := range add.Keys {
		terms[i] = byKey[string(key)]
	}
	return terms, err
}
