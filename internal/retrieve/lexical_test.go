package retrieve

import (
	"math"
	"slices"
	"testing"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

func index() *Lexical {
	return NewLexical([]terminology.Name{
		{Text: "back pain", Concept: 0},
		{Text: "chest pain", Concept: 1},
		{Text: "pain in chest wall", Concept: 1},
		{Text: "diarrhoea", Concept: 2},
		{Text: "pain", Concept: 3},
	}, words.Tokens)
}

func concepts(hits []Hit) (ids []terminology.ID) {
	for _, hit := range hits {
		ids = append(ids, hit.Concept)
	}
	return ids
}

func TestBM25RanksByRareWordsAndGivesEachConceptOnce(t *testing.T) {
	hits := index().BM25("Chest pain", 10)
	if got := concepts(hits); !slices.Equal(got, []terminology.ID{1, 3, 0}) || hits[0].Name != 1 {
		t.Fatalf("got %+v", hits)
	}
	// Both words match a name of average length, which earns 1 of a possible k1+1.
	if want := 1 / 2.2; math.Abs(hits[0].Score-want) > 1e-6 {
		t.Errorf("score %v, want %v", hits[0].Score, want)
	}
	if got := concepts(index().BM25("chest pain", 2)); !slices.Equal(got, []terminology.ID{1, 3}) {
		t.Errorf("top 2 are %v", got)
	}
}

func TestGramsForgiveTypingErrors(t *testing.T) {
	x := index()
	if hits := x.BM25("diarhoea", 3); len(hits) != 0 {
		t.Errorf("BM25 found %+v", hits)
	}
	typo, exact := x.Grams("diarhoea", 3), x.Grams("diarrhoea", 3)
	if typo[0].Concept != 2 || typo[0].Score >= exact[0].Score || math.Abs(exact[0].Score-1) > 1e-5 {
		t.Errorf("typo %+v, exact %+v", typo, exact)
	}
}

func TestScoresAreTheSameToTheLastBitInEveryProcess(t *testing.T) {
	want := index().Grams("chest wall pains", 10)
	for range 20 {
		x := index()
		x.Grams("back pain", 10) // an earlier search must leave nothing behind
		if got := x.Grams("chest wall pains", 10); !slices.Equal(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}
