package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// Release is this build of Rubric. A snapshot names it for its rules and word lists.
const Release = "0.1.0"

// samplePatience is how long a sample study waits for the embedding model's
// first download, before it is coded without. Real studies wait.
const samplePatience = 20 * time.Second

// Snapshot pins the engine that would code to a version now, at a level, in no
// particular study. Shared synonyms decide terms; coders' decisions only suggest.
func (c *Catalog) Snapshot(ctx context.Context, v Version, level int) (store.Snapshot, error) {
	return c.SnapshotFor(ctx, v, store.Dataset{Level: int16(level)})
}

// SnapshotFor pins the engine that would code a dataset now.
func (c *Catalog) SnapshotFor(ctx context.Context, v Version, d store.Dataset) (store.Snapshot, error) {
	pair, err := c.pair(ctx, v)
	if err != nil {
		return store.Snapshot{}, err
	}
	snapshot := store.Snapshot{
		DictionaryID: v.ID, SupplementID: store.Optional(pair.supplement), RankerID: orZero(d.RankerID), Release: Release, Level: d.Level, StudyID: d.StudyID,
	}
	if snapshot.RankerID == 0 {
		if _, snapshot.RankerID, err = c.Rankers(ctx, v); err != nil {
			return store.Snapshot{}, err
		}
	}
	if snapshot.LearnedTo, err = c.db.LastLesson(ctx, v.Subject()); err != nil {
		return store.Snapshot{}, err
	}
	patience := ctx
	if v.Sample {
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeout(ctx, samplePatience)
		defer cancel()
	}
	if model, _ := c.model.wait(patience); model != nil {
		if _, err := c.vectors(ctx, v, model); err != nil {
			return store.Snapshot{}, err
		}
		snapshot.EmbeddingModel = model.Name()
	}
	return c.Keep(ctx, snapshot)
}

// Keep returns the stored snapshot that has these parts, storing it if it is new.
func (c *Catalog) Keep(ctx context.Context, s store.Snapshot) (store.Snapshot, error) {
	return c.db.KeepSnapshot(ctx, store.KeepSnapshotParams{
		DictionaryID: s.DictionaryID, SupplementID: s.SupplementID, EmbeddingModel: s.EmbeddingModel, RankerID: s.RankerID,
		Release: s.Release, Level: s.Level, LanguageModel: s.LanguageModel, LearnedTo: s.LearnedTo, StudyID: s.StudyID,
	})
}

// Rankers returns the ids of the ranker that ships with a version's system, and of the live one.
func (c *Catalog) Rankers(ctx context.Context, v Version) (shipped, live int64, err error) {
	if shipped, err = KeepRanker(ctx, c.db.Queries, v, v.System.Weights); err != nil {
		return 0, 0, err
	}
	if live, err = c.db.LiveRanker(ctx, v.Subject(), shipped); store.Missing(err) {
		return shipped, shipped, nil
	}
	return shipped, live, err
}

// KeepRanker returns the id of a ranker, storing it if it is new.
func KeepRanker(ctx context.Context, q *store.Queries, v Version, weights []byte) (int64, error) {
	sum := sha256.Sum256(weights)
	return q.KeepRanker(ctx, v.Kind, hex.EncodeToString(sum[:]), weights)
}

// pair finds a version's newest supplement. A sample never mixes with imported data.
func (c *Catalog) pair(ctx context.Context, v Version) (pairing, error) {
	if v.Sample {
		return pairing{dictionary: v.ID}, nil
	}
	versions, err := c.Versions(ctx)
	supplement, _ := supplementOf(v.System, versions)
	return pairing{v.ID, supplement.ID}, err
}

// Reviser returns a snapshot's engine without dense search, which revising a
// prediction does not need. It never waits for the model.
func (c *Catalog) Reviser(ctx context.Context, snapshot store.Snapshot) (*align.Engine, error) {
	v, err := c.Version(ctx, snapshot.DictionaryID)
	if err != nil {
		return nil, err
	}
	engine, err := c.lexical(ctx, v, pairing{v.ID, orZero(snapshot.SupplementID)})
	if err != nil {
		return nil, err
	}
	engine.Level = int(snapshot.Level)
	engine.Ranker, err = c.rankers.Get(ctx, snapshot.RankerID, func(ctx context.Context) (*learn.Ranker, error) {
		ranker, err := c.db.Ranker(ctx, snapshot.RankerID)
		if err != nil {
			return nil, err
		}
		return learn.ParseRanker(ranker.Weights)
	})
	if err != nil || snapshot.LearnedTo == 0 {
		return engine, err
	}
	archive, err := c.archive(ctx, v, snapshot.LearnedTo)
	if err != nil {
		return nil, err
	}
	engine.Memory = archive.At(snapshot.LearnedTo, snapshot.StudyID)
	return engine, nil
}

// Engine returns the engine that a snapshot describes. The caller may change its fields.
func (c *Catalog) Engine(ctx context.Context, snapshot store.Snapshot) (*align.Engine, error) {
	engine, err := c.Reviser(ctx, snapshot)
	if err != nil || snapshot.EmbeddingModel == "" {
		return engine, err
	}
	v, err := c.Version(ctx, snapshot.DictionaryID)
	if err != nil {
		return nil, err
	}
	model, err := c.model.wait(ctx)
	if err != nil {
		return nil, err
	}
	if model == nil || model.Name() != snapshot.EmbeddingModel {
		return nil, fault.Conflict("This coding began with the embedding model %s, which this process does not have.", snapshot.EmbeddingModel)
	}
	engine.Dense, err = c.vectors(ctx, v, model)
	return engine, err
}

// CurrentEngine returns the engine that would code to a version now, at its default level.
func (c *Catalog) CurrentEngine(ctx context.Context, v Version) (*align.Engine, error) {
	snapshot, err := c.Snapshot(ctx, v, v.System.CodingLevel)
	if err != nil {
		return nil, err
	}
	return c.Engine(ctx, snapshot)
}

// LexicalEngine returns a version's engine without dense search. It never waits for the model.
func (c *Catalog) LexicalEngine(ctx context.Context, v Version) (*align.Engine, error) {
	pair, err := c.pair(ctx, v)
	if err != nil {
		return nil, err
	}
	return c.lexical(ctx, v, pair)
}

func (c *Catalog) lexical(ctx context.Context, v Version, pair pairing) (*align.Engine, error) {
	shared, err := c.engines.Get(ctx, pair, func(ctx context.Context) (*align.Engine, error) {
		content, err := c.Content(ctx, v.ID)
		if err != nil {
			return nil, err
		}
		var supplement *terminology.Dictionary
		if pair.supplement != 0 {
			if supplement, err = c.Content(ctx, pair.supplement); err != nil {
				return nil, err
			}
		}
		return align.New(v.System, content, supplement)
	})
	if err != nil {
		return nil, fmt.Errorf("prepare dictionary %d: %w", v.ID, err)
	}
	return new(*shared), nil
}
