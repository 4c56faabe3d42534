package gate

import (
	"math"
	"math/rand/v2"
	"testing"

	"rubric/internal/align"
	"rubric/internal/evaluate"
	"rubric/internal/uncertainty"
)

const splits = 200

// halves calls visit with 200 seeded random splits of items.
func halves[T any](items []T, visit func(first, second []T)) {
	random := rand.New(rand.NewPCG(6, 6))
	for range splits {
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		visit(items[:len(items)/2], items[len(items)/2:])
	}
}

// hindsight is the most terms that any threshold accepts within an error rate.
func hindsight(trials []uncertainty.Trial, maxError float64) (most int) {
	for _, t := range trials {
		if cut := uncertainty.Apply(trials, math.Nextafter(t.Entropy, math.Inf(1))); float64(cut.Wrong) <= maxError*float64(cut.Accepted) {
			most = max(most, cut.Accepted)
		}
	}
	return most
}

// checkSplits calibrates on half of a set, and checks the promises on real predictions.
func checkSplits(t *testing.T, engine *align.Engine, outcomes []evaluate.Outcome) {
	trials := evaluate.Trials(outcomes, engine.Level)
	for _, maxError := range []float64{0.01, 0.02, 0.05} {
		broken, certified, accepted := 0, 0, 0
		halves(trials, func(half, _ []uncertainty.Trial) {
			if cut, ok := (uncertainty.Promise{MaxError: maxError, Confidence: 0.95}).Choose(half); ok {
				whole := uncertainty.Apply(trials, cut.Threshold)
				certified, accepted = certified+1, accepted+whole.Accepted
				if float64(whole.Wrong) > maxError*float64(whole.Accepted) {
					broken++
				}
			}
		})
		mean := float64(accepted) / splits
		t.Logf("promise %.0f%%: certified in %d splits, broken in %d, %.1f%% automated", 100*maxError, certified, broken, 100*mean/float64(len(trials)))
		if broken > splits/20 {
			t.Error("the promise is broken in more than 5% of splits")
		}
		if maxError == 0.05 && len(trials) > 2000 {
			best := float64(hindsight(trials, 0.035))
			if t.Logf("that is %.0f%% of hindsight at 3.5%%", 100*mean/best); mean < 0.8*best {
				t.Error("the guarantee costs too much automation")
			}
		}
	}

	var answers []float64
	for _, o := range outcomes {
		answers = append(answers, evaluate.NewGold(engine.System, engine.Dictionary, o.Gold).Probability(o.Prediction, engine.Level))
	}
	for _, nominal := range []float64{0.9, 0.95} {
		var sum, squares float64
		halves(answers, func(half, other []float64) {
			floor, covered := uncertainty.ConformalFloor(half, nominal), 0.0
			for _, p := range other {
				if p >= floor {
					covered += 1 / float64(len(other))
				}
			}
			sum, squares = sum+covered, squares+covered*covered
		})
		// The expectation is only just above nominal, so the mean of 200 falls either side of it by chance.
		mean := sum / splits
		standardError := math.Sqrt(max(squares/splits-mean*mean, 0) / splits)
		if t.Logf("conformal %.0f%%: covers %.2f%% ± %.2f", 100*nominal, 100*mean, 100*standardError); mean < nominal-3*standardError {
			t.Error("coverage is below nominal")
		}
	}
}
