package tagger

import (
	"math"
	"testing"
)

func TestMarginalsEqualASumOverEveryPath(t *testing.T) {
	tagger := &Tagger{Weights: make([]Scores, buckets)}
	for i := range Tags {
		for j := range Tags {
			tagger.Weights[i][j], tagger.Transitions[i][j] = float32(math.Sin(float64(3*i+j))), float32(math.Cos(float64(i+7*j)))
		}
	}
	var want [3][Tags]float64
	var total float64
	for path := range Tags * Tags * Tags {
		a, b, c := path%Tags, path/Tags%Tags, path/Tags/Tags
		odds := math.Exp(float64(tagger.Weights[0][a] + tagger.Weights[1][b] + tagger.Weights[2][c] + tagger.Transitions[a][b] + tagger.Transitions[b][c]))
		want[0][a], want[1][b], want[2][c], total = want[0][a]+odds, want[1][b]+odds, want[2][c]+odds, total+odds
	}
	for i, got := range tagger.Marginals([][]uint32{{0}, {1}, {2}}) {
		for tag := range Tags {
			if math.Abs(float64(got[tag])-want[i][tag]/total) > 1e-5 {
				t.Errorf("token %d, tag %d: %v, want %v", i, tag, got[tag], want[i][tag]/total)
			}
		}
	}
}

func TestATagIsLearnedFromTheOneBefore(t *testing.T) {
	var sentences []Sentence
	for range 100 {
		sentences = append(sentences, Sentence{[][]uint32{{1}, {3}}, []uint8{1, 2}}, Sentence{[][]uint32{{2}, {3}}, []uint8{3, 4}})
	}
	if got := Train(sentences).Marginals([][]uint32{{2}, {3}})[1]; got[4] < 0.6 {
		t.Errorf("the second token has %v", got)
	}
}
