package gate

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"rubric/internal/dataset"
	"rubric/internal/evaluate"
)

// Result is how a set fares under weights that were not fitted to it.
type Result struct {
	SetPlan
	Outcomes []evaluate.Outcome
	// Reports holds the set's own, then those without some source of candidates.
	Reports []evaluate.Report
}

// Score scores each of a system's sets. ablate adds a report without each source.
func (f *Folder) Score(ctx context.Context, l *Loaded, ablate bool) ([]Result, error) {
	teachers, err := f.teachers(ctx, l)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(l.own))
	for i, set := range l.own {
		rankers := set.HeldOut(teachers, l.prior, l.Sets[i].Folds)
		r := Result{SetPlan: l.Sets[i], Outcomes: set.Score(rankers)}
		r.Reports = append(r.Reports, set.Report(r.Outcomes))
		if set.Lexical != nil {
			r.Reports = append(r.Reports, set.Lexical.Report(set.Lexical.Score(rankers)))
		}
		if ablate {
			reduced, err := set.Ablate(ctx, rankers)
			if err != nil {
				return nil, err
			}
			r.Reports = append(r.Reports, reduced...)
		}
		results[i] = r
	}
	return results, nil
}

// Table lays the results out for a terminal.
func Table(results []Result) string {
	var reports []evaluate.Report
	for _, r := range results {
		reports = append(reports, r.Reports...)
	}
	return evaluate.Compare(reports)
}

// WriteErrors writes a file of each set's errors into a folder.
func (l *Loaded) WriteErrors(results []Result, folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, r := range results {
		var file bytes.Buffer
		if err := evaluate.WriteErrors(&file, dataset.CSV, l.Engine.System, l.Engine.Dictionary, r.Outcomes, r.Reports[0].Threshold); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, r.Reports[0].Name+".csv"), file.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Refit rewrites a system's shipped weights, under the repository's root, from all that it learns from.
func (f *Folder) Refit(ctx context.Context, l *Loaded, root string) error {
	teachers, err := f.teachers(ctx, l)
	if err != nil {
		return err
	}
	weights, err := evaluate.Fit(teachers, l.prior).JSON()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, l.Weights), weights, 0o644)
}
