package score

import (
	"math"
	"testing"

	"rubric/internal/notes"
)

func TestCodiEspsRules(t *testing.T) {
	code := func(value string) notes.Code { return notes.Code{Kind: "diagnosis", Value: value} }
	spans := func(start, end int) notes.Spans { return notes.Spans{{Start: start, End: end}} }
	proposal := func(value string, p float64, at notes.Spans) notes.Proposal {
		return notes.Proposal{Code: code(value), Probability: p, Mentions: []notes.Mention{{Spans: at}}}
	}
	lesson := notes.Lesson{Labels: []notes.Label{
		{Code: code("a00.1"), Spans: spans(20, 30)}, {Code: code("A00.1"), Spans: spans(90, 95)}, // counts once
		{Code: code("B00.1"), Spans: spans(40, 50)}, {Code: code("C00.1"), Spans: spans(60, 70)},
		{Code: code("D00.1"), Spans: spans(80, 85)}, {Code: code("E00.1"), Spans: spans(0, 5)},
	}}
	var r Report
	r.Add(lesson, notes.Reading{Proposals: []notes.Proposal{
		proposal("A00.1", 0.9, append(spans(10, 12), spans(38, 40)...)), // ten to spare on each side
		proposal("B00.1", 0.9, spans(29, 50)),                           // eleven
		proposal("C00.1", 0.9, spans(61, 70)),                           // cut short
		proposal("D00", 0.9, spans(80, 85)),                             // a parent earns nothing
		proposal("E00.1", 0.1, spans(0, 5)),                             // not likely
	}}, nil)
	if d := r.Diagnosis; d.Gold != 5 || d.Proposed != 4 || d.Right != 3 || math.Abs(d.F1-2.0/3) > 1e-9 {
		t.Errorf("diagnoses: %+v", d)
	}
	if r.Evidence.Right != 1 || r.FirstTen.Met != 4 {
		t.Errorf("evidence %+v, first ten %+v", r.Evidence, r.FirstTen)
	}
}

func TestAMeansInterval(t *testing.T) {
	var m Mean
	for _, x := range []float64{2, 4, 4, 4, 5, 5, 7, 9} {
		m.add(x)
	}
	// The sample variance is 32/7, so the margin is 1.96 · √(32/7/8).
	if math.Abs(m.Mean-5) > 1e-9 || math.Abs(m.Margin-1.48162) > 1e-5 {
		t.Errorf("%+v", m)
	}
}
