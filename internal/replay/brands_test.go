package replay_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"rubric/internal/align"
	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/evaluate"
	"rubric/internal/learn"
	"rubric/internal/terminology"
	"rubric/internal/terminology/atc"
	"rubric/internal/testbed"
)

func sharedFile(t *testing.T, path string) dataset.File {
	return dataset.File{Name: path, Path: testbed.Shared(t, "data/"+path)}
}

// misspellings makes one typing error of each kind, anywhere in a word.
func misspellings(word string, random *rand.Rand) []string {
	at := func() int { return random.IntN(len(word) - 1) }
	letter := func() string { return string(rune('a' + random.IntN(26))) }
	a, b, c, d := at(), at(), at(), at()
	return []string{word[:a] + word[a+1:], word[:b] + letter() + word[b:], word[:c] + letter() + word[c+1:], word[:d] + word[d+1:d+2] + word[d:d+1] + word[d+2:]}
}

// Without the registers, many of the names reported to the FDA are brands that Rubric does not know.
func TestOneDecisionTeachesAnUnknownBrandAndHarmsNothingElse(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	d := apptest.Must(atc.System.Read(ctx, []dataset.File{sharedFile(t, "atc/atc-2026.csv")}, nil))
	engine := apptest.Must(align.New(atc.System, d, nil))
	rows := apptest.Must(evaluate.Read(ctx, sharedFile(t, "labelled/atc-faers.csv")))
	level, random := atc.System.ScoringLevel, rand.New(rand.NewPCG(1, 2))

	archive, taught := learn.NewArchive(), []string{}
	var variants []evaluate.Row
	for _, o := range apptest.Must(evaluate.Run(ctx, engine, rows)) {
		brand, id := o.Term.Verbatim, d.Find(o.Gold[0])
		unknown := !o.Right[level] && len(brand) > 3 && strings.Trim(brand, "abcdefghijklmnopqrstuvwxyz") == ""
		if !unknown || id == terminology.None || !d.Concepts[id].Codable || slices.Contains(taught, brand) {
			continue
		}
		taught = append(taught, brand)
		lesson := engine.Lesson(terminology.Term{Verbatim: brand + " 15mg capsule"}, o.Gold[:1])
		lesson.ID, lesson.Taught, lesson.Decision = int64(len(taught)), 1, 1
		archive.Add(lesson)
		for _, verbatim := range append(misspellings(brand, random), brand, brand+" 30 mg", brand+" tablets", "INJ "+strings.ToUpper(brand)+" 2 mg/mL", brand+" fastab") {
			variants = append(variants, evaluate.Row{Term: terminology.Term{Verbatim: verbatim}, Gold: o.Gold[:1]})
		}
	}
	unrelated := slices.DeleteFunc(rows, func(r evaluate.Row) bool {
		return slices.ContainsFunc(taught, func(brand string) bool { return strings.Contains(r.Term.Verbatim, brand) })
	})
	count := func(rows []evaluate.Row) (right, wrongAuto int) {
		for _, o := range apptest.Must(evaluate.Run(ctx, engine, rows)) {
			if o.Right[level] {
				right++
			} else if o.Prediction.Accepted(atc.System.Threshold) {
				wrongAuto++
			}
		}
		return right, wrongAuto
	}
	rightBefore, wrongBefore := count(unrelated)
	engine.Memory = archive.At(1, 0)
	rightAfter, wrongAfter := count(unrelated)
	first, wrong := count(variants)
	t.Logf("%d brands: %d of %d variants get the code first, and %d are auto-accepted wrongly", len(taught), first, len(variants), wrong)
	t.Logf("of %d unrelated terms, %d were right and %d are", len(unrelated), rightBefore, rightAfter)
	if len(taught) < 50 || 10*first < 9*len(variants) || rightAfter < rightBefore || wrongAfter > wrongBefore {
		t.Error("that is short of 90% of the variants of 50 brands, at no cost to other terms")
	}
}
