package catalog

import (
	"context"
	"encoding/json"
	"fmt"

	"rubric/internal/align"
	"rubric/internal/learn"
	"rubric/internal/store"
)

// Subject names the lessons, synonyms and rankers that a version shares with
// others of its kind. A sample's are apart, so that it never teaches a real study.
func (v Version) Subject() string {
	if v.Sample {
		return v.Kind + "@" + sampleVersion
	}
	return v.Kind
}

// archive returns a subject's lessons, up to a position at least.
func (c *Catalog) archive(ctx context.Context, v Version, position int64) (*learn.Archive, error) {
	a, err := c.archives.Get(ctx, v.Subject(), func(ctx context.Context) (*learn.Archive, error) {
		a := learn.NewArchive()
		return a, c.catchUp(ctx, v, a)
	})
	if err != nil || a.Position() >= position {
		return a, err
	}
	return a, c.catchUp(ctx, v, a)
}

func (c *Catalog) catchUp(ctx context.Context, v Version, a *learn.Archive) error {
	rows, err := c.db.LessonsSince(ctx, v.Subject(), a.Position())
	if err != nil {
		return err
	}
	lessons, err := Lessons(rows)
	a.Add(lessons...)
	return err
}

// Lessons reads stored lessons.
func Lessons(rows []store.Lesson) ([]learn.Lesson, error) {
	lessons := make([]learn.Lesson, len(rows))
	for i, row := range rows {
		l := &lessons[i]
		if err := json.Unmarshal(row.Body, l); err != nil {
			return nil, fmt.Errorf("read lesson %d: %w", row.ID, err)
		}
		l.ID, l.Study, l.Taught = row.ID, row.StudyID, row.Taught
		l.Decision, l.Synonym, l.Withdrawn = orZero(row.TermID), orZero(row.SynonymID), orZero(row.Withdrawn)
	}
	return lessons, nil
}

func orZero(id *int64) int64 {
	if id == nil {
		return 0
	}
	return *id
}

// Teach stores lessons. Their transaction should end soon after, since every
// other that teaches waits for it.
func Teach(ctx context.Context, tx *store.Tx, v Version, lessons []learn.Lesson) error {
	if len(lessons) == 0 {
		return nil
	}
	add := store.AddLessonsParams{Subject: v.Subject()}
	for _, l := range lessons {
		body, err := json.Marshal(l)
		if err != nil {
			return err
		}
		add.Studies, add.Terms = append(add.Studies, l.Study), append(add.Terms, l.Decision)
		add.Synonyms, add.Bodies = append(add.Synonyms, l.Synonym), append(add.Bodies, body)
	}
	return tx.AddLessons(ctx, add)
}

// LearnedEngine returns a version's lexical engine, with all that a study knows now.
func (c *Catalog) LearnedEngine(ctx context.Context, v Version, study int64) (*align.Engine, error) {
	engine, err := c.LexicalEngine(ctx, v)
	if err != nil {
		return nil, err
	}
	position, err := c.db.LastLesson(ctx, v.Subject())
	if err != nil {
		return nil, err
	}
	archive, err := c.archive(ctx, v, position)
	if err != nil {
		return nil, err
	}
	engine.Memory = archive.At(position, study)
	return engine, nil
}
