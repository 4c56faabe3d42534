package llm

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"rubric/internal/fault"
)

const (
	// EmbeddingBatch is the most texts for one call of Embed. With maxEmbedded,
	// it stays under OpenAI's 300,000 tokens a request.
	EmbeddingBatch = 256
	maxEmbedded    = 1000 // bytes of a text
)

// EmbeddingCeiling is the most that embedding the texts should cost.
func (c *Client) EmbeddingCeiling(texts []string) Usage {
	tokens := 0
	for _, text := range texts {
		tokens += min(len(text), maxEmbedded)/3 + 1
	}
	return c.embeddingUsage(tokens)
}

func (c *Client) embeddingUsage(tokens int) Usage {
	return Usage{Calls: 1, In: tokens, Cost: float64(tokens) * c.PriceEmbedding / 1e6}
}

// Embed returns a unit vector for each text, from the server's embedding model.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, Usage, error) {
	request := openai.EmbeddingRequestStrings{Model: openai.EmbeddingModel(c.EmbeddingModel), Dimensions: c.Dimensions}
	for _, text := range texts {
		// OpenAI refuses an empty string.
		request.Input = append(request.Input, cmp.Or(strings.ToValidUTF8(text[:min(len(text), maxEmbedded)], ""), " "))
	}
	var response openai.EmbeddingResponse
	err := c.retry(ctx, func(ctx context.Context) (header http.Header, err error) {
		response, err = c.api.CreateEmbeddings(ctx, request)
		return response.Header(), err
	})
	if err != nil {
		return nil, Usage{}, c.explain(err)
	}
	usage := c.embeddingUsage(response.Usage.PromptTokens)
	if usage.In <= 0 {
		usage = c.EmbeddingCeiling(texts)
	}
	vectors := make([][]float32, len(texts))
	for _, item := range response.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = item.Embedding
		}
	}
	for _, vector := range vectors {
		squares := 0.0
		for _, x := range vector {
			squares += float64(x) * float64(x)
		}
		if squares == 0 || len(vector) != cmp.Or(c.Dimensions, len(vectors[0])) {
			return nil, usage, fault.Conflict("The server at %s did not return a vector of the expected length for each text. "+
				"Check RUBRIC_LLM_EMBEDDING_MODEL and RUBRIC_LLM_EMBEDDING_DIMENSIONS.", c.Server())
		}
		for i := range vector {
			vector[i] /= float32(math.Sqrt(squares))
		}
	}
	return vectors, usage, nil
}
