package gate

import (
	"flag"
	"testing"

	"rubric/internal/embed"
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
			results, err := folder.Score(t.Context(), l, *ablate)
			check(t, err)
			t.Log("\n" + Table(results))
			for _, result := range results {
				r, floors := result.Reports[0], result.Floors
				if r.Accuracy < floors.Accuracy || r.AutoAccepted < floors.AutoAccepted ||
					r.Precision < floors.Precision || r.CalibrationError > floors.CalibrationError {
					t.Errorf("%s is past its floors, %+v", r.Name, floors)
				}
				t.Run("splits of "+r.Name, func(t *testing.T) { checkSplits(t, l.Engine, result.Outcomes) })
			}
			if *errorsFolder != "" {
				check(t, l.WriteErrors(results, *errorsFolder))
			}
			if *refit {
				check(t, folder.Refit(t.Context(), l, testbed.Root(t)))
			}
		})
	}
}
