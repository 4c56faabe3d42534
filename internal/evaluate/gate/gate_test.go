package gate

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"rubric/internal/dataset"
	"rubric/internal/embed"
	"rubric/internal/evaluate"
	"rubric/internal/learn"
	"rubric/internal/testbed"
)

var (
	errorsFolder = flag.String("errors", "", "write each set's held-out errors to this folder")
	refit        = flag.Bool("refit", false, "rewrite the shipped weights")
	model        = flag.String("model", embed.Default, "the embedding model, or nothing to code lexically")
	slow         = flag.Bool("slow", false, "embed the large dictionaries too")
	ablate       = flag.Bool("ablate", false, "also score each set without each source of candidates")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHeldOutAccuracyKeepsItsFloors(t *testing.T) {
	folder := &Folder{Path: testbed.Shared(t, "data"), Quick: !*slow && !*refit}
	if *model != "" {
		var err error
		folder.Model, err = embed.Open(t.Context(), *model)
		check(t, err)
		defer folder.Model.Close()
	}
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			l, err := folder.Load(t.Context(), kind)
			check(t, err)
			teachers, err := folder.Teachers(t.Context(), l)
			check(t, err)
			var reports []evaluate.Report
			for i, set := range l.Own {
				ranker := set.HeldOut(teachers, l.Prior)
				rankers := []*learn.Ranker{ranker}
				if folds := l.Sets[i].Folds; folds > 0 {
					rankers = set.CrossValidated(teachers, l.Prior, folds)
				}
				outcomes := set.Score(rankers...)
				r, floors := set.Report(outcomes), l.Sets[i].Floors
				reports = append(reports, r)
				if set.Lexical != nil {
					reports = append(reports, set.Lexical.Report(set.Lexical.Score(rankers...)))
				}
				if *ablate {
					reduced, err := set.Ablate(t.Context(), ranker)
					check(t, err)
					reports = append(reports, reduced...)
				}
				t.Run("splits of "+set.Name, func(t *testing.T) { checkSplits(t, l.Engine, outcomes) })
				if r.Accuracy < floors.Accuracy || r.AutoAccepted < floors.AutoAccepted ||
					r.Precision < floors.Precision || r.CalibrationError > floors.CalibrationError {
					t.Errorf("%s is past its floors, %+v", set.Name, floors)
				}
				if *errorsFolder != "" {
					var file bytes.Buffer
					check(t, evaluate.WriteErrors(&file, dataset.CSV, l.Engine.System, l.Engine.Dictionary, outcomes, r.Threshold))
					check(t, os.WriteFile(filepath.Join(*errorsFolder, set.Name+".csv"), file.Bytes(), 0o644))
				}
			}
			t.Log("\n" + evaluate.Compare(reports))
			if *refit {
				weights, err := evaluate.Fit(teachers, l.Prior).JSON()
				check(t, err)
				check(t, os.WriteFile(filepath.Join(testbed.Root(t), l.Weights), weights, 0o644))
			}
		})
	}
}
