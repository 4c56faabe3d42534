package casenote

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/notes"
	"rubric/internal/store"
)

// site is the study id of the lessons that every study learns from.
const site = 0

// Learned says what came of some lessons.
type Learned struct {
	Known   int64 // lessons that the site has now
	Unknown int   // labels whose code the dictionaries lack
}

// Learn adds coded notes to the site's lessons, and learns a model from them
// all. A text that is there already takes its new labels.
func (s *Service) Learn(ctx context.Context, by account.User, versions []catalog.Version, lessons []notes.Lesson) (learned Learned, err error) {
	const step = 200
	if err := by.Require(account.Admin); err != nil {
		return learned, err
	}
	library, err := s.library(ctx, versions)
	if err != nil {
		return learned, err
	}
	seen := map[string]bool{}
	err = s.DB.InTx(ctx, func(tx *store.Tx) error {
		for some := range slices.Chunk(lessons, step) {
			add := store.KeepNoteLessonsParams{StudyID: site}
			for _, l := range some {
				learned.Unknown += len(slices.DeleteFunc(slices.Clone(l.Labels), func(l notes.Label) bool { return library.Entry(l.Code) != nil }))
				if !seen[l.Text] {
					seen[l.Text] = true
					addLesson(&add, checksum(l.Text), l)
				}
			}
			if err := tx.KeepNoteLessons(ctx, add); err != nil {
				return err
			}
		}
		now, err := tx.NoteLessonsDigest(ctx, site)
		if learned.Known = now.Lessons; err == nil {
			_, err = tx.Log(ctx, by.Actor, store.Change{Kind: "learn-notes", Detail: map[string]any{"given": len(lessons), "lessons": now.Lessons, "digest": now.Digest}})
		}
		return err
	})
	if err == nil {
		_, _, err = s.coder(ctx, versions, site)
	}
	return learned, err
}

func addLesson(add *store.KeepNoteLessonsParams, key []byte, l notes.Lesson) {
	add.Keys, add.Texts, add.Labels = append(add.Keys, key), append(add.Texts, l.Text), append(add.Labels, string(store.JSON(l.Labels)))
}

// SiteCoder returns the coder that a new study would begin with.
func (s *Service) SiteCoder(ctx context.Context, versions []catalog.Version) (notes.Coder, error) {
	coder, _, err := s.coder(ctx, versions, site)
	return coder, err
}

// coder returns a study's coder as its lessons stand, with the key of its
// model. It learns the model if no process has yet.
func (s *Service) coder(ctx context.Context, versions []catalog.Version, study int64) (coder notes.Coder, key string, err error) {
	if coder.Library, err = s.library(ctx, versions); err != nil {
		return coder, "", err
	}
	s.learning.Lock()
	defer s.learning.Unlock()
	var lessons []store.NoteLessonsRow
	err = s.DB.InView(ctx, func(tx *store.Tx) error {
		now, err := tx.NoteLessonsDigest(ctx, study)
		if err != nil || now.Lessons == 0 {
			return err
		}
		if now.Own == 0 {
			study = site
		}
		key = hex.EncodeToString(checksum(fmt.Sprint(notes.Format, catalog.Release, versionsKey(versions), study, now.Digest)))
		if coder.Model, err = s.model(ctx, key); store.Missing(err) {
			lessons, err = tx.NoteLessons(ctx, study)
		}
		return err
	})
	if err != nil || lessons == nil {
		return coder, key, err
	}
	if coder.Model, err = learn(ctx, coder.Library, lessons); err != nil {
		return coder, "", err
	}
	data, err := coder.Model.Encode()
	if err != nil {
		return coder, "", err
	}
	return coder, key, s.DB.KeepNoteModel(ctx, key, study, data)
}

func learn(ctx context.Context, library *notes.Library, rows []store.NoteLessonsRow) (*notes.Model, error) {
	lessons := make([]notes.Lesson, len(rows))
	for i, row := range rows {
		lessons[i].Text = row.Text
		if err := json.Unmarshal(row.Labels, &lessons[i].Labels); err != nil {
			return nil, fmt.Errorf("read a lesson's labels: %w", err)
		}
	}
	return library.Learn(ctx, lessons)
}

// model loads a stored model. The key "" stands for none.
func (s *Service) model(ctx context.Context, key string) (*notes.Model, error) {
	if key == "" {
		return nil, nil
	}
	return s.models.Get(ctx, key, func(ctx context.Context) (*notes.Model, error) {
		data, err := s.DB.NoteModel(ctx, key)
		if err != nil {
			return nil, err
		}
		return notes.Decode(data)
	})
}

// rankerKind marks a snapshot's ranker as a model of notes, whose key is the ranker's checksum.
const rankerKind = "notes"

// snapshot pins what would read a collection's notes now.
func (s *Service) snapshot(ctx context.Context, c Collection) (int64, error) {
	_, key, err := s.coder(ctx, c.Versions(), c.StudyID)
	if err != nil {
		return 0, err
	}
	ranker, err := s.DB.KeepRanker(ctx, rankerKind, key, []byte("{}"))
	if err != nil {
		return 0, err
	}
	method, err := s.Studies.Method(ctx, c.Study)
	if err != nil {
		return 0, err
	}
	pinned := store.KeepSnapshotParams{
		DictionaryID: c.DictionaryID, RankerID: ranker, Release: catalog.Release, Level: c.Level, LanguageModel: method.LanguageModel(),
	}
	if len(c.Parts) > 1 {
		pinned.SupplementID = &c.Parts[1].DictionaryID
	}
	snapshot, err := s.DB.KeepSnapshot(ctx, pinned)
	return snapshot.ID, err
}

// pinned returns a snapshot's coder. If its model has since been dropped, the
// error is one that store.Missing knows, and the coder has the dictionaries alone.
func (s *Service) pinned(ctx context.Context, c Collection, id int64) (coder notes.Coder, snapshot store.Snapshot, err error) {
	if coder.Library, err = s.library(ctx, c.Versions()); err != nil {
		return coder, snapshot, err
	}
	if snapshot, err = s.DB.Snapshot(ctx, id); err != nil {
		return coder, snapshot, err
	}
	ranker, err := s.DB.Ranker(ctx, snapshot.RankerID)
	if err == nil {
		coder.Model, err = s.model(ctx, ranker.Checksum)
	}
	return coder, snapshot, err
}
