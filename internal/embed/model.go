// Package embed turns text into vectors with a BERT-style sentence model, run
// in this process on ONNX Runtime. A text's vector is the same, bit for bit,
// whatever else is embedded with it.
package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"rubric/internal/cores"
	"rubric/internal/fault"
)

// Default is the model that Rubric uses unless told otherwise.
const Default = "Xenova/all-MiniLM-L6-v2"

const (
	// maxTokens is where a text is cut: the length that these models were trained on.
	maxTokens = 128
	// batchTokens fills the matrix kernels and still keeps a batch in the processor's cache.
	batchTokens = 384
)

// Model is a loaded model. It is safe for concurrent use.
type Model struct {
	name       string
	tokenizer  *wordPiece
	dimensions int
	// cores holds a token per running batch. Each batch runs on one thread,
	// which for short texts beats splitting a batch, and leaves no thread spinning.
	cores chan struct{}

	mu      sync.RWMutex // keeps Close from freeing the network under a batch
	network *network
}

// Open loads a model from a folder, or by its name on the Hugging Face hub.
// A named model is downloaded once, and from then on needs no network.
func Open(ctx context.Context, nameOrFolder string) (*Model, error) {
	m := &Model{name: nameOrFolder, cores: make(chan struct{}, cores.Count)}
	if err := m.load(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), fault.Invalid("Cannot load the embedding model %s: %v", nameOrFolder, err))
	}
	return m, nil
}

func (m *Model) load(ctx context.Context) error {
	dir, err := locate(ctx, m.name)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(filepath.Join(dir, tokenizerFile))
	if err != nil {
		return err
	}
	if m.tokenizer, err = parseWordPiece(data); err != nil {
		return err
	}
	if m.network, err = openNetwork(ctx, dir); err != nil {
		return err
	}
	probe, err := m.Embed(ctx, []string{""})
	if err != nil {
		return errors.Join(err, m.Close())
	}
	m.dimensions = len(probe[0])
	return nil
}

// Name returns the name or folder that the model was opened with.
func (m *Model) Name() string { return m.name }

// Dimensions returns the length of the model's vectors.
func (m *Model) Dimensions() int { return m.dimensions }

// Embed returns a unit vector for each text, using every core.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	ids := make([][]int64, len(texts))
	order := make([]int, len(texts))
	for i, text := range texts {
		ids[i], order[i] = m.tokenizer.encode(text, maxTokens), i
	}
	// Only texts of one length share a batch: padding would waste work and change the rounding.
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(len(ids[a]), len(ids[b])) })

	vectors := make([][]float32, len(texts))
	group, running := errgroup.WithContext(ctx)
	for len(order) > 0 && running.Err() == nil {
		length, n := len(ids[order[0]]), 1
		for n < len(order) && len(ids[order[n]]) == length && (n+1)*length <= batchTokens {
			n++
		}
		batch := order[:n]
		order = order[n:]
		m.cores <- struct{}{}
		group.Go(func() error {
			defer func() { <-m.cores }()
			tokens := make([]int64, 0, n*length)
			for _, i := range batch {
				tokens = append(tokens, ids[i]...)
			}
			found, err := m.run(tokens, length)
			for j, vector := range found {
				vectors[batch[j]] = vector
			}
			return err
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, fmt.Errorf("embed: %w", err)
	}
	return vectors, nil
}

func (m *Model) run(tokens []int64, length int) ([][]float32, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.network == nil {
		return nil, errors.New("the model is closed")
	}
	return m.network.run(tokens, length)
}

// Close waits for running batches and frees the model.
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.network == nil {
		return nil
	}
	session := m.network.session
	m.network = nil
	return session.Destroy()
}
