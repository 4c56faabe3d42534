package evaluate

import (
	"context"
	"slices"

	"rubric/internal/align"
	"rubric/internal/learn"
	"rubric/internal/terminology"
)

const (
	// setWeight is how many terms every set counts as, so that a large one
	// does not drown the habits of the others.
	setWeight = 1000
	// priorPull trusts a starting weight to about ±1.
	priorPull = 1
)

// Set is a labelled set with its candidates found and verified, which is the
// slow part and does not depend on the ranker. Sets may differ in their system.
type Set struct {
	Name     string
	engine   *align.Engine
	rows     []Row
	cases    []*align.Case
	examples []learn.Example
	// Lexical is the same set without dense search, or nil if it had none.
	Lexical *Set
}

// Examine prepares a set to be scored.
func Examine(ctx context.Context, name string, engine *align.Engine, rows []Row) (*Set, error) {
	cases, err := engine.Examine(ctx, Terms(engine.Rules, rows))
	return &Set{Name: name, engine: engine, rows: rows, cases: cases}, err
}

// NewSet prepares a set to be scored and learned from. If the engine has dense
// search the set also teaches without it, so that the weights hold where there
// is no embedding model.
func NewSet(ctx context.Context, name string, engine *align.Engine, rows []Row) (*Set, error) {
	s, err := Examine(ctx, name, engine, rows)
	if err != nil {
		return nil, err
	}
	weight := setWeight / float64(len(rows))
	if engine.Dense != nil {
		lexical := *engine
		lexical.Dense = nil
		if s.Lexical, err = NewSet(ctx, name+", lexical", &lexical, rows); err != nil {
			return nil, err
		}
		weight /= 2
		for _, example := range s.Lexical.examples {
			example.Weight = weight
			s.examples = append(s.examples, example)
		}
	}
	for i, c := range s.cases {
		s.examples = append(s.examples, Example(engine, c, rows[i].Gold, weight))
	}
	return s, nil
}

// Example turns a case into the options that align.Engine.Score would weigh.
// An option that is right at the coding level beats one that is right only at
// the scoring level, or the ranker would never learn to tell a class's members apart.
func Example(engine *align.Engine, c *align.Case, codes []string, weight float64) learn.Example {
	example := learn.Example{None: c.None, Weight: weight}
	var units []terminology.ID
	for i, verdict := range c.Verdicts {
		if verdict.Pruned != "" {
			continue
		}
		unit := engine.Dictionary.At(c.Evidence[i].Concept, engine.System.CodingLevel)
		at := slices.Index(units, unit)
		if at < 0 {
			at, units, example.Options = len(units), append(units, unit), append(example.Options, learn.Option{})
		}
		example.Options[at].Candidates = append(example.Options[at].Candidates, verdict.Features)
	}
	gold, level := NewGold(engine.System, engine.Dictionary, codes), engine.System.CodingLevel
	if !slices.ContainsFunc(units, func(unit terminology.ID) bool { return gold.Accepts(unit, level) }) {
		level = engine.System.ScoringLevel
	}
	for i, unit := range units {
		example.Options[i].Right = gold.Accepts(unit, level)
	}
	return example
}

// Rankers holds a ranker for each fold of a set. Row i is in fold i modulo their number.
type Rankers []*learn.Ranker

// Score marks each row under its fold's ranker.
func (s *Set) Score(rankers Rankers) []Outcome {
	engine := *s.engine
	predictions := make([]align.Prediction, len(s.cases))
	for i, c := range s.cases {
		engine.Ranker = rankers[i%len(rankers)]
		predictions[i] = engine.Score(c)
	}
	return Mark(engine.System, engine.Dictionary, s.rows, predictions)
}

// Report summarises the set's outcomes at its system's default threshold.
func (s *Set) Report(outcomes []Outcome) Report {
	report := Summarise(s.engine.System, outcomes, s.engine.System.Threshold)
	report.Name = s.Name
	return report
}

// Fit fits a ranker to all the sets, weighted equally.
func Fit(sets []*Set, prior *learn.Ranker) *learn.Ranker {
	var examples []learn.Example
	for _, s := range sets {
		examples = append(examples, s.examples...)
	}
	return learn.Fit(examples, prior, priorPull)
}

// HeldOut fits, for each fold, a ranker that has not seen it. With one fold or
// none, that is a ranker of the other sets alone. prior must not have been
// fitted to this set, so the shipped weights will not do.
func (s *Set) HeldOut(sets []*Set, prior *learn.Ranker, folds int) Rankers {
	others := slices.DeleteFunc(slices.Clone(sets), func(other *Set) bool { return other == s })
	rankers := make(Rankers, max(folds, 1))
	for fold := range rankers {
		rest := &Set{}
		for i, example := range s.examples {
			// With dense search a row has two examples, a whole set apart.
			if i%len(s.rows)%len(rankers) != fold {
				rest.examples = append(rest.examples, example)
			}
		}
		rankers[fold] = Fit(append(others, rest), prior)
	}
	return rankers
}

// Ablate reports the set once without each local source of candidates. The
// rankers are not refitted.
func (s *Set) Ablate(ctx context.Context, rankers Rankers) ([]Report, error) {
	sources := []align.Source{align.SourceRules, align.SourceBM25, align.SourceGrams}
	if s.engine.Dense != nil {
		sources = append(sources, align.SourceDense)
	}
	var reports []Report
	for _, source := range sources {
		engine := *s.engine
		engine.Without = append(slices.Clone(engine.Without), source)
		reduced, err := Examine(ctx, "  without "+string(source), &engine, s.rows)
		if err != nil {
			return nil, err
		}
		reports = append(reports, reduced.Report(reduced.Score(rankers)))
	}
	return reports, nil
}

// Ablate reports the rows without each local source of candidates, under the engine's own ranker.
func Ablate(ctx context.Context, engine *align.Engine, rows []Row) ([]Report, error) {
	return (&Set{engine: engine, rows: rows}).Ablate(ctx, Rankers{engine.Ranker})
}
