package main

import (
	"fmt"

	"github.com/pgvector/pgvector-go"

	"rubric/internal/embed"
)

// indexRecall compares the HNSW index's ten nearest names with an exact scan's, on the largest set of vectors.
func indexRecall(b *bench) {
	d := b.meddra()
	b.load(d)
	model := must(embed.Open(b.ctx, embed.Default))
	defer model.Close()
	var texts, queries []string
	for _, t := range terms(b.random(5), d.names, d.style, 200) {
		texts = append(texts, t.verbatim)
	}
	for _, vector := range must(model.Embed(b.ctx, texts)) {
		queries = append(queries, pgvector.NewVector(vector).String())
	}
	var set int64
	var recall float64
	b.query("SELECT max(s.id) FROM vector_sets s JOIN dictionaries d ON d.id = dictionary_id WHERE kind = 'meddra'", nil, &set)
	// Adding 0 to the distance keeps the index out of it. A name as near as the exact tenth counts as found.
	b.query(fmt.Sprintf(`
		WITH exact AS MATERIALIZED (
			SELECT n - 1 AS query, (SELECT -((embedding <#> q) + 0) AS cosine FROM vectors_%d ORDER BY 1 DESC OFFSET 9 LIMIT 1) AS tenth
			FROM unnest($1::text[]::halfvec[]) WITH ORDINALITY u (q, n))
		SELECT avg((cosine >= tenth)::integer) FROM nearest_concepts(%[1]d, $1::text[]::vector[], 10) JOIN exact USING (query)`, set),
		[]any{queries}, &recall)
	b.report("Recall of the vector index against an exact scan, on 85,000 names", "0.98", "%.3f", recall)
}
