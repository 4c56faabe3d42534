// Package evaluate measures a coder against labelled terms, and fits the
// shipped ranker to them. The command line and the pages share it.
package evaluate

import (
	"context"
	"slices"

	"rubric/internal/align"
	"rubric/internal/terminology"
)

// Row is a labelled term.
type Row struct {
	Term      terminology.Term
	Frequency int      // how many records it stands for
	Gold      []string // any of these codes is right
}

// Outcome is a prediction marked against its label.
type Outcome struct {
	Row
	Prediction align.Prediction
	// Right says whether the suggestion is right at each level, from the top
	// down to the coding level.
	Right []bool
	// The rest refer to the scoring level.
	Known  bool // the dictionary has a code that would be right
	Rank   int  // of the first right candidate, from 1; 0 if there is none
	Pruned bool // verification dropped a right candidate
}

// Run codes the rows and marks the results.
func Run(ctx context.Context, engine *align.Engine, rows []Row) ([]Outcome, error) {
	predictions, err := engine.Predict(ctx, Terms(engine.Rules, rows))
	if err != nil {
		return nil, err
	}
	return Mark(engine.System, engine.Dictionary, rows, predictions), nil
}

// Terms returns the rows' terms as a study would hold them.
func Terms(rules terminology.Rules, rows []Row) []terminology.Term {
	terms := make([]terminology.Term, len(rows))
	for i, row := range rows {
		terms[i] = rules.Narrow(row.Term)
	}
	return terms
}

// Mark compares each row with its prediction, whichever method made it.
func Mark(system *terminology.System, d *terminology.Dictionary, rows []Row, predictions []align.Prediction) []Outcome {
	outcomes := make([]Outcome, len(rows))
	for i, row := range rows {
		p, gold := predictions[i], NewGold(system, d, row.Gold)
		right := func(c align.Candidate) bool { return gold.Accepts(d.Find(c.Code), system.ScoringLevel) }
		outcomes[i] = Outcome{
			Row: row, Prediction: p, Known: gold.Known(),
			Rank: slices.IndexFunc(p.Candidates, right) + 1, Pruned: slices.ContainsFunc(p.Pruned, right),
		}
		for level := range system.CodingLevel + 1 {
			outcomes[i].Right = append(outcomes[i].Right, gold.Accepts(d.Find(p.Suggestion()), level))
		}
	}
	return outcomes
}
