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

// Snapshot pins the engine that would code to a version now, at a level.
func (c *Catalog) Snapshot(ctx context.Context, v Version, level int) (store.Snapshot, error) {
	pair, err := c.pair(ctx, v)
	if err != nil {
		return store.Snapshot{}, err
	}
	sum := sha256.Sum256(v.System.Weights)
	ranker, err := c.db.KeepRanker(ctx, v.Kind, hex.EncodeToString(sum[:]), v.System.Weights)
	if err != nil {
		return store.Snapshot{}, err
	}
	snapshot := store.KeepSnapshotParams{
		DictionaryID: v.ID, SupplementID: store.Optional(pair.supplement), RankerID: ranker, Release: Release, Level: int16(level),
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
	return c.db.KeepSnapshot(ctx, snapshot)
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

// Engine returns the engine that a snapshot describes. The caller may change its fields.
func (c *Catalog) Engine(ctx context.Context, snapshot store.Snapshot) (*align.Engine, error) {
	v, err := c.Version(ctx, snapshot.DictionaryID)
	if err != nil {
		return nil, err
	}
	pair := pairing{dictionary: v.ID}
	if snapshot.SupplementID != nil {
		pair.supplement = *snapshot.SupplementID
	}
	engine, err := c.lexical(ctx, v, pair)
	if err != nil {
		return nil, err
	}
	engine.Level = int(snapshot.Level)
	ranker, err := c.db.Ranker(ctx, snapshot.RankerID)
	if err != nil {
		return nil, err
	}
	if engine.Ranker, err = learn.ParseRanker(ranker.Weights); err != nil || snapshot.EmbeddingModel == "" {
		return engine, err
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
	shared, err := c.engines.get(ctx, pair, func(ctx context.Context) (*align.Engine, error) {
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
