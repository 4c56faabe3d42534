package score

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"rubric/internal/notes"
)

// Effort is what it takes a coder who is never wrong to reach all of a note's
// codes, as a mean over notes. Only the codes that lessons had are ranked or sought.
type Effort struct {
	Notes      int     `json:"notes"`
	Precision  float64 `json:"precision_at_full_recall"`
	Iterations float64 `json:"iterations_to_full_recall"`
	// Precision at each sought code, averaged. Unlike the others it does not hang on a note's last code alone.
	Average float64 `json:"average_precision"`
}

type review struct {
	sought, iterations int
	average            float64
}

func (e *Effort) add(r review) {
	if r.sought > 0 {
		e.Notes++
		e.Average += (r.average - e.Average) / float64(e.Notes)
		e.Precision += (ratio(r.sought, r.iterations) - e.Precision) / float64(e.Notes)
		e.Iterations += (float64(r.iterations) - e.Iterations) / float64(e.Notes)
	}
}

// Mean is a running mean (Welford, 1962), with the half-width of its 95% interval.
type Mean struct {
	Mean   float64 `json:"mean"`
	Margin float64 `json:"margin"`

	count, squares float64
}

func (m *Mean) add(x float64) {
	m.count++
	step := x - m.Mean
	m.Mean += step / m.count
	m.squares += step * (x - m.Mean)
	m.Margin = 1.96 * math.Sqrt(m.squares/max(m.count-1, 1)/m.count)
}

func (r *Report) addReviews(reviews [2]review) {
	with, without := reviews[0], reviews[1]
	r.WithFeedback.add(with)
	r.OneShot.add(without)
	if with.sought > 0 {
		r.Gain.Precision.add(ratio(with.sought, with.iterations) - ratio(without.sought, without.iterations))
		r.Gain.Average.add(with.average - without.average)
		r.Gain.Iterations.add(float64(with.iterations - without.iterations))
	}
}

// simulate reviews a note with the coder's answers fed back, and then without.
func simulate(coder notes.Coder, reading notes.Reading, gold map[notes.Code][]notes.Label, known []notes.Code) (reviews [2]review) {
	seen, sought := plainSet(known), 0
	for code := range gold {
		sought += one(seen[code])
	}
	for i, feedback := range []bool{true, false} {
		session, found, iterations := coder.Review(reading), 0, 0
		average := 0.0
		for found < sought {
			p, more := session.Next()
			if !more {
				iterations = len(known) // the dictionary lacks a code that is sought
				break
			}
			code := plain(p.Code)
			iterations, found = iterations+one(seen[code]), found+one(seen[code] && gold[code] != nil)
			if seen[code] && gold[code] != nil {
				average += ratio(found, iterations) / float64(sought)
			}
			if feedback && seen[code] {
				session.Answer(p.Code, gold[code] != nil)
			} else {
				session.Pass(p.Code)
			}
		}
		reviews[i] = review{sought, iterations, average}
	}
	return reviews
}

// Print writes the parts of a report that the labels allow.
func (r *Report) Print(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%d notes\tGold\tProposed\tPrecision\tRecall\tF1\n", r.Notes)
	count := func(name string, c Count) {
		if c.Gold > 0 {
			fmt.Fprintf(out, "%s\t%d\t%d\t%.3f\t%.3f\t%.3f\n", name, c.Gold, c.Proposed, c.Precision, c.Recall, c.F1)
		}
	}
	count("Diagnoses", r.Diagnosis)
	count("Procedures", r.Procedure)
	count("Code with evidence", r.Evidence)
	count("Diagnosis lead terms", r.LeadTerms)
	count("  of likely codes only", r.CodedLeadTerms)
	if r.KnownCodes > 0 {
		count("Codes never seen in lessons", r.Unseen)
	}
	fmt.Fprintf(out, "\nGold codes among a note's first 10 proposals: %.1f%%. Missed in the first 50: %.1f%%.\n", 100*r.FirstTen.Share, 100-100*r.FirstFifty.Share)
	if s := r.Steps; s.Lead.Of > 0 {
		fmt.Fprintf(out, "Gold codes left after each step: lead term %.1f%%, look-up %.1f%%, choice %.1f%%, evidence %.1f%%.\n",
			100*s.Lead.Share, 100*s.Candidate.Share, 100*s.Chosen.Share, 100*s.Evidence.Share)
	}
	if r.OneShot.Notes > 0 {
		fmt.Fprintf(out, "\nTo full recall, over %d known codes\tPrecision\tIterations\tAverage precision\n", r.KnownCodes)
		fmt.Fprintf(out, "With feedback\t%.1f%%\t%.0f\t%.1f%%\n", 100*r.WithFeedback.Precision, r.WithFeedback.Iterations, 100*r.WithFeedback.Average)
		fmt.Fprintf(out, "Without\t%.1f%%\t%.0f\t%.1f%%\n", 100*r.OneShot.Precision, r.OneShot.Iterations, 100*r.OneShot.Average)
		p, n, a := r.Gain.Precision, r.Gain.Iterations, r.Gain.Average
		fmt.Fprintf(out, "Difference, with its 95%% interval\t%+.1f ± %.1f\t%+.1f ± %.1f\t%+.2f ± %.2f\n",
			100*p.Mean, 100*p.Margin, n.Mean, n.Margin, 100*a.Mean, 100*a.Margin)
	}
	return out.Flush()
}
