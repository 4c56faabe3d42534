package notes

import (
	"math"

	"rubric/internal/notes/boost"
	"rubric/internal/terminology"
)

// The signals that a coder's answers give about another code. An answer
// counts by its surprise: 1 for an accept or 0 for a reject, less the
// probability that the code had. An expected answer tells nothing new.
const (
	// Codes that lessons had together.
	acceptedCompanion = iota
	rejectedCompanion
	// Another code for the same lead term.
	acceptedRival
	rejectedRival
	acceptedInCategory
	rejectedInCategory
	// Codes with the same first two characters.
	acceptedInBlock
	rejectedInBlock
	// Codes whose titles share rare words, as those of one organ do.
	acceptedAlike
	rejectedAlike
	// The tabular list's instructions, which count in full once a code is accepted.
	excluded
	calledFor
	signalCount
)

type feedbackWeights [signalCount]float32

// priorFeedback is set by judgement, and lessons move it.
var priorFeedback = feedbackWeights{
	acceptedCompanion: 1, acceptedRival: -2, rejectedRival: 1.5, excluded: -2, calledFor: 1.5,
}

// Review is a note's ranking as a coder's answers change it.
type Review struct {
	library   *Library
	known     *knowledge
	weights   feedbackWeights
	proposals []Proposal
	items     []reviewItem
	byCode    map[Code]int
	byLead    map[Span][]int
	byBlock   map[Code][]int
	byTitle   map[key][]int
	byKnown   []int // by position in the known codes; -1 if not ranked
}

type reviewItem struct {
	*Entry
	start, logit float64
	signals      [signalCount]float32
	answered     bool
}

// Review starts from a reading's proposals.
func (c Coder) Review(reading Reading) *Review {
	skill := c.Model.skill(reading.English)
	return c.review(reading.Proposals, skill.Known, skill.Feedback)
}

func (l *Library) review(proposals []Proposal, known *knowledge, weights feedbackWeights) *Review {
	r := &Review{
		library: l, known: known, weights: weights, byKnown: make([]int, len(known.Codes)),
		byCode: map[Code]int{}, byLead: map[Span][]int{}, byBlock: map[Code][]int{}, byTitle: map[key][]int{},
	}
	for i := range r.byKnown {
		r.byKnown[i] = -1
	}
	for _, p := range proposals {
		if e := l.Entry(p.Code); e != nil {
			r.add(p, e)
		}
	}
	return r
}

func (r *Review) add(p Proposal, e *Entry) {
	i, start := len(r.items), logit(p.Probability)
	r.proposals, r.items = append(r.proposals, p), append(r.items, reviewItem{Entry: e, start: start, logit: start})
	block := Code{e.Kind, e.Value[:2]}
	r.byCode[e.Code], r.byBlock[block] = i, append(r.byBlock[block], i)
	for _, m := range p.Mentions {
		r.byLead[m.Lead] = append(r.byLead[m.Lead], i)
	}
	for _, k := range e.title {
		r.byTitle[k] = append(r.byTitle[k], i)
	}
	if at, ok := r.known.position[e.Code]; ok {
		r.byKnown[at] = i
	}
}

// Next returns the best proposal that has no answer yet, with its probability given the answers so far.
func (r *Review) Next() (Proposal, bool) {
	best := -1
	for i := range r.items {
		if !r.items[i].answered && (best < 0 || r.items[i].logit > r.items[best].logit) {
			best = i
		}
	}
	if best < 0 {
		return Proposal{}, false
	}
	p := r.proposals[best]
	p.Probability = boost.Sigmoid(r.items[best].logit)
	return p, true
}

// Pass sets a code aside without an answer, so that Next goes on to the one after.
func (r *Review) Pass(code Code) {
	if i, ok := r.byCode[code]; ok {
		r.items[i].answered = true
	}
}

