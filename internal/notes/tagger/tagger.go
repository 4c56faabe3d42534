// Package tagger is a linear-chain conditional random field (Lafferty et al.,
// 2001) over hashed features, trained by AdaGrad. It knows no language.
package tagger

import (
	"math"
	"math/rand/v2"
)

// Tags is how many tags there are. Tag 0 is the commonest.
const Tags = 5

const (
	buckets = 1 << 18
	epochs  = 5
	rate    = 0.12
	// dropout hides features in training, so that the context learns to speak for words never seen.
	dropout = 0.25
	// negligible is the gradient under which a token's weights are left alone, which is most tokens.
	negligible = 0.003
)

// Scores holds a number for each tag.
type Scores [Tags]float32

// Sentence is the hashed features of each token and, for training, its tag.
type Sentence struct {
	Features [][]uint32
	Tags     []uint8
}

// Tagger holds the weights.
type Tagger struct {
	Weights     []Scores
	Transitions [Tags]Scores
}

// Train fits a tagger. The same sentences give the same weights.
func Train(sentences []Sentence) *Tagger {
	t, squares := &Tagger{Weights: make([]Scores, buckets)}, &Tagger{Weights: make([]Scores, buckets)}
	random := rand.New(rand.NewPCG(1, 1))
	var kept [][]uint32
	var cells []uint32
	for range epochs {
		for _, s := range random.Perm(len(sentences)) {
			kept, cells = kept[:0], cells[:0]
			for _, features := range sentences[s].Features {
				start, bits := len(cells), random.Uint64()
				for _, f := range features {
					if bits = bits>>2 | bits<<62; float64(bits&3) >= 4*dropout {
						cells = append(cells, f)
					}
				}
				kept = append(kept, cells[start:])
			}
			t.step(kept, sentences[s].Tags, squares)
		}
	}
	for i := range t.Weights {
		for tag := range Tags {
			t.Weights[i][tag] *= 1 - dropout
		}
	}
	return t
}

func (t *Tagger) step(features [][]uint32, tags []uint8, squares *Tagger) {
	var pairs [Tags]Scores
	for i, gradient := range t.marginals(features, &pairs) {
		if i > 0 {
			pairs[tags[i-1]][tags[i]]--
		}
		if gradient[tags[i]]--; gradient[tags[i]] < -negligible {
			for _, f := range features[i] {
				descend(&t.Weights[f%buckets], &squares.Weights[f%buckets], &gradient)
			}
		}
	}
	for from := range Tags {
		descend(&t.Transitions[from], &squares.Transitions[from], &pairs[from])
	}
}

func descend(weights, squares, gradient *Scores) {
	const damping = 0.02
	for tag, g := range gradient {
		squares[tag] += g * g
		weights[tag] -= rate * g / float32(math.Sqrt(float64(squares[tag]+damping)))
	}
}

// Marginals returns each token's probability of each tag.
func (t *Tagger) Marginals(features [][]uint32) []Scores {
	return t.marginals(features, new([Tags]Scores))
}

// marginals is the forward-backward algorithm. It adds the expected count of each transition to pairs.
func (t *Tagger) marginals(features [][]uint32, pairs *[Tags]Scores) []Scores {
	var moves [Tags]Scores
	for from := range Tags {
		moves[from] = exponentials(t.Transitions[from])
	}
	cells := make([]Scores, 2*len(features))
	forward, emitted := cells[:len(features)], cells[len(features):]
	for i := range features {
		var sum Scores
		for _, f := range features[i] {
			for tag, w := range &t.Weights[f%buckets] {
				sum[tag] += w
			}
		}
		emitted[i] = exponentials(sum)
		forward[i] = emitted[i]
		for to := 0; i > 0 && to < Tags; to++ {
			var into float32
			for from := range Tags {
				into += forward[i-1][from] * moves[from][to]
			}
			forward[i][to] *= into
		}
		normalise(&forward[i])
	}
	// Going back, a token's marginal is shared out among the tags that could have come before it.
	for i := len(features) - 1; i > 0; i-- {
		var before Scores
		for to := range Tags {
			var share Scores
			for from := range Tags {
				share[from] = forward[i-1][from] * moves[from][to]
			}
			normalise(&share)
			for from := range Tags {
				before[from] += share[from] * forward[i][to]
				pairs[from][to] += share[from] * forward[i][to]
			}
		}
		forward[i-1] = before
	}
	return forward
}

func exponentials(s Scores) Scores {
	const widest = 15 // keeps products within a float32
	for tag := range s {
		s[tag] = float32(math.Exp(float64(min(max(s[tag], -widest), widest))))
	}
	return s
}

func normalise(s *Scores) {
	scale := 1 / (s[0] + s[1] + s[2] + s[3] + s[4])
	for tag := range s {
		s[tag] *= scale
	}
}
