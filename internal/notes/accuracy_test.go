package notes_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"rubric/internal/notes"
	"rubric/internal/notes/score"
)

var curve = flag.Bool("curve", false, "print the learning curve, which takes a minute or two")

// checkFloors takes, by name, a figure and the least that it may be.
func checkFloors(t *testing.T, report *score.Report, floors map[string][2]float64) {
	var printed strings.Builder
	_ = report.Print(&printed) // a Builder never fails
	t.Log("\n", printed.String())
	for name, f := range floors {
		if f[0] < f[1] {
			t.Errorf("%s is %.3f, under its floor of %.3f", name, f[0], f[1])
		}
	}
}

func TestFloorsOnCodiEsp(t *testing.T) {
	t.Parallel()
	library := library2018(t)
	coder := notes.Coder{Library: library, Model: must(library.Learn(t.Context(), sharedLessons(t, "codiesp/train-")))}
	r := must(score.Run(t.Context(), coder, sharedLessons(t, "codiesp/dev-")))
	checkFloors(t, r, map[string][2]float64{
		"diagnosis F1": {r.Diagnosis.F1, 0.72}, "procedure F1": {r.Procedure.F1, 0.555}, "evidence F1": {r.Evidence.F1, 0.65},
		"lead term F1": {r.LeadTerms.F1, 0.81}, "precision at full recall": {r.WithFeedback.Precision, 0.35},
		"iterations to full recall, negated": {-r.WithFeedback.Iterations, -160},
	})
}

func TestFloorOnEnglishWithNoTraining(t *testing.T) {
	t.Parallel()
	r := must(score.Run(t.Context(), notes.Coder{Library: library2025(t)}, sharedLessons(t, "aci/")))
	checkFloors(t, r, map[string][2]float64{"gold in the first ten": {r.FirstTen.Share, 0.65}})
}

// The curve is scored on every fifth note of the training set, so it never looks at dev.
func TestLearningCurve(t *testing.T) {
	if !*curve {
		t.Skip("run it with -curve")
	}
	library, lessons := library2018(t), sharedLessons(t, "codiesp/train-")
	var taught, held []notes.Lesson
	for i, l := range lessons {
		if i%5 == 0 {
			held = append(held, l)
		} else {
			taught = append(taught, l)
		}
	}
	last := -1.0
	for _, n := range []int{0, 10, 25, 100, 400} {
		// The file is in order of journal, so lessons are taken evenly from all of it.
		var some []notes.Lesson
		for i := range n {
			some = append(some, taught[i*len(taught)/n])
		}
		r := must(score.Run(t.Context(), notes.Coder{Library: library, Model: must(library.Learn(t.Context(), some))}, held))
		t.Logf("%3d lessons: diagnosis %.3f, procedure %.3f, evidence %.3f, lead terms %.3f", n, r.Diagnosis.F1, r.Procedure.F1, r.Evidence.F1, r.LeadTerms.F1)
		if r.Diagnosis.F1 <= last {
			t.Errorf("%d lessons did no better than fewer", n)
		}
		last = r.Diagnosis.F1
	}
}

func BenchmarkNotes(b *testing.B) {
	library, train, dev := library2018(b), sharedLessons(b, "codiesp/train-"), sharedLessons(b, "codiesp/dev-")
	coder := notes.Coder{Library: library}
	b.Run("learn", func(b *testing.B) {
		for b.Loop() {
			coder.Model = must(library.Learn(b.Context(), train))
		}
	})
	if coder.Model == nil {
		coder.Model = must(library.Learn(b.Context(), train))
	}
	// On one core. Use -benchtime 1x, since a second pass finds every phrase in the cache.
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			for _, l := range dev {
				must(coder.Read(b.Context(), l.Text, true))
			}
		}
		b.ReportMetric(float64(b.N*len(dev))/b.Elapsed().Seconds(), "notes/s")
	})
	b.Run("next-proposal", func(b *testing.B) {
		reading := must(coder.Read(b.Context(), dev[0].Text, true))
		for b.Loop() {
			review := coder.Review(reading)
			for _, p := range reading.Proposals[:20] {
				review.Answer(p.Code, p.Probability > 0.6)
			}
			review.Next()
		}
	})
	var all strings.Builder
	for i := 0; all.Len() < notes.MaxBytes; i++ {
		all.WriteString(train[i%len(train)].Text + "\n")
	}
	for _, size := range []int{notes.MaxBytes / 16, notes.MaxBytes / 4, notes.MaxBytes} {
		b.Run(fmt.Sprintf("long-%dKB", size>>10), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				must(coder.Read(b.Context(), all.String()[:size], true))
			}
		})
	}
}
