package casenote_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/casenote"
	"rubric/internal/fault"
	"rubric/internal/llm/scripted"
	"rubric/internal/notes"
	"rubric/internal/review"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// desk is one coder at one note.
type desk struct {
	*apptest.Rubric
	t    testing.TB
	note int64
}

func (d desk) chart() *casenote.Chart {
	return apptest.Must(d.Notes.Open(d.t.Context(), d.System, d.note))
}

func (d desk) try(kind, code string, spans ...notes.Span) error {
	return d.Notes.Act(d.t.Context(), d.System, casenote.Action{
		Note: d.note, Revision: d.chart().Revision, Kind: kind, Code: notes.Code{Kind: terminology.Diagnosis, Value: code},
		Spans: spans, Despite: code == "despite", ShownAt: time.Now().Add(-3 * time.Second),
	})
}

func (d desk) do(kind, code string, spans ...notes.Span) {
	d.t.Helper()
	apptest.Check(d.t, d.try(kind, code, spans...))
}

// states gives each code's state, without opening the note.
func (d desk) states() map[string]string {
	var encoded []byte
	const query = `SELECT coalesce(jsonb_object_agg(code, state), '{}') FROM mentions JOIN terms ON id = term_id WHERE note_id = $1 AND records > 0`
	apptest.Check(d.t, d.DB.Pool.QueryRow(d.t.Context(), query, d.note).Scan(&encoded))
	var states map[string]string
	apptest.Check(d.t, json.Unmarshal(encoded, &states))
	return states
}

func (d desk) want(states map[string]string) {
	d.t.Helper()
	if diff := cmp.Diff(states, d.states()); diff != "" {
		d.t.Fatal(diff)
	}
}

func TestEveryNoteWaitsForAPersonUnlessALeadDecidesOtherwise(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	c, ids := r.ReadNotes("ward",
		notes.Note{ID: "plain", Text: "ASSESSMENT\nGout."},
		notes.Note{ID: "conflict", Text: "ASSESSMENT\nMigraine.\nHeadache."},
		notes.Note{ID: "nothing", Text: "She is well."})
	waiting := func() int64 {
		return apptest.Must(r.Notes.Overview(ctx, r.System, c.ID, "", 0)).Counts[study.Deferred].Notes
	}
	if waiting() != 3 {
		t.Fatalf("%d notes wait by default", waiting())
	}
	if err := r.Notes.SetConfidence(ctx, r.User("cy", account.Coder, c.Dataset), c.ID, 0.6); !fault.Is(err, fault.KindForbidden) {
		t.Errorf("a coder set the threshold: %v", err)
	}
	apptest.Check(t, r.Notes.SetConfidence(ctx, r.System, c.ID, 0.6))
	desk{r, t, ids[0]}.want(map[string]string{"M10.9": study.Auto})
	desk{r, t, ids[1]}.want(map[string]string{"G43.909": study.Deferred, "R51.9": study.Deferred})
	if waiting() != 2 {
		t.Errorf("%d notes wait under a threshold", waiting())
	}
	apptest.Check(t, r.Notes.SetConfidence(ctx, r.System, c.ID, 1))
	desk{r, t, ids[0]}.want(map[string]string{"M10.9": study.Deferred})

	term := r.Term(c.Dataset, "Gout")
	_, err := r.Review.Decide(ctx, r.System, review.Decision{Term: term.ID, Revision: term.Revision, Outcome: review.Accept, Codes: []string{"I10"}})
	if fault.From(err) == nil {
		t.Errorf("a mention was coded outside its note: %v", err)
	}
}

func TestSignOffFlagsConflictsAndPeoplesWorkSurvivesAnotherReading(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	note := notes.Note{ID: "1", Text: "ASSESSMENT\nMigraine.\nHeadache.\nGout."}
	c, ids := r.ReadNotes("ward", note)
	d := desk{r, t, ids[0]}
	d.do(casenote.Accept, "g43909")
	d.do(casenote.Accept, "R51.9")
	d.do(casenote.Principal, "R51.9")
	d.do(casenote.Principal, "G43.909")
	if err := d.try(casenote.SignOff, ""); err == nil || !strings.Contains(err.Error(), "Excludes1") || !strings.Contains(err.Error(), "no answer: 1") {
		t.Fatalf("sign-off said %v", err)
	}
	d.do(casenote.Reject, "R51.9")
	d.do(casenote.Accept, "I10")
	d.do(casenote.Withdraw, "I10")
	d.do(casenote.SignOff, "despite")
	signed := map[string]string{"G43.909": study.Coded, "R51.9": study.Uncodable, "M10.9": study.Uncodable}
	d.want(signed)
	if err := d.try(casenote.Accept, "M10.9"); !fault.Is(err, fault.KindConflict) {
		t.Errorf("a signed note changed: %v", err)
	}
	if seconds := d.chart().Seconds; seconds < 8*3 {
		t.Errorf("eight steps of three seconds took %v", seconds)
	}
	if n := r.Count(`SELECT count(*) FROM events WHERE kind = 'accept' AND (detail->>'seconds')::float >= 3 AND detail->>'note_id' = '1'`); n != 3 {
		t.Errorf("%d accepts have their time", n)
	}

	r.Await(c.Dataset)
	r.ReadNotes("ward", note, notes.Note{ID: "2", Text: "Asthma."})
	d.want(signed)
	note.Text += " Amended."
	_, _, err := r.Notes.Deliver(t.Context(), r.System, casenote.Delivery{Notes: []notes.Note{note}, Study: "ward", Dictionaries: c.Versions()})
	if !fault.Is(err, fault.KindConflict) {
		t.Errorf("a coded note's text was replaced: %v", err)
	}
	terms := r.Delivery("ward", "icd10cm", apptest.File(t, "terms.csv", "verbatim\ngout\n"))
	terms.Domain = c.Domain
	if _, err := r.Studies.Deliver(t.Context(), r.System, terms); fault.From(err) == nil {
		t.Errorf("terms were delivered over the notes: %v", err)
	}
	d.do(casenote.Reopen, "")
	if r.Count(`SELECT count(*) FROM note_lessons`) != 0 {
		t.Error("a reopened note still teaches")
	}
}

