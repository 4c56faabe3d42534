package notes

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"rubric/internal/cores"
	"rubric/internal/notes/boost"
)

// Model is what coded notes taught. It holds hashes of words and no text.
// English is learned apart from other languages, so that lessons in Spanish
// leave English notes to the index.
type Model struct{ English, Other *skill }

type skill struct {
	Known *knowledge
	// Sifter scores a candidate alone, Judge beside its rivals, and Ranker a code for the whole note.
	// Finder scores a lead term.
	Sifter, Judge, Ranker, Finder boost.Forest
	Feedback                      feedbackWeights
}

var blank = &skill{Known: &knowledge{}, Feedback: priorFeedback}

func (m *Model) skill(english bool) *skill {
	switch {
	case m != nil && english && m.English != nil:
		return m.English
	case m != nil && !english && m.Other != nil:
		return m.Other
	}
	return blank
}

const (
	folds = 5
	// mostScored bounds the lessons that the scorers are fitted on. They have few features, and gain nothing from more.
	mostScored                                        = 1500
	sifterTrees, judgeTrees, rankerTrees, finderTrees = 70, 90, 70, 70
)

// Learn fits a model. The same lessons in the same order give the same model.
func (l *Library) Learn(ctx context.Context, from []Lesson) (*Model, error) {
	lessons := make([]*lesson, len(from))
	err := inParallel(ctx, len(from), func(i int) (err error) {
		lessons[i], err = l.prepare(ctx, from[i])
		return err
	})
	m := &Model{}
	for english, into := range map[bool]**skill{true: &m.English, false: &m.Other} {
		if err == nil {
			*into, err = l.acquire(ctx, slices.DeleteFunc(slices.Clone(lessons), func(l *lesson) bool { return l.english != english }))
		}
	}
	return m, err
}

func inParallel(ctx context.Context, n int, do func(int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores.Count)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(i)
		})
	}
	return group.Wait()
}

// rehearsal is a lesson as it was read by knowledge that had not seen it.
type rehearsal struct {
	*search
	lesson *lesson
	ranked []*option
}

func (l *Library) acquire(ctx context.Context, lessons []*lesson) (*skill, error) {
	if len(lessons) == 0 {
		return nil, nil
	}
	known, rehearsals, err := l.rehearse(ctx, lessons)
	if err != nil {
		return nil, err
	}
	// A few lessons would teach the scorers only that nothing has been seen before.
	if len(lessons) < enoughLessons {
		return &skill{Known: known, Feedback: priorFeedback}, nil
	}
	return fitScorers(known, rehearsals), ctx.Err()
}

// rehearse absorbs all the lessons, and reads each fold with what the other folds teach.
func (l *Library) rehearse(ctx context.Context, lessons []*lesson) (known *knowledge, rehearsals []rehearsal, err error) {
	settleLeads(lessons)
	if len(lessons) < enoughLessons {
		return l.absorb(lessons), nil, nil
	}
	first := max(len(lessons)-mostScored, 0)
	rehearsals = make([]rehearsal, len(lessons)-first)
	err = inParallel(ctx, folds+1, func(fold int) error {
		var taught []*lesson
		for i, lesson := range lessons {
			if i%folds != fold {
				taught = append(taught, lesson)
			}
		}
		k := l.absorb(taught)
		if fold == folds {
			known = k
		}
		for i := first; i < len(lessons); i++ {
			if i%folds == fold {
				r := rehearsal{search: l.newSearch(lessons[i].document, k, lessons[i].english), lesson: lessons[i]}
				if err := r.gather(ctx, r.lesson.tagFeatures); err != nil {
					return err
				}
				rehearsals[i-first] = r
			}
		}
		return nil
	})
	return known, rehearsals, err
}

// thinned keeps one in so many of the rows that are plainly wrong, at that many times the weight.
func thinned(rows []boost.Row, row boost.Row, plain bool, serial, oneIn int) []boost.Row {
	if row.Weight = 1; plain && !row.Yes {
		if serial%oneIn != 0 {
			return rows
		}
		row.Weight = float64(oneIn)
	}
	return append(rows, row)
}

func fitScorers(known *knowledge, rehearsals []rehearsal) *skill {
	s := &skill{Known: known}
	fit := func(features, trees int) boost.Forest {
		var rows []boost.Row
		for _, r := range rehearsals {
			for i, c := range r.candidates {
				row := boost.Row{Features: c.features[:features], Start: c.logit, Yes: r.lesson.codesAt(c.Code, c.tokens)}
				rows = thinned(rows, row, c.logit < -4, i, 4)
			}
		}
		return boost.Fit(rows, trees)
	}
	s.Sifter = fit(ownChance, sifterTrees)
	for _, r := range rehearsals {
		r.sift(s.Sifter)
	}
	s.Judge = fit(featureCount, judgeTrees)
	var rows, leads []boost.Row
	for n := range rehearsals {
		r := &rehearsals[n]
		r.judge(s.Judge)
		for _, o := range r.leadOptions() {
			leads = append(leads, boost.Row{Features: o.features, Start: o.start(), Weight: 1, Yes: int(r.lesson.tags[o.token]) == leadTag(o.kind)})
		}
		r.ranked = r.options(true)
		for i, o := range r.ranked {
			row := boost.Row{Features: o.features[:], Start: o.start(), Yes: r.lesson.has(o.Code)}
			rows = thinned(rows, row, len(o.candidates) == 0, n+i, 25)
		}
	}
	s.Ranker, s.Finder = boost.Fit(rows, rankerTrees), boost.Fit(leads, finderTrees)
	s.Feedback = fitFeedback(rehearsals, s.Ranker)
	return s
}

// Encode writes a model for Decode.
func (m *Model) Encode() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(m)
	return data.Bytes(), err
}

// Format changes whenever a stored model would be misread, so that it is learned again from its lessons.
const Format = 1

// Decode reads a model that Encode wrote.
func Decode(data []byte) (*Model, error) {
	m := &Model{}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(m); err != nil {
		return nil, fmt.Errorf("decode the model of notes: %w", err)
	}
	for _, s := range []*skill{m.English, m.Other} {
		if s != nil {
			s.Known.index()
		}
	}
	return m, nil
}

// Codes lists the distinct codes that the lessons had.
func (m *Model) Codes() []Code {
	var codes []Code
	for _, c := range m.skill(false).Known.Codes {
		codes = append(codes, c.Code)
	}
	for _, c := range m.skill(true).Known.Codes {
		if m.skill(false).Known.count(c.Code) == 0 {
			codes = append(codes, c.Code)
		}
	}
	return codes
}
