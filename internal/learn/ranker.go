// Package learn holds the ranker that scores candidates, and how labels and
// coders' feedback change it.
package learn

import (
	"encoding/json"
	"fmt"

	"rubric/internal/terminology"
)

// Ranker is a conditional logit model: an option's score is the weighted sum
// of its features, and a softmax over a term's options gives probabilities.
type Ranker struct {
	Weights map[string]float64 `json:"weights"`
}

// ParseRanker reads a ranker that was written as JSON.
func ParseRanker(data []byte) (*Ranker, error) {
	var r Ranker
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("read ranker: %w", err)
	}
	return &r, nil
}

// Score rates one option. A feature that the ranker has not seen counts for nothing.
func (r *Ranker) Score(features []terminology.Feature) float64 {
	score := 0.0
	for _, f := range features {
		score += r.Weights[f.Name] * f.Value
	}
	return score
}

// JSON writes the ranker for ParseRanker, a weight to a line in order of name.
func (r *Ranker) JSON() ([]byte, error) {
	data, err := json.MarshalIndent(r, "", "  ")
	return append(data, '\n'), err
}
