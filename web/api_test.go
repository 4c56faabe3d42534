package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/study"
	"rubric/web/api"
)

func (s *site) token(owner account.User) string {
	return apptest.Must(s.Accounts.AddToken(s.t.Context(), owner, owner, "test", 1))
}

// program calls the API with a token.
type program struct {
	site  *site
	token string
}

// call wants a status, and reads the reply into out.
func (p program) call(route, body string, want int, out any) {
	t := p.site.t
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r := apptest.Must(http.NewRequest(method, p.site.server.base+api.Prefix+path, strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+p.token)
	status, reply := p.site.visit("").send(r)
	var problem struct {
		Status int
		Detail string
	}
	if status != want || want != http.StatusOK && (json.Unmarshal([]byte(reply), &problem) != nil || problem.Status != want || problem.Detail == "") {
		t.Fatalf("%s gave %d, want %d: %s", route, status, want, reply)
	}
	if out != nil {
		apptest.Check(t, json.Unmarshal([]byte(reply), out))
	}
}

const apiFile = "USUBJID,CMTRT\n001,paracetamol\n002,white tablet\n003,Paracetamol\n004,blue capsule\n"

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	manual := string(apptest.Must(os.ReadFile("../docs/api.md")))
	for language, run := range map[string][]string{
		"sh": {"sh", "-c", "curl --version && jq --version"}, "python": {"python3", "-c", "import requests"}, "r": {"Rscript", "-e", "library(httr2); library(jsonlite)"},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			if err := exec.Command(run[0], run[1:]...).Run(); err != nil && (language != "sh" || os.Getenv("CI") == "") {
				t.Skipf("%q failed: %v", run, err)
			}
			_, script, _ := strings.Cut(manual, "```"+language+"\n")
			script, _, _ = strings.Cut(script, "```")
			s, dir := newSite(t), filepath.Dir(apptest.File(t, "cm.csv", apiFile).Path)
			cmd := exec.Command(run[0], apptest.File(t, "example", script).Path)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "no_proxy=127.0.0.1", "RUBRIC_URL="+s.server.base, "RUBRIC_TOKEN="+s.token(s.User("lead", account.Lead)))
			if out, err := cmd.CombinedOutput(); err != nil || string(out) != "white tablet\nblue capsule\n" {
				t.Fatalf("%v:\n%s", err, out)
			}
			rows := apptest.Rows(t, apptest.Must(os.ReadFile(filepath.Join(dir, "coded.csv"))))
			if len(rows) != 4 || rows[2]["rubric_code"] != "N02BE01" || rows[3]["rubric_state"] != study.Deferred {
				t.Errorf("exported %v", rows)
			}
		})
	}
}

func TestTheAPIPagesAndIsSafeToRetry(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	lead := program{s, s.token(s.User("lead", account.Lead))}
	var progress api.Progress
	for range 2 {
		lead.call("POST /deliveries?study=Trial&dictionary=atc&column=Drug", strings.Replace(apiFile, "CMTRT", "Drug", 1), 200, &progress)
	}
	dataset := fmt.Sprint("/datasets/", progress.ID)
	lead.call("POST "+dataset+"/run", "", 200, nil)
	lead.call("GET "+dataset+"?wait=50", "", 200, &progress)
	if deliveries := s.Count(`SELECT count(*) FROM deliveries`); deliveries != 1 || progress.Run.State != study.RunDone || progress.Terms[study.Deferred] != 2 {
		t.Fatalf("%d deliveries, and %+v", deliveries, progress)
	}

	var first, last api.Page[api.Term]
	lead.call("GET "+dataset+"/terms?limit=2", "", 200, &first)
	lead.call(fmt.Sprintf("GET %s/terms?limit=1&after=%d", dataset, first.Next), "", 200, &last)
	if len(first.Items) != 2 || first.Items[0].Codes[0].Name != "paracetamol" || last.Items[0].Verbatim != "blue capsule" || last.Next != 0 {
		t.Fatalf("the pages are %+v and %+v", first, last)
	}

	term := first.Items[0]
	decisions := fmt.Sprintf("POST /terms/%d/decisions", term.ID)
	accept := func(code string) string {
		return fmt.Sprintf(`{"revision": %d, "outcome": "accept", "codes": [%q]}`, term.Revision, code)
	}
	var item api.Item
	lead.call(decisions, accept("N02BA01"), 200, nil)
	lead.call(decisions, accept("n02ba01"), 200, &item)
	lead.call(decisions, accept("N02BE01"), 409, nil)
	program{s, s.token(s.User("admin", account.Admin))}.call(decisions, accept("N02BA01"), 409, nil)
	if n := s.Count(`SELECT count(*) FROM events WHERE kind = 'accept'`); n != 1 || item.DecidedBy != "lead" || item.Confidence != nil {
		t.Errorf("%d events, and %+v", n, item)
	}
}

