package catalog

import (
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"rubric/internal/retrieve"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// rememberedSearches is how many results of dense search are kept, at about
// half a kilobyte each. Studies share most of their verbatims, and embedding
// one costs more than all else that is done to it.
const rememberedSearches = 50_000

// search identifies a dense search. A vector set never changes, so neither does the result.
type search struct {
	set  int64
	text string
	k    int
}

type searches = lru.Cache[search, []retrieve.Hit]

func newSearches() *searches {
	s, _ := lru.New[search, []retrieve.Hit](rememberedSearches) // fails only for a size under 1
	return s
}

// vectorSearch is the pipeline's dense source, on pgvector.
type vectorSearch struct {
	db    *store.DB
	model Embedder
	set   int64
	known *searches
}

// Nearest embeds each new text once, and searches for them all in one round trip.
func (s *vectorSearch) Nearest(ctx context.Context, texts []string, k int) ([][]retrieve.Hit, error) {
	found := map[string][]retrieve.Hit{}
	var fresh []string
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		if hits, ok := s.known.Get(search{s.set, text, k}); ok {
			found[text] = hits
		} else {
			fresh = append(fresh, text)
		}
	}
	if len(fresh) > 0 {
		queries, err := embedTexts(ctx, s.model, fresh)
		if err != nil {
			return nil, err
		}
		rows, err := s.db.NearestConcepts(ctx, s.set, queries, int32(k))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			text := fresh[row.Query]
			found[text] = append(found[text], retrieve.Hit{Concept: terminology.ID(row.Concept), Score: min(row.Cosine, 1)})
		}
		for _, text := range fresh {
			s.known.Add(search{s.set, text, k}, found[text])
		}
	}
	hits := make([][]retrieve.Hit, len(texts))
	for i, text := range texts {
		hits[i] = found[text]
	}
	return hits, nil
}
