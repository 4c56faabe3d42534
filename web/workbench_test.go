package web

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/study"
)

// doubtful returns a study of n events that each wait for a coder, in the order of their records.
func (s *site) doubtful(first []string, n int) study.Dataset {
	csv := "USUBJID,AETERM\n"
	for i := range n {
		verbatim := fmt.Sprintf("headache qx%c%cz", 'a'+i, 'b'+i)
		if i < len(first) {
			verbatim = first[i]
		}
		csv += strings.Repeat("S-1,"+verbatim+"\n", 3*max(len(first)-i, 0)*(len(first)-i)+1)
	}
	return s.Code("Trial", "meddra", csv)
}

func TestTwentyTermsWithoutTheMouseInChromium(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	d := s.doubtful([]string{"nausea and vomiting", "congestion", "tummy zzup", "possible migraine", "see notes"}, 20)
	s.User("coder", account.Coder, d)
	b := s.browse().signIn("coder").open("/review")
	on := func(verbatim string) {
		t.Helper()
		if got := b.text("h1"); got != verbatim {
			t.Fatalf("the page shows %q, not %q:\n%s", got, verbatim, b.text("main"))
		}
	}
	b.press("?").see("Move the mark").press("\x1b")

	on("nausea and vomiting")
	b.press("/nausea", "\x1b", "/nausea")
	apptest.Check(t, b.KeyActions().Press(shift).Type(namedKeys['\n']).Do())
	b.press("", "/vomiting", "\n", "a")

	on("congestion")
	b.press("qWhere is it?\n")

	on("tummy zzup")
	b.press("n").see("Marked as not codable “tummy zzup”").press("u")
	on("tummy zzup")
	b.press("/abdominal pain", "y\n") // a letter in the search box is text, and Enter waits for its results
	on("tummy zzup")
	b.press("\x1b", "/abdominal pain", "\n")

	on("possible migraine")
	rejected := b.MustElement("#candidates [name=accept]").MustProperty("value").Str()
	b.press("XNot confirmed\n").see("Not confirmed").press("h", "h", "l", "j", "\x1b", "pDoes possible count?\n")

	on("see notes")
	b.press("cAsked data management\n").see("Asked data management").press("n")
	for s.Count(`SELECT count(*) FROM terms WHERE state = 'deferred'`) > 1 {
		b.see("headache qx").press("\n")
	}
	b.see("Nothing is waiting for you")

	got := map[string]string{}
	for _, row := range s.Export(d) {
		got[row["AETERM"]] = row["rubric_state"] + " " + row["rubric_term"]
	}
	for verbatim, outcome := range got {
		want, named := map[string]string{
			"nausea and vomiting": "coded Nausea|Vomiting", "congestion": "queried ", "tummy zzup": "coded Abdominal pain",
			"possible migraine": "deferred ", "see notes": "uncodable ",
		}[verbatim]
		if !named {
			want = "coded Headache"
		}
		if outcome != want {
			t.Errorf("%q is %q, want %q", verbatim, outcome, want)
		}
	}
	if term := s.Term(d, "possible migraine"); len(got) != 20 || term.Held != "passed" || fmt.Sprint(term.Rejected) != "["+rejected+"]" {
		t.Errorf("%d terms; the passed one is held as %q, with %v rejected", len(got), term.Held, term.Rejected)
	}
}

func TestTwoBrowsersCollideSafelyInChromium(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	d := s.doubtful([]string{"nausea and vomiting"}, 2)
	s.User("first", account.Coder, d)
	s.User("second", account.Coder, d)
	first := s.browse().signIn("first").open("/review").see("nausea and vomiting")
	second := s.browse().signIn("second").open("/review").see("headache qx")

	term := s.Term(d, "nausea and vomiting")
	second.open(fmt.Sprint("/terms/", term.ID)).see("first has this term open")
	saved := first.MustElement("#candidates [name=accept]").MustProperty("value").Str()
	first.press("1")
	second.press("cMy reasons\x1b", "2").see("first decided this term after it was shown to you")
	if term = s.Term(d, term.Verbatim); term.DecidedBy != "first" || fmt.Sprint(term.Codes) != "["+saved+"]" {
		t.Errorf("%s coded it to %v", term.DecidedBy, term.Codes)
	}
	if note := second.text("#note"); note != "My reasons" {
		t.Errorf("the refused coder's note became %q", note)
	}
	if page := second.text("main"); strings.Contains(page, "%") {
		t.Errorf("a machine's figure stands beside a person's decision:\n%s", page)
	}
}