// Answer takes a coder's accept or reject, of a proposal or of a code that they added.
func (r *Review) Answer(code Code, accepted bool) {
	e := r.library.Entry(code)
	if e == nil {
		return
	}
	if _, ranked := r.byCode[e.Code]; !ranked {
		r.add(Proposal{Code: e.Code}, e)
	}
	at := r.byCode[e.Code]
	r.items[at].answered = true
	// Each signal for an accept is followed by its twin for a reject.
	surprise, twin := 1-float32(r.proposals[at].Probability), 0
	if !accepted {
		surprise, twin = 1-surprise, 1
	}
	r.known.companions(e.Code, func(other int32, strength float32) {
		r.signal(r.byKnown[other], acceptedCompanion+twin, surprise*strength)
	})
	if mentions := r.proposals[at].Mentions; len(mentions) > 0 {
		for _, i := range r.byLead[mentions[0].Lead] {
			r.signal(i, acceptedRival+twin, surprise)
		}
	}
	for _, i := range r.byBlock[Code{e.Kind, e.Value[:2]}] {
		if r.items[i].category == e.category {
			r.signal(i, acceptedInCategory+twin, surprise)
		} else {
			r.signal(i, acceptedInBlock+twin, surprise)
		}
	}
	for _, k := range e.title {
		for _, i := range r.byTitle[k] {
			r.signal(i, acceptedAlike+twin, surprise/float32(math.Sqrt(float64(len(r.byTitle[k])))))
		}
	}
	if accepted {
		r.applyInstructions(e)
	}
}

func (r *Review) applyInstructions(e *Entry) {
	// An instruction that names one code brings it into the ranking, with little to start from.
	const unmentioned = 0.02
	for _, rule := range e.rules {
		named := r.library.Entry(Code{e.Kind, rule.ranges[0].first})
		if rule.Label != terminology.Excludes1 && len(rule.ranges) == 1 && rule.ranges[0].first == rule.ranges[0].last && named != nil && named.Billable {
			if _, ranked := r.byCode[named.Code]; !ranked && r.known.Lessons < enoughLessons {
				r.add(Proposal{Code: named.Code, Probability: unmentioned}, named)
			}
		}
	}
	for i := range r.items {
		// Only a code that the note mentions has far to fall.
		item := &r.items[i]
		if item.signals[excluded] == 0 && r.proposals[i].Mentions != nil && e.excludes(item.Entry) {
			r.signal(i, excluded, 1)
		}
		if item.signals[calledFor] == 0 && e.callsFor(item.Entry) {
			r.signal(i, calledFor, 1)
		}
	}
}

func (r *Review) signal(i, signal int, value float32) {
	if i >= 0 && !r.items[i].answered {
		r.items[i].signals[signal] += value
		r.items[i].logit += float64(r.weights[signal] * value)
	}
}

// fitFeedback plays each rehearsal's review, and fits a logistic regression
// from the signals that a code had when it came up to its answer. It takes
// Newton steps one weight at a time, with a pull towards the prior.
func fitFeedback(rehearsals []rehearsal, ranker boost.Forest) feedbackWeights {
	const rounds, pull, played = 8, 2.0, 600
	var rows []boost.Row
	for _, r := range rehearsals {
		review := r.review(r.proposals(r.ranked, ranker), r.known, feedbackWeights{})
		for i := range min(len(review.items), played) {
			item := &review.items[i]
			row := boost.Row{Features: item.signals[:], Start: item.start, Yes: r.lesson.has(item.Code)}
			review.Answer(item.Code, row.Yes)
			row.Features = append([]float32(nil), row.Features...)
			rows = thinned(rows, row, i > played/6, i, 5)
		}
	}
	weights := priorFeedback
	for range rounds {
		for s := range weights {
			gradient, curvature := pull*float64(weights[s]-priorFeedback[s]), pull
			for _, row := range rows {
				if x := float64(row.Features[s]); x != 0 {
					p := boost.Sigmoid(row.Start + weigh(weights[:], row.Features))
					gradient += row.Weight * (p - float64(flag(row.Yes))) * x
					curvature += row.Weight * p * (1 - p) * x * x
				}
			}
			weights[s] -= float32(min(max(gradient/curvature, -1), 1))
		}
	}
	return weights
}
