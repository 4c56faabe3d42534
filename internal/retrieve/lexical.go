// Package retrieve finds the concepts that a text might mean: by shared words
// (BM25), by shared character trigrams, and by sentence vectors in pgvector.
package retrieve

import (
	"math"
	"slices"
	"sync"

	"rubric/internal/terminology"
)

// Hit is a concept that a search found, with a score in (0, 1].
type Hit struct {
	Concept terminology.ID
	Name    int32 // position of the name that matched; lexical searches only
	Score   float64
}

// The usual BM25 constants (Robertson and Zaragoza, 2009).
const (
	saturation = 1.2  // k1
	lengthBias = 0.75 // b
)

// Lexical is an in-memory index of names. Its weights come from the names
// alone, so a result never depends on what else is being coded.
type Lexical struct {
	concepts []terminology.ID // by name position
	tokens   func(string) []string
	words    postings[string]
	grams    postings[trigram]
	scratch  sync.Pool
}

type trigram [3]rune

type posting struct {
	name   int32
	weight float32
}

type postings[K comparable] map[K][]posting

// NewLexical indexes names, splitting them and later queries with tokens.
func NewLexical(names []terminology.Name, tokens func(string) []string) *Lexical {
	x := &Lexical{
		concepts: make([]terminology.ID, len(names)), tokens: tokens,
		words: postings[string]{}, grams: postings[trigram]{},
	}
	x.scratch.New = func() any { return &tally{scores: make([]float32, len(names))} }
	lengths, total := make([]float64, len(names)), 0.0
	for i, n := range names {
		x.concepts[i] = n.Concept
		split := tokens(n.Text)
		lengths[i] = float64(len(split))
		total += lengths[i]
		x.words.add(int32(i), split)
		x.grams.add(int32(i), trigrams(split))
	}
	for _, list := range x.words {
		idf := x.idf(len(list))
		for i, p := range list {
			relative := lengths[p.name] * float64(len(names)) / total
			list[i].weight = float32(idf * (saturation + 1) / (1 + saturation*(1-lengthBias+lengthBias*relative)))
		}
	}
	x.normaliseGrams()
	return x
}

// add counts each key once per name: repeating a word makes a name no better a match.
func (p postings[K]) add(name int32, keys []K) {
	for _, k := range keys {
		if list := p[k]; len(list) == 0 || list[len(list)-1].name != name {
			p[k] = append(list, posting{name: name})
		}
	}
}

// normaliseGrams gives each name a unit TF-IDF vector. Squares are summed as
// integers, so that the order of a map cannot move the last bit of a score.
func (x *Lexical) normaliseGrams() {
	const unit = 1 << 20
	squares := make([]int64, len(x.concepts))
	for _, list := range x.grams {
		idf := x.idf(len(list))
		for _, p := range list {
			squares[p.name] += int64(idf*idf*unit) + 1
		}
	}
	for _, list := range x.grams {
		idf := x.idf(len(list))
		for i, p := range list {
			list[i].weight = float32(idf / math.Sqrt(float64(squares[p.name])/unit))
		}
	}
}

func (x *Lexical) idf(names int) float64 {
	return math.Log(1 + (float64(len(x.concepts)-names)+0.5)/(float64(names)+0.5))
}

// Rarity returns a word's inverse document frequency, and whether any name has it.
func (x *Lexical) Rarity(word string) (weight float64, known bool) {
	tokens := x.tokens(word)
	if len(tokens) == 0 {
		return x.idf(len(x.concepts) / 2), true // a filler, which the index leaves out
	}
	names := len(x.words[tokens[0]])
	return x.idf(names), names > 0
}

func trigrams(tokens []string) []trigram {
	var grams []trigram
	for _, token := range tokens {
		g, seen := trigram{0, 0, ' '}, 1
		for _, r := range token + " " {
			g = trigram{g[1], g[2], r}
			if seen++; seen >= 3 {
				grams = append(grams, g)
			}
		}
	}
	return grams
}

// BM25 returns the k concepts whose names share the rarest words with the
// query. Scores are relative to the most that the query could earn.
func (x *Lexical) BM25(query string, k int) []Hit {
	t := x.scratch.Get().(*tally)
	defer x.scratch.Put(t)
	most := 0.0
	for _, word := range distinct(x.tokens(query)) {
		list := x.words[word]
		most += x.idf(len(list)) * (saturation + 1)
		t.add(list, 1)
	}
	return t.top(x.concepts, k, most)
}

// Grams returns the k concepts whose names are nearest to the query by the
// cosine of their character trigrams, which forgives typing errors.
func (x *Lexical) Grams(query string, k int) []Hit {
	t := x.scratch.Get().(*tally)
	defer x.scratch.Put(t)
	square := 0.0
	for _, gram := range distinct(trigrams(x.tokens(query))) {
		list := x.grams[gram]
		idf := x.idf(len(list))
		square += idf * idf
		t.add(list, float32(idf))
	}
	return t.top(x.concepts, k, math.Sqrt(square))
}

func distinct[K comparable](keys []K) []K {
	var out []K
	for _, k := range keys {
		if !slices.Contains(out, k) {
			out = append(out, k)
		}
	}
	return out
}

// tally sums a query's postings, by name. It is reused, so a search allocates little.
// Common trigrams reach most names, so noting which were reached costs more than scanning them all.
type tally struct{ scores []float32 }

func (t *tally) add(list []posting, weight float32) {
	scores := t.scores
	for _, p := range list {
		scores[p.name] += p.weight * weight
	}
}

// top returns the best name of each of the k best concepts, and clears the
// tally. Of names that tie, the first wins.
func (t *tally) top(concepts []terminology.ID, k int, scale float64) []Hit {
	defer clear(t.scores)
	hits, floor := make([]Hit, 0, k+1), float32(0)
	for name, score := range t.scores {
		if score <= floor {
			continue
		}
		hit := Hit{concepts[name], int32(name), float64(score)}
		if i := slices.IndexFunc(hits, func(h Hit) bool { return h.Concept == hit.Concept }); i >= 0 {
			if hit.Score <= hits[i].Score {
				continue
			}
			hits = slices.Delete(hits, i, i+1)
		}
		at := len(hits)
		for at > 0 && hit.Score > hits[at-1].Score {
			at--
		}
		if hits = slices.Insert(hits, at, hit); len(hits) >= k {
			hits, floor = hits[:k], float32(hits[k-1].Score)
		}
	}
	for i := range hits {
		hits[i].Score = min(hits[i].Score/scale, 1)
	}
	return hits
}
