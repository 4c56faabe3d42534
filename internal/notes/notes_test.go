package notes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/terminology"
	"rubric/internal/terminology/icd10cm"
	"rubric/internal/terminology/icd10pcs"
)

var sample = sync.OnceValue(func() *notes.Library {
	return libraryOf(must(icd10cm.System.Sample()), must(icd10pcs.System.Sample()))
})

func diagnosis(code string) notes.Code { return notes.Code{Kind: terminology.Diagnosis, Value: code} }

func read(t testing.TB, text string) notes.Reading {
	return must(notes.Coder{Library: sample()}.Read(t.Context(), text, true))
}

func TestEnglishIsCodedFromTheIndexAlone(t *testing.T) {
	for text, want := range map[string][]string{
		"She has alcoholic cirrhosis with ascites.":            {"K70.31 alcoholic cirrhosis with ascites"},
		"Osteoarthritis of the left knee.":                     {"M17.12 Osteoarthritis of the left knee"},
		"He has C.O.P.D. and gout.":                            {"J44.9 C.O.P.D", "M10.9 gout"},
		"Fracture of the right distal radius.":                 {"S52.501A Fracture of the right distal radius"},
		"She had a laparoscopic cholecystectomy.":              {"0FT44ZZ cholecystectomy"},
		"She denies fever, cough or asthma, but she has gout.": {"M10.9 gout"},
		"Pneumonia was ruled out. Her mother has asthma.":      nil,
		"FAMILY HISTORY\nGout.\n\nASSESSMENT\nMigraine.":       {"G43.909 Migraine"},
	} {
		var got []string
		for _, p := range read(t, text).Likely() {
			got = append(got, p.Value+" "+p.Mentions[0].Spans.Text([]rune(text)))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAMentionCarriesItsContextAndItsPath(t *testing.T) {
	for text, want := range map[string]notes.Context{
		"Gout.": 0, "No gout.": notes.Negated, "Possible gout.": notes.Uncertain, "History of gout.": notes.Historical,
		"Father with gout.": notes.Relative, "No change in the gout.": 0, "No fever. Gout.": 0, "Gout cannot be excluded.": notes.Uncertain,
	} {
		proposals := read(t, "ASSESSMENT\n"+text).Proposals
		at := slices.IndexFunc(proposals, func(p notes.Proposal) bool { return p.Value == "M10.9" })
		if at < 0 {
			t.Errorf("%q has no proposal", text)
		} else if m := proposals[at].Mentions[0]; m.Context != want || m.Path != "Index: Gout → M10.9" {
			t.Errorf("%q is %q by %q", text, m.Context, m.Path)
		}
	}
}

func TestTheTabularListIsChecked(t *testing.T) {
	for codes, want := range map[string]string{
		"E11.22 N18.4": "", "N18.4 E11.22": "E11.22 goes before N18.4", "E10.9 E11.9": "E10.9 and E11.9 are not coded together",
		"R51.9 G43.909": "not coded together", "J45.90": "not billable", "K74.60 K70.31": "not coded together", "K74.60 K80.20": "",
	} {
		var given []notes.Code
		for code := range strings.FieldsSeq(codes) {
			given = append(given, diagnosis(code))
		}
		if flags := sample().Check(given); (want == "") != (len(flags) == 0) || len(flags) > 1 || !strings.Contains(strings.Join(flags, ""), want) {
			t.Errorf("%s gave %q, want %q", codes, flags, want)
		}
	}
	for code, want := range map[string]string{"w19xx": "W19.XX", " s52.501a": "S52.501A", "J45.8": "", "A00-B99": "", "": ""} {
		if e := sample().Entry(diagnosis(code)); (e == nil) != (want == "") || e != nil && e.Value != want {
			t.Errorf("%q was found as %+v", code, e)
		}
	}
}

// chance is a code's probability after some answers.
func chance(coder notes.Coder, reading notes.Reading, code string, answers map[string]bool) float64 {
	review := coder.Review(reading)
	for answered, accepted := range answers {
		review.Answer(diagnosis(answered), accepted)
	}
	for p, more := review.Next(); more; p, more = review.Next() {
		if p.Value == code {
			return p.Probability
		}
		review.Pass(p.Code)
	}
	return 0
}

func TestAnAnswerMovesTheCodesThatItBearsOn(t *testing.T) {
	coder, reading := notes.Coder{Library: sample()}, read(t, "She has a headache, alcoholic cirrhosis and diabetes.")
	for _, c := range []struct {
		answered, moved string
		accepted, up    bool
	}{
		{"G43.909", "R51.9", true, false}, // Excludes1
		{"E11.9", "Z79.4", true, true},    // use additional code
		{"K70.30", "K74.60", false, true}, // the same lead term
	} {
		before, after := chance(coder, reading, c.moved, nil), chance(coder, reading, c.moved, map[string]bool{c.answered: c.accepted})
		if after == before || after > before != c.up {
			t.Errorf("answering %s took %s from %v to %v", c.answered, c.moved, before, after)
		}
	}
}

// finnish is in a language of which the word lists know nothing. Gout always comes with obesity, which is never written.
func finnish() (lessons []notes.Lesson) {
	words := [][2]string{{"kihti", "M10.9"}, {"yskä", "R05.9"}, {"päänsärky", "R51.9"}, {"kuume", "R50.9"}}
	for i := range 40 {
		word, code := words[i%4][0], words[i%4][1]
		span := notes.Span{Start: 14, End: 14 + len([]rune(word))}
		l := notes.Lesson{Note: notes.Note{Text: fmt.Sprintf("Potilaalla on %s ollut jo %d päivää.", word, i)}}
		l.Labels = []notes.Label{{Code: diagnosis(code), Spans: notes.Spans{span}, Lead: span}}
		if code == "M10.9" {
			l.Labels = append(l.Labels, notes.Label{Code: diagnosis("E66.9")})
		}
		lessons = append(lessons, l)
	}
	return lessons
}

func TestAnyLanguageIsLearnedAndEnglishIsLeftToTheIndex(t *testing.T) {
	model := must(sample().Learn(t.Context(), finnish()))
	coder := notes.Coder{Library: sample(), Model: must(notes.Decode(must(model.Encode())))}
	const text = "Tänään potilaalla on päänsärky."
	reading := must(coder.Read(t.Context(), text, true))
	want := notes.Span{Start: 21, End: 30}
	if likely := reading.Likely(); len(likely) != 1 || likely[0].Value != "R51.9" || likely[0].Mentions[0].Lead != want || reading.Leads[0].Span != want {
		t.Errorf("%q gave %+v", text, reading)
	}
	if chance(coder, reading, "E66.9", map[string]bool{"M10.9": true}) <= chance(coder, reading, "E66.9", nil) {
		t.Error("accepting a code did not raise its companion")
	}
	again := notes.Coder{Library: sample(), Model: must(sample().Learn(t.Context(), finnish()))}
	if diff := cmp.Diff(reading, must(again.Read(t.Context(), text, true))); diff != "" {
		t.Errorf("the same lessons gave another model:\n%s", diff)
	}
	const english = "She has gout and asthma."
	if diff := cmp.Diff(read(t, english), must(coder.Read(t.Context(), english, true))); diff != "" {
		t.Errorf("Finnish lessons changed an English note:\n%s", diff)
	}
}

func TestANotePastTheLimitIsRefused(t *testing.T) {
	if _, err := (notes.Coder{Library: sample()}).Read(t.Context(), strings.Repeat("a", notes.MaxBytes+1), false); !fault.Is(err, fault.KindTooLarge) {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"", "Me\u0301nie\u0300re's disease, left 🙂 ear\r\n", "ASSESSMENT: no\n1. gout/asthma", "頭痛と発熱", "\xffA.B.", "left right both knee osteoarthritis"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkReading(t, text, read(t, text)) })
}

func TestAnyJumbleOfWordsGivesSoundSpans(t *testing.T) {
	pieces := strings.Split("gout|no|left|both|knee|osteoarthritis|fracture|radius|distal|of|A|aaaaaaa|hhhhhhh|\u0301|.|:|\n|-|ASSESSMENT|kihti|on|the|頭|4|CT|abdomen|diabetes|type", "|")
	coder, random := notes.Coder{Library: sample(), Model: must(sample().Learn(t.Context(), finnish()))}, rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		var text strings.Builder
		for range random.IntN(14) {
			text.WriteString(pieces[random.IntN(len(pieces))] + " "[:min(random.IntN(4), 1)])
		}
		checkReading(t, text.String(), must(coder.Read(t.Context(), text.String(), true)))
	}
}

func checkReading(t *testing.T, text string, reading notes.Reading) {
	length, last := len([]rune(text)), 1.0
	for _, p := range reading.Proposals {
		if !(p.Probability >= 0 && p.Probability <= last) {
			t.Fatalf("%s has probability %v after %v", p.Value, p.Probability, last)
		}
		last = p.Probability
		for _, m := range p.Mentions {
			if !m.Spans.Within(length) || !m.Spans.Overlaps(m.Lead) {
				t.Fatalf("%q: %s has spans %v and lead %v", text, p.Value, m.Spans, m.Lead)
			}
		}
	}
}
