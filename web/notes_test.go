package web

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/google/go-cmp/cmp"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/notes"
	"rubric/templates"
)

// markedUpNote has markup, accents, a character outside the BMP and Windows line ends, all before its evidence.
const markedUpNote = "Señora Núñez 🙂, BP <90, <b>no</b> fever.\r\n\r\nShe has the old wheezy chest in winter.\r\n" +
	"Laparoscopic appendectomy last night.\r\n\r\nASSESSMENT\r\nMénière's disease of the left ear.\r\nAcute appendicitis.\r\n"

// selectText selects some words of the note as a pointer would.
func (b *tab) selectText(words string) *tab {
	b.MustEval(`(words) => {
		const note = document.getElementById("note");
		const at = note.textContent.indexOf(words);
		const point = (offset) => {
			for (const piece of note.children) {
				if (offset <= piece.textContent.length && piece.firstChild) return [piece.firstChild, offset];
				offset -= piece.textContent.length;
			}
		};
		note.dispatchEvent(new PointerEvent("pointerdown"));
		getSelection().setBaseAndExtent(...point(at), ...point(at + words.length));
		document.dispatchEvent(new PointerEvent("pointerup"));
	}`, words)
	return b
}

func (b *tab) pressForPage(key input.Key) *tab {
	loaded := b.WaitNavigation(proto.PageLifecycleEventNameLoad)
	b.Keyboard.MustType(key)
	loaded()
	return b
}

func (b *tab) takeStep(step string) *tab {
	loaded := b.WaitNavigation(proto.PageLifecycleEventNameLoad)
	b.MustElement(`button[value="` + step + `"]`).MustClick()
	loaded()
	return b
}

func TestANoteIsCodedFromImportToExport(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.User("ada", account.Lead)
	b := s.browse().signIn("ada").follow("Import notes").fill("study", "Ward 7").shoot("notes-import")
	b.MustElement("[type=file]").MustSetFiles(apptest.File(t, "ward.csv", "id,text\r\n000123,\""+markedUpNote+"\"\r\n").Path)
	b.follow("Import and read").see("Review 1 note").shoot("notes-overview").follow("Review 1 note").shoot("notes-first")

	if s.Count(`SELECT count(*) FROM notes WHERE text = $1`, markedUpNote) != 1 {
		t.Fatal("the note was not stored as it came")
	}
	if shown := b.MustEval(`() => document.getElementById("note").textContent`).Str(); shown != strings.ReplaceAll(markedUpNote, "\r", "") || b.MustHas("#note b") {
		t.Fatalf("the note is shown as %q", shown)
	}
	highlighted := map[string]string{}
	for range 3 {
		highlighted[b.MustElement("#proposal h2 code").MustText()] = b.MustEval(`() => [...document.querySelectorAll("#note .proposed")].map(e => e.textContent).join("")`).Str()
		b.see("Index: ").pressForPage(input.KeyA)
	}
	if diff := cmp.Diff(map[string]string{"H81.02": "Ménière's disease of the left ear", "K35.80": "Acute appendicitis", "0DTJ4ZZ": "appendectomy"}, highlighted); diff != "" {
		t.Fatal(diff)
	}
	b.see("no likely code is left")

	// The coder adds what was missed as a stem, and is stopped at sign-off until it is complete.
	b.selectText("wheezy chest ").fill("q", "J45.90").follow(`^Find`).shoot("notes-find").follow("Add J45.90$")
	b.pressForPage(input.KeyS).see("not signed off. J45.90 is not billable").shoot("notes-flags")
	b.MustElement("#codes select").MustSelect("J45.909")
	b.follow("Complete").selectText("Ménière's disease").takeStep("respan diagnosis H81.02")
	b.takeStep("principal diagnosis K35.80").takeStep("move-up diagnosis J45.909").shoot("notes-coded")
	b.pressForPage(input.KeyS).see("Note 000123 is signed off").shoot("notes-done")

	bare := string(b.download("Download"))
	if !strings.Contains(bare, "\n000123,diagnosis,K35.80,") || strings.Contains(bare, "wheezy") || strings.Contains(bare, "Núñez") {
		t.Errorf("the export without text is:\n%s", bare)
	}
	b.MustElement("[name=text]").MustClick()
	full := strings.TrimPrefix(string(b.download("Download")), "\ufeff")
	rows := apptest.Must(csv.NewReader(strings.NewReader(full)).ReadAll())
	var got [][]string
	for _, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(rows[0], name)] }
		got = append(got, []string{cell("code"), cell("evidence"), cell("position"), cell("principal")})
	}
	want := [][]string{
		{"K35.80", "Acute appendicitis", "1", "Y"}, {"J45.909", "wheezy chest", "2", "N"},
		{"H81.02", "Ménière's disease", "3", "N"}, {"0DTJ4ZZ", "appendectomy", "1", "N"},
	}
	if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(full, markedUpNote) {
		t.Errorf("the export with text differs:\n%s\n%s", diff, full)
	}
}

func TestNotesAreReviewedWithoutScriptsAndNeverAsTerms(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c, ids := s.ReadNotes("ward", notes.Note{ID: "a", Text: "Gout and a sore toe."})
	s.User("ada", account.Lead, c.Dataset)
	v, page := s.visit("ada"), templates.NoteURL(ids[0])

	term := s.Term(c.Dataset, "Gout")
	for _, path := range []string{"/review", "/review?dataset=" + fmt.Sprint(c.ID), "/terms/" + fmt.Sprint(term.ID)} {
		if _, body := v.get(path); strings.Contains(body, "/terms/"+fmt.Sprint(term.ID)+"/") || !strings.Contains(body, "Next proposal") && !strings.Contains(body, "Clinical notes are waiting") {
			t.Errorf("%s shows a mention outside its note", path)
		}
	}
	step := url.Values{"step": {"add diagnosis R51.9"}, "evidence": {"sore head"}, "revision": {"0"}}
	if status, body := v.post(page, step); status < http.StatusBadRequest || !strings.Contains(body, "does not hold those words") {
		t.Errorf("evidence that is not in the note gave %d", status)
	}
	step.Set("evidence", "sore toe")
	if _, body := v.post(page, step); !strings.Contains(body, "<q>sore toe</q>") {
		t.Error("typed evidence was not kept")
	}
	if status, _ := v.post(page, step); status != http.StatusConflict {
		t.Errorf("a second submit of the same page gave %d", status)
	}
	if _, body := v.post("/notes/sample", nil); !strings.Contains(body, "Sample clinical notes") {
		t.Error("the sample notes did not load")
	}
}