// hiddenFields returns the hidden fields of the form that holds a piece of markup.
func hiddenFields(page, within string) url.Values {
	at := strings.Index(page, within)
	form := page[strings.LastIndex(page[:at], "<form") : at+strings.Index(page[at:], "</form>")]
	values := url.Values{}
	for _, m := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(form, -1) {
		values.Add(m[1], html.UnescapeString(m[2]))
	}
	return values
}

func TestTheWorkbenchNeedsNoScripts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	csv := "AETERM\nnausea and vomiting\nnausea and vomiting\n"
	for i := range 120 {
		csv += fmt.Sprintf("qx%dz\n", i)
	}
	d := s.Code("Trial", "meddra", csv)
	s.User("lead", account.Lead, d)
	v, term := s.visit("lead"), fmt.Sprint("/terms/", s.Term(d, "nausea and vomiting").ID)
	send := func(path string, form url.Values, status int, text string, fields ...string) string {
		t.Helper()
		for i := 0; i < len(fields); i += 2 {
			form.Add(fields[i], fields[i+1])
		}
		got, page := v.post(path, form)
		if got != status || !strings.Contains(page, text) {
			t.Fatalf("%s with %v gave %d, and no %q:\n%s", path, fields, got, text, page)
		}
		return page
	}
	var codes []string
	var page string
	for _, name := range []string{"nausea", "vomiting"} {
		_, page = v.get(term + "?q=" + name)
		codes = append(codes, regexp.MustCompile(`name="accept" value="(\d+)"`).FindStringSubmatch(page)[1])
	}
	page = send(term, hiddenFields(page, `id="decide"`), http.StatusOK, "Accept 1 code", "part", codes[0])
	page = send(term, hiddenFields(page, `id="decide"`), http.StatusOK, "Accept 2 codes", "part", codes[1])
	send(term, hiddenFields(page, `id="decide"`), http.StatusOK, "to "+strings.Join(codes, " + "), "outcome", "accept")
	send(term, hiddenFields(page, `id="decide"`), http.StatusConflict, "was not saved", "outcome", "accept")
	_, page = v.get(term)
	send(term, hiddenFields(page, `id="decide"`), http.StatusOK, "Row 2 has its own code", "accept", codes[0], "record", "2")

	table := fmt.Sprintf("/datasets/%d/terms?q=qx", d.ID)
	page = send(table, url.Values{}, http.StatusOK, "Mark 120 terms as not codable", "action", "uncodable", "all", "1")
	page = send(table, hiddenFields(page, `name="confirmed"`), http.StatusOK, "Done for 120 terms", "confirmed", "1")
	send(regexp.MustCompile(`/acts/\d+/undo`).FindString(page), url.Values{}, http.StatusOK, "Undone for 120 terms")
	if n := s.Count(`SELECT count(*) FROM terms WHERE state = 'deferred'`); n != 120 {
		t.Errorf("%d terms wait after the undo", n)
	}
}

func TestALeadWorksTheTableQueriesAndSynonymsInChromium(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	d := s.Code("Trial", "atc", "CMTRT\nQuorvex\nBrillox\nVandrel\n")
	s.User("lead", account.Lead, d)
	b := s.browse().signIn("lead").open(fmt.Sprintf("/datasets/%d/terms?sort=verbatim", d.ID))
	b.press("jx", "jx").MustElement("[name=action]").MustSelect("Query the site")
	b.fill("note", "Which medicine?").follow("Selected terms").follow("Query 2 terms").see("Done for 2 terms")

	sheet := b.follow("Queries").download("as CSV")
	answered := regexp.MustCompile(`(Brillox.*),\r?\n`).ReplaceAllString(string(sheet), "$1,A painkiller\n")
	b.MustElement("[type=file]").MustSetFiles(apptest.File(t, "answers.csv", answered).Path)
	b.follow("Load the answers").see("back in the queue: 1 term")

	b.follow("Synonyms").MustElement("[type=file]").MustSetFiles(apptest.File(t, "list.csv", "verbatim,code\nVandrel,N02BE01\nOther,Z99\n").Path)
	b.follow("^Import$").see("Added 1 synonym").see("line 3")
	states := func() string {
		return s.Term(d, "Brillox").State + " " + s.Term(d, "Quorvex").State + " " + s.Term(d, "Vandrel").State
	}
	if got := states(); got != "deferred queried auto" {
		t.Errorf("the terms are %s", got)
	}
	if b.follow("^Withdraw$"); states() != "deferred queried deferred" {
		t.Errorf("after the withdrawal the terms are %s", states())
	}
}
