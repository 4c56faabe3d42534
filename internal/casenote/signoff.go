package casenote

import (
	"fmt"
	"math/bits"
	"strings"

	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/store"
	"rubric/internal/study"
)

// signOff settles what has no person's answer, and makes the note a lesson for its study.
func (s *step) signOff() error {
	flags := s.Flags()
	if len(flags) > 0 && !s.Despite {
		return fault.Invalid("The note was not signed off. %s", strings.Join(flags, " "))
	}
	lesson := notes.Lesson{Note: notes.Note{Text: s.Text}, Labels: []notes.Label{}}
	var codes []string
	for i := range s.Lines {
		l := &s.Lines[i]
		var err error
		switch l.State {
		case study.Deferred:
			err = s.decide(Reject, l, study.Uncodable)
		case study.Auto:
			err = s.decide(Accept, l, study.Coded)
		}
		if err != nil {
			return err
		}
		if l.Accepted() {
			codes = append(codes, l.Value)
			lesson.Labels = append(lesson.Labels, s.labels(l)...)
		}
	}
	add := store.KeepNoteLessonsParams{StudyID: s.Collection.StudyID}
	addLesson(&add, s.lessonKey(), lesson)
	if err := s.tx.KeepNoteLessons(s.ctx, add); err != nil {
		return err
	}
	if err := s.log(SignOff, nil, nil, map[string]any{"codes": codes, "flags": flags, "seconds": s.Seconds + s.seconds}); err != nil {
		return err
	}
	return s.relearn()
}

// labels also gives the other places that spoke for an accepted code, which a tagger would otherwise learn to pass over.
func (s *step) labels(l *Line) []notes.Label {
	labels := []notes.Label{{Code: l.Code, Spans: l.Place.Spans, Lead: l.Place.Lead}}
	for _, p := range s.Reading.Proposals {
		for _, m := range p.Mentions {
			if p.Code == l.Code && p.LikelyAt(m.Probability) && !l.Place.Spans.Overlaps(m.Lead) {
				labels = append(labels, notes.Label{Code: l.Code, Spans: m.Spans, Lead: m.Lead})
			}
		}
	}
	return labels
}

func (s *step) lessonKey() []byte { return checksum(fmt.Sprint(s.ID)) }

// relearn reads the notes that nobody has begun again, each time that the
// study's lessons double, and then at a steady pace. With a language model
// that would cost money, so it waits for a lead.
func (s *step) relearn() error {
	const steady = 128
	now, err := s.tx.NoteLessonsDigest(s.ctx, s.Collection.StudyID)
	if err != nil || bits.OnesCount64(uint64(now.Own)) != 1 && now.Own%steady != 0 {
		return err
	}
	run, err := s.tx.LatestRun(s.ctx, s.DatasetID)
	if err != nil || run.State != study.RunDone {
		return err
	}
	method, err := s.tx.StudyMethod(s.ctx, s.Collection.StudyID)
	if store.Missing(err) || err == nil && method.Method == align.Local {
		return study.StartRunIn(s.ctx, s.tx, machine, s.Collection.Dataset)
	}
	return err
}
