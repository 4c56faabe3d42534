package evaluate

import (
	"context"
	"slices"

	"rubric/internal/align"
)

// Ablate reports the rows once without each local source of candidates. The
// ranker is not refitted.
func Ablate(ctx context.Context, engine *align.Engine, rows []Row, threshold float64) ([]Report, error) {
	sources := []align.Source{align.SourceRules, align.SourceBM25, align.SourceGrams}
	if engine.Dense != nil {
		sources = append(sources, align.SourceDense)
	}
	var reports []Report
	for _, source := range sources {
		outcomes, err := Run(ctx, without(engine, source), rows)
		if err != nil {
			return nil, err
		}
		report := Summarise(engine.System, outcomes, threshold)
		report.Name = "without " + string(source)
		reports = append(reports, report)
	}
	return reports, nil
}

func without(engine *align.Engine, source align.Source) *align.Engine {
	reduced := *engine
	reduced.Without = append(slices.Clone(engine.Without), source)
	return &reduced
}
