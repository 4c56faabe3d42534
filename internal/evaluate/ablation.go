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
		reduced := *engine
		reduced.Without = append(slices.Clone(engine.Without), source)
		outcomes, err := Run(ctx, &reduced, rows)
		if err != nil {
			return nil, err
		}
		report := Summarise(engine.System, outcomes, threshold)
		report.Name = "without " + string(source)
		reports = append(reports, report)
	}
	return reports, nil
}
