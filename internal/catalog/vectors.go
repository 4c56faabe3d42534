package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/pgvector/pgvector-go"
	"golang.org/x/sync/errgroup"

	"rubric/internal/align"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// embedStep is how many texts are embedded between saves, and so between reports of progress.
const embedStep = 512

// Embedder turns texts into unit vectors: the model in this process, or a server's.
type Embedder interface {
	Name() string
	Dimensions() int
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// DenseWith returns dense search over a version by a server's embedding model.
// Callers take turns, so that only the first pays to embed the dictionary.
func (c *Catalog) DenseWith(ctx context.Context, v Version, model Embedder) (align.Dense, error) {
	c.remote.Lock()
	defer c.remote.Unlock()
	return c.vectors(ctx, v, model)
}

// meanings is what dense search knows of a dictionary: a text for some of its concepts.
type meanings struct {
	concepts []int32
	texts    []string
	hashes   [][]byte
}

func meaningsOf(system *terminology.System, d *terminology.Dictionary) meanings {
	var m meanings
	for i := range d.Concepts {
		if text := system.MeaningOf(d, terminology.ID(i)); text != "" {
			hash := sha256.Sum256([]byte(text))
			m.concepts, m.texts, m.hashes = append(m.concepts, int32(i)), append(m.texts, text), append(m.hashes, hash[:16])
		}
	}
	return m
}

// embedMissing stores a vector for each text that has none yet.
func (c *Catalog) embedMissing(ctx context.Context, model Embedder, m meanings, report Report) error {
	stored, err := c.db.KnownEmbeddings(ctx, model.Name(), m.hashes)
	if err != nil {
		return err
	}
	known := make(map[string]bool, len(m.hashes))
	for _, hash := range stored {
		known[string(hash)] = true
	}
	var missing []int
	for i, hash := range m.hashes {
		if !known[string(hash)] {
			known[string(hash)], missing = true, append(missing, i)
		}
	}
	// Texts of like length share batches.
	slices.SortFunc(missing, func(a, b int) int { return cmp.Compare(len(m.texts[a]), len(m.texts[b])) })
	// Two steps are in hand, so that no core idles while one is saved.
	steps, ctx := errgroup.WithContext(ctx)
	steps.SetLimit(2)
	done := 0
	for step := range slices.Chunk(missing, embedStep) {
		if err := cmp.Or(ctx.Err(), report(Progress{"Embedding names", done, len(missing)})); err != nil {
			return cmp.Or(steps.Wait(), err)
		}
		texts, hashes := make([]string, len(step)), make([][]byte, len(step))
		for i, at := range step {
			texts[i], hashes[i] = m.texts[at], m.hashes[at]
		}
		steps.Go(func() error {
			vectors, err := embedTexts(ctx, model, texts)
			if err != nil {
				return err
			}
			return c.db.AddEmbeddings(ctx, model.Name(), hashes, vectors)
		})
		done += len(step)
	}
	return steps.Wait()
}

func embedTexts(ctx context.Context, model Embedder, texts []string) ([]*pgvector.Vector, error) {
	embedded, err := model.Embed(ctx, texts)
	if err != nil {
		return nil, fmt.Errorf("embed: %w", err)
	}
	vectors := make([]*pgvector.Vector, len(embedded))
	for i, values := range embedded {
		vectors[i] = new(pgvector.NewVector(values))
	}
	return vectors, nil
}

// buildVectors indexes a dictionary's stored vectors, unless another process just has.
func buildVectors(ctx context.Context, tx *store.Tx, dictionary int64, model Embedder, m meanings) error {
	set, err := tx.AddVectorSet(ctx, dictionary, model.Name())
	if store.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return tx.BuildVectorSet(ctx, store.BuildVectorSetParams{
		SetID: set, Model: model.Name(), Dimensions: int32(model.Dimensions()), Concepts: m.concepts, Hashes: m.hashes,
	})
}

// vectors returns dense search over a version. It first embeds a version that
// was imported without this model.
func (c *Catalog) vectors(ctx context.Context, v Version, model Embedder) (*vectorSearch, error) {
	set, err := c.db.VectorSet(ctx, v.ID, model.Name())
	if !store.Missing(err) {
		return &vectorSearch{c.db, model, set, c.searches}, err
	}
	content, err := c.Content(ctx, v.ID)
	if err != nil {
		return nil, err
	}
	m := meaningsOf(v.System, content)
	if err := c.embedMissing(ctx, model, m, silently); err != nil {
		return nil, err
	}
	if err := c.db.InTx(ctx, func(tx *store.Tx) error { return buildVectors(ctx, tx, v.ID, model, m) }); err != nil {
		return nil, err
	}
	return c.vectors(ctx, v, model)
}
