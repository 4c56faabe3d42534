package ledger

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"rubric/internal/llm"
)

// Embedder is the server's embedding model, charged to an account.
type Embedder struct{ account *Account }

// Embedder returns nil unless the server is used for embeddings.
func (a *Account) Embedder() *Embedder {
	if a.EmbeddingModel == "" {
		return nil
	}
	return &Embedder{a}
}

// Name tells this model's vectors from any other's.
func (e *Embedder) Name() string {
	return fmt.Sprintf("%s, %d dimensions, at %s", e.account.EmbeddingModel, e.Dimensions(), e.account.Server())
}

// Dimensions returns the length of the model's vectors.
func (e *Embedder) Dimensions() int { return e.account.Support.Dimensions }

// Embed returns a unit vector for each text. A lone text is a query, and is
// cached like a reply. A dictionary's vectors are the catalog's to keep.
func (e *Embedder) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	var key []byte
	if len(texts) == 1 {
		sum := sha256.Sum256([]byte(e.Name() + "\n" + texts[0]))
		key = sum[:]
	}
	client := e.account.client
	for batch := range slices.Chunk(texts, llm.EmbeddingBatch) {
		var found [][]float32
		err := e.account.buy(ctx, key, client.EmbeddingCeiling(batch), &found, func() (usage llm.Usage, err error) {
			found, usage, err = client.Embed(ctx, batch)
			return usage, err
		})
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, found...)
	}
	return vectors, nil
}
