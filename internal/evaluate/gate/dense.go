package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"rubric/internal/embed"
	"rubric/internal/install"
	"rubric/internal/retrieve"
	"rubric/internal/terminology"
)

// exactSearch is dense search by comparing every pair. Unlike an HNSW index it
// gives the same neighbours on every machine, so a refit can be reproduced.
type exactSearch struct {
	model    *embed.Model
	file     string // keeps vectors between refits
	vectors  map[string][]float32
	concepts []terminology.ID
	matrix   []float32 // a row for each of concepts
}

func newExactSearch(ctx context.Context, model *embed.Model, system *terminology.System, d *terminology.Dictionary) (*exactSearch, error) {
	cache, err := install.CacheDir()
	if err != nil {
		return nil, err
	}
	s := &exactSearch{
		model: model, vectors: map[string][]float32{},
		file: filepath.Join(cache, fmt.Sprintf("fit-%s-%.6x.gob", system.Kind, sha256.Sum256([]byte(model.Name())))),
	}
	if file, err := os.Open(s.file); err == nil {
		defer file.Close()
		if gob.NewDecoder(file).Decode(&s.vectors) != nil {
			clear(s.vectors)
		}
	}
	var texts []string
	for i := range d.Concepts {
		if text := system.MeaningOf(d, terminology.ID(i)); text != "" {
			s.concepts, texts = append(s.concepts, terminology.ID(i)), append(texts, text)
		}
	}
	if err := s.embed(ctx, texts); err != nil {
		return nil, err
	}
	for _, text := range texts {
		s.matrix = append(s.matrix, s.vectors[text]...)
	}
	return s, nil
}

// saveEvery is how many texts an interrupted refit may have to embed again.
const saveEvery = 16384

func (s *exactSearch) embed(ctx context.Context, texts []string) error {
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return s.vectors[text] != nil })
	slices.Sort(missing)
	for step := range slices.Chunk(slices.Compact(missing), saveEvery) {
		vectors, err := s.model.Embed(ctx, step)
		if err != nil {
			return err
		}
		for i, text := range step {
			s.vectors[text] = vectors[i]
		}
		if err := s.save(); err != nil {
			return fmt.Errorf("keep vectors: %w", err)
		}
	}
	return nil
}

func (s *exactSearch) save() error {
	file, err := os.CreateTemp(filepath.Dir(s.file), "fit-*.part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(gob.NewEncoder(file).Encode(s.vectors), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.file)
}

// Nearest implements align.Dense.
func (s *exactSearch) Nearest(ctx context.Context, texts []string, k int) ([][]retrieve.Hit, error) {
	if err := s.embed(ctx, texts); err != nil {
		return nil, err
	}
	width, dot := s.model.Dimensions(), blas32.Implementation().Sdot
	hits := make([][]retrieve.Hit, len(texts))
	// A block of queries stays in the processor's cache while the matrix passes once.
	const block = 64
	for from := 0; from < len(texts); from += block {
		var queries [][]float32
		for _, text := range texts[from:min(from+block, len(texts))] {
			queries = append(queries, s.vectors[text])
		}
		for row, concept := range s.concepts {
			for i, query := range queries {
				cosine := float64(dot(width, query, 1, s.matrix[row*width:], 1))
				hits[from+i] = keepBest(hits[from+i], retrieve.Hit{Concept: concept, Score: min(cosine, 1)}, k)
			}
		}
	}
	return hits, nil
}

func keepBest(best []retrieve.Hit, hit retrieve.Hit, k int) []retrieve.Hit {
	at := len(best)
	for at > 0 && best[at-1].Score < hit.Score {
		at--
	}
	if at == k {
		return best
	}
	return slices.Insert(best[:min(len(best), k-1)], at, hit)
}