func TestADecisionTeachesItsOwnStudyOnly(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	later := notes.Note{ID: "2", Text: "The old podagra is back."}
	c, ids := r.ReadNotes("ward", notes.Note{ID: "1", Text: "She has podagra, says Zanzibar."}, later)
	desk{r, t, ids[1]}.want(map[string]string{})
	d := desk{r, t, ids[0]}
	d.do(casenote.Accept, "M10.9", notes.Span{Start: 8, End: 15})
	d.do(casenote.SignOff, "despite")
	r.Await(c.Dataset)
	desk{r, t, ids[1]}.want(map[string]string{"M10.9": study.Deferred})

	_, others := r.ReadNotes("clinic", later)
	desk{r, t, others[0]}.want(map[string]string{})
	if n := r.Count(`SELECT count(*) FROM note_models WHERE position('odagra'::bytea IN data) > 0 OR position('anzibar'::bytea IN data) > 0`); n != 0 {
		t.Error("a model holds a note's words")
	}
}

func TestTwoCodersAreGivenDifferentNotes(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	c, ids := r.ReadNotes("ward", casenote.SampleNotes()[:2]...)
	var taken []int64
	for _, name := range []string{"ann", "bo", "cy"} {
		taken = append(taken, apptest.Must(r.Notes.Take(t.Context(), r.User(name, account.Coder, c.Dataset), c.ID, 0)))
	}
	if diff := cmp.Diff([]int64{ids[0], ids[1], 0}, taken); diff != "" {
		t.Error(diff)
	}
}

func TestALanguageModelIsAskedOnlyOnceALeadAgrees(t *testing.T) {
	t.Parallel()
	sent := make(chan string, 100)
	server := scripted.Start(t, scripted.Script{Fault: func(w http.ResponseWriter, call scripted.Call) bool {
		if !strings.Contains(call.Material, "lead_term") {
			return false
		}
		sent <- call.Material
		return scripted.Answer(w, scripted.Say(`{"evidence": ["low in iron", "not in the note"], "description": "Iron deficiency anemia"}`))
	}})
	r := apptest.WithModel(t, server.Config())
	c, ids := r.ReadNotes("ward", notes.Note{ID: "1", Text: "Far away" + strings.Repeat(" .", notes.PassageReach) + " She has anemia. Her blood is low in iron."})
	if len(sent) != 0 {
		t.Fatal("a local study's text was sent")
	}
	apptest.Check(t, r.Notes.SetConfidence(t.Context(), r.System, c.ID, 0.5))
	r.SetMethod(c.Dataset, "align", apptest.NoCap)
	apptest.Check(t, r.Studies.StartRun(t.Context(), r.System, c.ID))
	r.Await(c.Dataset)
	if len(sent) == 0 || strings.Contains(<-sent, "Far away") {
		t.Fatal("the model was not asked, or was sent more than the passage")
	}
	var out bytes.Buffer
	apptest.Check(t, r.Notes.WriteProposals(t.Context(), r.System, c.ID, ids, "csv", false, &out))
	if !strings.Contains(out.String(), "D50.9,617 623;638 649,anemia low in iron,617 623,") {
		t.Errorf("the proposals are:\n%s", &out)
	}
	if state := (desk{r, t, ids[0]}).states()["D50.9"]; state != study.Deferred {
		t.Errorf("the model's code is %s", state)
	}
}

// BenchmarkAnswerAndNextProposal is a coder's step on Postgres: the answer is stored, and the next proposal made.
func BenchmarkAnswerAndNextProposal(b *testing.B) {
	r := apptest.New(b)
	_, ids := r.ReadNotes("ward", casenote.SampleNotes()[0])
	d := desk{r, b, ids[0]}
	for b.Loop() {
		chart := d.chart()
		var code notes.Code
		kind := casenote.Withdraw
		if accepted := chart.Accepted(); len(accepted) > 0 {
			code = accepted[0].Code
		} else {
			kind, code = casenote.Accept, chart.Next(casenote.Shown)[0].Code
		}
		if err := r.Notes.Act(b.Context(), r.System, casenote.Action{Note: d.note, Revision: chart.Revision, Kind: kind, Code: code}); err != nil {
			b.Fatal(err)
		}
	}
}
