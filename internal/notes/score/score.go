// Package score measures note coding against labels: by CodiEsp's rules
// (Miranda-Escalada et al., 2020), by the loss at each step (Puts et al.,
// 2025), and by a simulated review (Gan et al., 2024).
package score

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"rubric/internal/cores"
	"rubric/internal/notes"
	"rubric/internal/terminology"
)

// Count holds micro-averaged precision, recall and F1.
type Count struct {
	Gold      int     `json:"gold"`
	Proposed  int     `json:"proposed"`
	Right     int     `json:"right"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

func (c *Count) add(gold, proposed, right bool) {
	c.Gold, c.Proposed, c.Right = c.Gold+one(gold), c.Proposed+one(proposed), c.Right+one(right)
	c.Precision, c.Recall, c.F1 = ratio(c.Right, c.Proposed), ratio(c.Right, c.Gold), ratio(2*c.Right, c.Gold+c.Proposed)
}

// Share is how many of some gold codes met a condition.
type Share struct {
	Of    int     `json:"of"`
	Met   int     `json:"met"`
	Share float64 `json:"share"`
}

func (s *Share) add(met bool) {
	s.Of, s.Met = s.Of+1, s.Met+one(met)
	s.Share = ratio(s.Met, s.Of)
}

func one(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Report is the result on a set of notes. Codes count once a note.
type Report struct {
	Notes     int   `json:"notes"`
	Diagnosis Count `json:"diagnosis"`
	Procedure Count `json:"procedure"`
	// Evidence is CodiEsp's X task, over the notes that have spans.
	Evidence Count `json:"evidence"`
	// LeadTerms is for diagnoses, by exact span, as the first step finds them.
	LeadTerms Count `json:"lead_terms"`
	// CodedLeadTerms keeps only those of the likely codes.
	CodedLeadTerms Count `json:"lead_terms_of_likely_codes"`
	// Unseen is for the codes that no lesson had.
	Unseen     Count `json:"unseen_codes"`
	FirstTen   Share `json:"gold_in_first_10"`
	FirstFifty Share `json:"gold_in_first_50"`
	// Steps follows the gold codes that have spans. Each step keeps only what the last one did.
	Steps struct {
		Lead      Share `json:"lead_term_found"`
		Candidate Share `json:"code_looked_up"`
		Chosen    Share `json:"code_chosen"`
		Evidence  Share `json:"evidence_right"`
	} `json:"steps"`
	WithFeedback Effort `json:"with_feedback"`
	OneShot      Effort `json:"without_feedback"`
	// Gain is what feedback changes, note by note.
	Gain struct {
		Precision  Mean `json:"precision_at_full_recall"`
		Iterations Mean `json:"iterations_to_full_recall"`
		Average    Mean `json:"average_precision"`
	} `json:"gain_from_feedback"`
	KnownCodes int     `json:"known_codes"`
	Seconds    float64 `json:"seconds"`
}

// Run codes the lessons' notes and scores them.
func Run(ctx context.Context, coder notes.Coder, lessons []notes.Lesson) (*Report, error) {
	const batch = 256 // bounds memory, since each reading ranks every known code
	began, known := time.Now(), coder.Model.Codes()
	r := &Report{Notes: len(lessons), KnownCodes: len(known)}
	for some := range slices.Chunk(lessons, batch) {
		readings, efforts := make([]notes.Reading, len(some)), make([][2]review, len(some))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(cores.Count)
		for i, lesson := range some {
			group.Go(func() (err error) {
				readings[i], err = coder.Read(ctx, lesson.Text, true)
				efforts[i] = simulate(coder, readings[i], goldOf(lesson), known)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		for i, lesson := range some {
			r.Add(lesson, readings[i], known)
			r.addReviews(efforts[i])
		}
	}
	r.Seconds = time.Since(began).Seconds()
	return r, nil
}

// plain lets codes be compared exactly, but for case and the dot.
func plain(c notes.Code) notes.Code {
	return notes.Code{Kind: c.Kind, Value: strings.ToUpper(strings.ReplaceAll(c.Value, ".", ""))}
}

func goldOf(lesson notes.Lesson) map[notes.Code][]notes.Label {
	gold := map[notes.Code][]notes.Label{}
	for _, label := range lesson.Labels {
		gold[plain(label.Code)] = append(gold[plain(label.Code)], label)
	}
	return gold
}

func plainSet(codes []notes.Code) map[notes.Code]bool {
	set := make(map[notes.Code]bool, len(codes))
	for _, c := range codes {
		set[plain(c)] = true
	}
	return set
}

// Add scores one note's reading.
func (r *Report) Add(lesson notes.Lesson, reading notes.Reading, known []notes.Code) {
	gold, seen := goldOf(lesson), plainSet(known)
	placed := slices.ContainsFunc(lesson.Labels, func(l notes.Label) bool { return l.Spans != nil })
	tally := func(code notes.Code, labels []notes.Label, p notes.Proposal, rank int) {
		isGold, likely := labels != nil, p.LikelyAt(p.Probability)
		kind := &r.Diagnosis
		if code.Kind == terminology.Procedure {
			kind = &r.Procedure
		}
		kind.add(isGold, likely, isGold && likely)
		if !seen[code] {
			r.Unseen.add(isGold, likely, isGold && likely)
		}
		if placed {
			r.Evidence.add(isGold, likely, likely && explains(p, labels))
		}
		if isGold {
			r.FirstTen.add(rank <= 10)
			r.FirstFifty.add(rank <= 50)
		}
		if isGold && placed {
			r.followSteps(labels, p, reading.Leads)
		}
	}
	for i, p := range reading.Proposals {
		tally(plain(p.Code), gold[plain(p.Code)], p, i+1)
		delete(gold, plain(p.Code))
	}
	const unranked = 1 << 30
	for code, labels := range gold {
		tally(code, labels, notes.Proposal{}, unranked)
	}
	r.addLeads(lesson, reading)
}

// explains reports whether a mention holds a gold span with few characters to spare on each side.
func explains(p notes.Proposal, labels []notes.Label) bool {
	const spare = 10
	for _, m := range p.Mentions {
		for _, label := range labels {
			got, want := m.Spans.Hull(), label.Spans.Hull()
			if before, after := want.Start-got.Start, got.End-want.End; label.Spans != nil && min(before, after) >= 0 && max(before, after) <= spare {
				return true
			}
		}
	}
	return false
}

func (r *Report) followSteps(labels []notes.Label, p notes.Proposal, leads []notes.Lead) {
	inEvidence := func(s notes.Span) bool {
		return slices.ContainsFunc(labels, func(l notes.Label) bool { return l.Spans.Overlaps(s) })
	}
	lookedUp := slices.ContainsFunc(p.Mentions, func(m notes.Mention) bool { return inEvidence(m.Lead) })
	chosen := lookedUp && p.LikelyAt(p.Probability)
	r.Steps.Lead.add(lookedUp || slices.ContainsFunc(leads, func(l notes.Lead) bool { return inEvidence(l.Span) }))
	r.Steps.Candidate.add(lookedUp)
	r.Steps.Chosen.add(chosen)
	r.Steps.Evidence.add(chosen && explains(p, labels))
}

func (r *Report) addLeads(lesson notes.Lesson, reading notes.Reading) {
	gold, found, coded := map[notes.Span]bool{}, map[notes.Span]bool{}, map[notes.Span]bool{}
	for _, label := range lesson.Labels {
		if label.Kind == terminology.Diagnosis && label.Lead.End > 0 {
			gold[label.Lead] = true
		}
	}
	if len(gold) == 0 {
		return
	}
	for _, lead := range reading.Leads {
		if lead.Kind == terminology.Diagnosis {
			found[lead.Span] = true
		}
	}
	for _, p := range reading.Proposals {
		for _, m := range p.Mentions {
			if p.Kind == terminology.Diagnosis && p.LikelyAt(p.Probability) {
				coded[m.Lead] = true
			}
		}
	}
	for count, spans := range map[*Count]map[notes.Span]bool{&r.LeadTerms: found, &r.CodedLeadTerms: coded} {
		for span := range spans {
			count.add(false, true, gold[span])
		}
		for range gold {
			count.add(true, false, false)
		}
	}
}
