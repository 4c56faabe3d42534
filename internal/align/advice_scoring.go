package align

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"rubric/internal/llm"
	"rubric/internal/uncertainty"
)

const (
	// minLetterMass is the least probability that a model must give to answering
	// with a letter. Under it, the letters' odds say little about what it meant.
	minLetterMass = 0.5
	// leastProbability keeps a logarithm finite.
	leastProbability = 1e-9
)

// choose is the model's part of stage 3. Models favour some letters, so the
// question is asked twice, with every option moved, and the answers averaged.
// A model that goes by position then disagrees with itself, and is not believed.
func (k *consultation) choose(ctx context.Context, survivors []option) (Prediction, error) {
	if len(survivors) == 0 {
		return k.unscored("The language model found no candidate that fits."), nil
	}
	n := len(survivors) + 1 // the last is "none of these"
	mean, leaders := make([]float64, n), []int{}
	k.advice.LetterMass = 1
	for _, shift := range []int{0, n / 2} {
		reply, err := k.ask(ctx, k.question(survivors, shift))
		if err != nil {
			return Prediction{}, err
		}
		if reply.Top == nil {
			return k.chooseByText(survivors, reply.Text, shift)
		}
		p, mass := letterProbabilities(reply.Top, n, k.adviser.Temperature)
		if mass == 0 {
			return Prediction{}, noLetter
		}
		k.advice.LetterMass = min(k.advice.LetterMass, mass)
		for letter := range p {
			mean[(letter+shift)%n] += p[letter] / 2
		}
		leaders = append(leaders, (slices.Index(p, slices.Max(p))+shift)%n)
	}

	p := k.scored(survivors, mean)
	if k.advice.LetterMass < minLetterMass {
		p.Objections = append(p.Objections, string(noLetter))
	}
	if leaders[0] != leaders[1] {
		p.Objections = append(p.Objections, "The language model changed its answer when the options were reordered.")
	}
	if k.overrules(p.Candidates[0]) {
		rival := k.Dictionary.Concepts[k.Dictionary.Find(k.local.Suggestion())]
		p.Objections = append(p.Objections, fmt.Sprintf("The language model and Rubric's own coding disagree. Rubric suggests %s, %s.", rival.Code, rival.Name))
	}
	if objection := k.steering(p.Candidates[0]); objection != "" {
		p.Objections = append(p.Objections, objection)
	}
	return p, nil
}

// overrules reports whether the model's leader displaces a code that local
// coding is sure of, or one that explains words which the leader does not.
// However sure a model is, a person settles that.
func (k *consultation) overrules(leader Candidate) bool {
	if k.local.Suggestion() == "" {
		return false
	}
	own, d := k.local.Candidates[0], k.Dictionary
	if d.At(d.Find(own.Code), k.Level) == d.At(d.Find(leader.Code), k.Level) {
		return false
	}
	loses := slices.ContainsFunc(own.Matched, func(word string) bool { return !slices.Contains(leader.Matched, word) })
	return k.local.Accepted(k.System.Threshold) || loses && k.local.Confidence > k.local.None
}

const noLetter unusable = "The language model did not answer with one of the letters."

// question gives letter i to option i+shift.
func (k *consultation) question(survivors []option, shift int) llm.Question {
	q := llm.Question{Instructions: k.instructions("choose"), MaxTokens: 1}
	q.Material = showTerm(k.c.Term) + "Notes: " + quote(k.advice.Description+" "+k.advice.Reasoning) + "\n"
	n := len(survivors) + 1
	for i := range n {
		text := "none of these"
		if at := (i + shift) % n; at < len(survivors) {
			text = k.showEntry(k.concept(survivors[at]), 1)
		}
		q.Letters += string(rune('A' + i))
		q.Material += fmt.Sprintf("%c. %s\n", 'A'+i, text)
	}
	q.Material += "Which letter?"
	return q
}

// letterProbabilities applies a temperature-scaled softmax to the first n
// letters, and returns too the mass that the server listed for them. A letter
// that is not listed is unknown, not impossible, so it gets as much as it could
// have: no more than the least listed token, and a share of what is unaccounted for.
func letterProbabilities(top map[string]float64, n int, temperature float64) (p []float64, mass float64) {
	rest, least, missing := 1.0, 1.0, 0
	// In a fixed order, so that the sum rounds the same way every time.
	for _, probability := range slices.Sorted(maps.Values(top)) {
		rest, least = rest-probability, min(least, probability)
	}
	for i := range n {
		if probability, listed := top[string(rune('A'+i))]; listed {
			mass += probability
		} else {
			missing++
		}
	}
	logs := make([]float64, n)
	for i := range logs {
		probability, listed := top[string(rune('A'+i))]
		if !listed {
			probability = min(least, rest/float64(missing))
		}
		logs[i] = math.Log(max(probability, leastProbability))
	}
	return uncertainty.Softmax(logs, temperature), min(mass, 1)
}

// scored concludes with the model's probabilities. The candidates that it never
// saw follow with none, for a coder who rejects the others.
func (k *consultation) scored(survivors []option, probabilities []float64) Prediction {
	var options []option
	var pruned []Candidate
	for _, o := range k.ranked() {
		check := slices.IndexFunc(k.advice.Checks, func(c Check) bool { return c.Code == k.code(o) })
		if at := slices.Index(survivors, o); at >= 0 {
			o.p = probabilities[at]
		} else if check >= 0 {
			candidate := k.candidate(k.c, o.candidate, 0)
			candidate.Reason = "The language model says: " + k.advice.Checks[check].Reason
			pruned = append(pruned, candidate)
			continue
		}
		options = append(options, o)
	}
	p := k.conclude(k.c, options, probabilities[len(survivors)])
	p.Pruned = append(pruned, p.Pruned...)
	k.advice.Scored = true
	if p.Confidence > p.None {
		k.advice.Choice = p.Candidates[0].Code
	}
	return p
}

// unscored concludes with the local ranker's probabilities, and defers the term.
func (k *consultation) unscored(objection string) Prediction {
	p := k.Score(k.c)
	p.Objections = append(p.Objections, objection)
	return p
}

// chooseByText puts the model's answer first, without pretending to know how sure it was.
func (k *consultation) chooseByText(survivors []option, text string, shift int) (Prediction, error) {
	n := len(survivors) + 1
	letter := strings.Trim(text, " \n\t()*.:")
	if len(letter) != 1 || letter[0] < 'A' || int(letter[0]-'A') >= n {
		return Prediction{}, noLetter
	}
	k.advice.LetterMass = 0
	chosen := (int(letter[0]-'A') + shift) % n
	if chosen == len(survivors) {
		return k.unscored("The language model chose none of the candidates."), nil
	}
	p := k.unscored("The language model's server gives no probabilities, so its answer is only a suggestion.")
	first := k.candidate(k.c, survivors[chosen].candidate, 0)
	if at := slices.IndexFunc(p.Candidates, func(c Candidate) bool { return c.Code == first.Code }); at >= 0 {
		first = p.Candidates[at]
		p.Candidates = slices.Delete(p.Candidates, at, at+1)
	}
	p.Candidates = slices.Insert(p.Candidates, 0, first)
	p.Confidence, p.Levels, k.advice.Choice = first.Probability, nil, first.Code
	return p, nil
}
