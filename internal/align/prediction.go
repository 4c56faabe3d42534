package align

import "fmt"

// plausible is the probability under which a candidate is not worth suggesting.
const plausible = 0.001

// Prediction is what the pipeline concluded about a term. It is stored as
// JSON, so a field may be added but never renamed.
type Prediction struct {
	Candidates []Candidate `json:"candidates"` // the survivors, best first
	Pruned     []Candidate `json:"pruned,omitempty"`
	None       float64     `json:"none"`             // probability that no candidate is right
	Confidence float64     `json:"confidence"`       // in the first candidate, at the coding level
	Levels     []float64   `json:"levels,omitempty"` // the same at each level, from the top
	Rival      float64     `json:"rival"`            // probability of the next best of Answers
	Entropy    float64     `json:"entropy"`          // bits, over the candidates and "none"
	Objections []string    `json:"objections,omitempty"`
	Advice     *Advice     `json:"advice,omitempty"` // nil unless a language model was asked

	Name    string `json:"name,omitempty"`    // what lessons are looked up by
	Synonym int64  `json:"synonym,omitempty"` // the approved synonym that decides the term
	Lesson  int64  `json:"lesson,omitempty"`  // the decision that makes it certain
	Barred  bool   `json:"barred,omitempty"`  // by the never-autocode list, or by synonyms that conflict
	// Unrevised is the prediction before lessons and rejections, if they changed it.
	Unrevised *Prediction `json:"unrevised,omitempty"`
}

// Candidate is a code that a term might have.
type Candidate struct {
	Code        string   `json:"code"`
	Probability float64  `json:"p"`
	Sources     []Source `json:"sources"`
	Matched     []string `json:"matched,omitempty"`
	Unmatched   []string `json:"unmatched,omitempty"`
	Reason      string   `json:"reason,omitempty"` // why it was pruned, or may not be auto-accepted
}

// Suggestion is the best code, even where "none of these" leads, or "" if
// nothing is plausible.
func (p Prediction) Suggestion() string {
	if len(p.Candidates) == 0 || p.Confidence < plausible && (p.Advice == nil || p.Advice.Choice == "") {
		return ""
	}
	return p.Candidates[0].Code
}

// Eligible reports whether some threshold could auto-accept the term: a code
// leads and no guard objects. Entropy alone cannot tell, since a sure "none of
// these" has none.
func (p Prediction) Eligible() bool {
	return len(p.Candidates) > 0 && p.Confidence > p.None && len(p.Objections) == 0
}

// Accepted reports whether the term is auto-accepted under an entropy threshold.
func (p Prediction) Accepted(threshold float64) bool {
	return p.Eligible() && p.Entropy < threshold
}

// Reasons says why the term is deferred under a threshold, in a coder's words.
func (p Prediction) Reasons(threshold float64) []string {
	switch {
	case len(p.Objections) > 0:
		return p.Objections
	case !p.Eligible():
		return []string{"Nothing in the dictionary fits well."}
	case !p.Accepted(threshold):
		return []string{fmt.Sprintf("Not sure enough: the entropy is %.2f bits and the threshold is %.2f.", p.Entropy, threshold)}
	}
	return nil
}