func TestTheAPICodesNowSearchesAndExplainsBadInput(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	user := s.User("lead", account.Lead)
	p := program{s, s.token(user)}
	var sure, unsure api.Answer
	p.call("POST /code", `{"dictionary": "atc", "verbatim": "Aspirin 75mg", "indication": "stroke prevention"}`, 200, &sure)
	p.call("POST /code", `{"dictionary": "atc", "verbatim": "no aspirin"}`, 200, &unsure)
	if sure.Code != "B01AC06" || !sure.Dictionary.Sample || unsure.Code != "" || len(unsure.Reasons) == 0 || s.Count(`SELECT count(*) FROM terms`) != 0 {
		t.Errorf("answers %+v and %+v", sure, unsure)
	}
	var matches api.Matches
	if p.call("GET /concepts?dictionary=atc&q=parac", "", 200, &matches); matches.Items[0].Code != "N02BE01" || len(matches.Items[0].Above) != 4 {
		t.Errorf("found %+v", matches.Items[0])
	}

	for _, bad := range []struct {
		route, body string
		status      int
	}{
		{"POST /code", `{"dictionary": "atc"`, 400},
		{"POST /code", `{"dictionary": "atc\u0000", "verbatim": "x"}`, 422},
		{"POST /code", `{"dictionary": "atc@1999", "verbatim": "x"}`, 404},
		{"POST /code", string(bytes.Repeat([]byte(" "), 1<<20+1)), 413},
		{"POST /deliveries?study=T&dictionary=atc", "", 422},
		{"POST /deliveries?study=T%00&dictionary=atc", apiFile, 422},
		{"POST /deliveries?study=T%ff&dictionary=atc", apiFile, 422},
		{"POST /deliveries?study=T&dictionary=atc&column=Missing", apiFile, 422},
		{"POST /deliveries?study=T&dictionary=atc&colum=CMTRT", apiFile, 422},
		{"GET /datasets?limit=5000", "", 422},
		{"GET /datasets/0", "", 404},
		{"GET /datasets/0/export", "", 404},
		{"GET /nothing", "", 404},
	} {
		p.call(bad.route, bad.body, bad.status, nil)
	}
	if studies := s.Count(`SELECT count(*) FROM studies`); studies != 0 {
		t.Errorf("refused uploads left %d studies", studies)
	}

	if status, _ := s.visit("lead").get(api.Prefix + "/datasets"); status != http.StatusUnauthorized {
		t.Errorf("a cookie gave %d", status)
	}
	apptest.Must(s.DB.Pool.Exec(t.Context(), `UPDATE api_tokens SET expires_at = now()`))
	p.call("GET /datasets", "", 401, nil)
	p.token = s.token(user)
	apptest.Check(t, s.Accounts.SetActive(t.Context(), s.System, user.ID, false))
	apptest.Check(t, s.Accounts.SetActive(t.Context(), s.System, user.ID, true))
	p.call("GET /datasets", "", 401, nil)
}
