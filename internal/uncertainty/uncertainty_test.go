package uncertainty

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 5e-5 {
		t.Errorf("%s = %.5f, want %.5f", what, got, want)
	}
}

func TestEntropyOfASoftmax(t *testing.T) {
	near(t, "entropy", Entropy(Softmax([]float64{1000 + 2*math.Ln2, 1000, 1000}, 2)), 1.5)
}

func TestCalibrationErrorWeighsBinsBySize(t *testing.T) {
	got := CalibrationError([]float64{1, 0.9, 0.95, 0.25}, []bool{true, true, false, true})
	near(t, "error", got, (0.85+0.75)/4)
}

func TestIntervalMatchesClosedFormsAndTables(t *testing.T) {
	low, high := Interval(0, 100, 0.95)
	near(t, "low of 0/100", low, 0)
	near(t, "high of 0/100", high, 1-math.Pow(0.025, 0.01))
	low, high = Interval(5, 20, 0.95)
	near(t, "low of 5/20", low, 0.08657)
	near(t, "high of 5/20", high, 0.49105)
	near(t, "tail", binomialTail(1, 10, 0.1), math.Pow(0.9, 10)+math.Pow(0.9, 9))
}

func TestKappa(t *testing.T) {
	near(t, "kappa", Kappa([]string{"a", "a", "b", "b"}, []string{"a", "b", "b", "b"}), 0.5)
}

func rightTrials(n int) []Trial {
	trials := make([]Trial, n)
	for i := range trials {
		trials[i] = Trial{Entropy: float64(i) / float64(n), Eligible: true, Right: true}
	}
	return trials
}

func TestFiftyNineRightLabelsCertifyFivePercent(t *testing.T) {
	promise := Promise{0.05, 0.95} // 0.95⁵⁹ < 0.05 < 0.95⁵⁸
	if _, ok := promise.Choose(rightTrials(58)); ok {
		t.Error("58 labels were enough")
	}
	if cut, ok := promise.Choose(rightTrials(59)); !ok || cut.Accepted != 59 {
		t.Errorf("59 labels gave %+v, %v", cut, ok)
	}
	for have, want := range map[int]int{0: 59, 20: 39} {
		if more, ok := promise.MoreLabels(rightTrials(have)); !ok || more != want {
			t.Errorf("with %d labels it asks for %d more (%v), want %d", have, more, ok, want)
		}
	}
}

func TestMoreLabelsCannotMendAHighErrorRate(t *testing.T) {
	trials := rightTrials(400)
	for i := range trials {
		trials[i].Right = i%5 != 0
	}
	if more, ok := (Promise{0.05, 0.95}).MoreLabels(trials); ok {
		t.Errorf("it asks for %d more", more)
	}
}

func TestEarlyMislabelledTermsDoNotEndTheSearch(t *testing.T) {
	trials := rightTrials(400)
	trials[0].Right, trials[1].Right, trials[2].Right = false, false, false
	if cut, _ := (Promise{0.05, 0.95}).Choose(trials); cut.Accepted != 400 || cut.Wrong != 3 {
		t.Errorf("chose %+v", cut)
	}
}

func TestEqualEntropiesStayTogether(t *testing.T) {
	trials := slices.Repeat([]Trial{{0.1, true, true}, {0.3, true, true}, {0.3, true, false}, {0, false, false}}, 200)
	if cut, _ := (Promise{0.05, 0.95}).Choose(trials); cut != (Cut{0.2, 200, 0}) {
		t.Errorf("chose %+v", cut)
	}
}

// Entropy is uniform on (0, 1), so each world's true error under a threshold is known.
func TestPromiseHoldsInKnownWorlds(t *testing.T) {
	worlds := map[string]struct{ chance, risk func(float64) float64 }{
		"rising":     {func(e float64) float64 { return 0.15 * e }, func(e float64) float64 { return 0.075 * e }},
		"just above": {func(float64) float64 { return 0.0501 }, func(float64) float64 { return 0.0501 }},
		"falling":    {func(e float64) float64 { return 0.07 - 0.039*e }, func(e float64) float64 { return 0.07 - 0.0195*e }},
	}
	const runs = 1000
	for name, world := range worlds {
		random, broken := rand.New(rand.NewPCG(1, 2)), 0
		for range runs {
			trials := make([]Trial, 600)
			for i := range trials {
				e := random.Float64()
				trials[i] = Trial{e, true, random.Float64() >= world.chance(e)}
			}
			if cut, ok := (Promise{0.05, 0.95}).Choose(trials); ok && world.risk(cut.Threshold) > 0.05 {
				broken++
			}
		}
		if t.Logf("%s: broken in %d of %d runs", name, broken, runs); broken > runs/20 {
			t.Fail()
		}
	}
}

func TestAuditsWithdrawFalsePromisesAndRarelyTrueOnes(t *testing.T) {
	withdrawn := func(rate float64) (times int) {
		random := rand.New(rand.NewPCG(3, 4))
		for range 200 {
			for n, wrong := 1, 0; n <= 500; n++ {
				if random.Float64() < rate {
					wrong++
				}
				if (Promise{0.02, 0.95}).Contradicts(wrong, n) {
					times++
					break
				}
			}
		}
		return times
	}
	if kept, broken := withdrawn(0.02), withdrawn(0.08); kept > 10 || broken < 195 {
		t.Errorf("of 200, withdrew %d true promises and %d false ones", kept, broken)
	}
}

func TestConformalFloorUsesTheFiniteSampleQuantile(t *testing.T) {
	answers := []float64{0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1}
	for coverage, want := range map[float64]float64{0.95: 0, 0.9: 0.1, 0.85: 0.1, 0.8: 0.2} {
		near(t, "floor", ConformalFloor(answers, coverage), want)
	}
}
