package web

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/notes"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/web/api"
)

// parameters says what each path parameter stands for: a query for one such
// thing, given a dataset in $1. A thing that belongs to a study or to one of
// its members is private, and must not be found by anyone else. Where the query
// needs a row that no study has by itself, make one in furnish.
var parameters = map[string]struct {
	private bool
	query   string
}{
	"study":      {true, `SELECT study_id FROM datasets WHERE id = $1`},
	"dataset":    {true, `SELECT $1::bigint`},
	"term":       {true, `SELECT min(id) FROM terms WHERE dataset_id = $1`},
	"act":        {true, `SELECT max(id) FROM acts WHERE dataset_id = $1`},
	"synonym":    {true, `SELECT max(s.id) FROM synonyms s JOIN datasets d USING (study_id) WHERE d.id = $1`},
	"upload":     {true, `SELECT max(id) FROM files WHERE name = 'upload ' || $1::bigint`},
	"item":       {true, `SELECT max(i.id) FROM intakes i JOIN files f ON f.id = i.upload WHERE f.name = 'upload ' || $1::bigint`},
	"export":     {true, `SELECT min(e.id) FROM exports e JOIN datasets d ON d.study_id = ANY (e.study_ids) WHERE d.id = $1`},
	"note":       {true, `SELECT min(n.id) FROM notes n JOIN datasets a ON a.id = n.dataset_id JOIN datasets d USING (study_id) WHERE d.id = $1`},
	"file":       {false, `SELECT least(1, $1::bigint)`},
	"apitoken":   {true, `SELECT max(id) FROM api_tokens WHERE label = 'token ' || $1::bigint`},
	"dictionary": {false, `SELECT dictionary_id FROM datasets WHERE id = $1`},
	"user":       {false, `SELECT id FROM users WHERE name = 'bystander' AND $1::bigint > 0`},
	"import":     {false, `SELECT $1::bigint`},
	"job":        {false, `SELECT $1::bigint`},
	"token":      {false, `SELECT $1::bigint`},
}

// public is all that can be asked for without signing in.
var public = []string{
	"GET /login", "POST /login", "GET /join/{token}", "POST /join/{token}", "GET /sso", "GET /sso/callback",
	"GET /healthz", "GET /readyz", "GET /static/*",
	"GET /api/v1/openapi.json", "GET /api/v1/openapi.yaml", "GET /api/v1/openapi-3.0.json", "GET /api/v1/openapi-3.0.yaml",
}

// secret is in every name and text of the study that outsiders must not see.
const secret = "zanzibar"

// furnish makes a study, with something of each kind in it. Its word is in all its text.
func (s *site) furnish(word string, lead account.User) study.Dataset {
	ctx := s.t.Context()
	rows := fmt.Sprintf("USUBJID,CMTRT,CMINDC\n%[1]s-1,quokka drops %[1]s,%[1]s pain\n%[1]s-2,quokka syrup,%[1]s cough\n%[1]s-3,paracetamol,%[1]s\n", word)
	d := apptest.Must(s.Studies.Deliver(ctx, lead, s.Delivery(word+" trial", "atc", apptest.File(s.t, word+".csv", rows))))
	s.Await(d)
	for _, verbatim := range []string{"quokka syrup", "quokka drops " + word} {
		term := s.Term(d, verbatim)
		apptest.Must(s.Review.Decide(ctx, lead, review.Decision{
			Term: term.ID, Revision: term.Revision, Outcome: review.Accept, Codes: []string{"N02BE01"}, Note: word, Synonym: review.ForStudy,
		}))
	}
	apptest.Must(s.Accounts.AddToken(ctx, lead, lead, fmt.Sprint("token ", d.ID), 1))
	var file int64
	apptest.Check(s.t, s.DB.InTx(ctx, func(tx *store.Tx) (err error) {
		file, err = tx.SaveFile(ctx, lead.Actor, fmt.Sprint("upload ", d.ID), nil, strings.NewReader(rows))
		return err
	}))
	apptest.Must(s.Intake.Receive(ctx, lead, []int64{file}, d.Study.Name))
	s.Export(d)
	s.ReadNotes(d.Study.Name, notes.Note{ID: word, Text: "Gout, says " + word})
	return d
}

// walker asks for routes as one user, and follows no redirect.
type walker struct {
	*visitor
	name, token string
}

func (s *site) walker(name string) walker {
	v := s.visit(name)
	v.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	w := walker{visitor: v, name: name}
	if name != "" {
		w.token = s.token(apptest.Must(s.Accounts.Named(s.t.Context(), s.System, name)))
	}
	return w
}

// things finds one thing of each kind in a dataset's study.
func (s *site) things(d study.Dataset) url.Values {
	things := url.Values{}
	for name, p := range parameters {
		var id string
		if err := s.DB.Pool.QueryRow(s.t.Context(), "SELECT ("+p.query+")::text", d.ID).Scan(&id); err != nil {
			s.t.Fatalf("no {%s} to ask for; make one in furnish: %v", name, err)
		}
		things.Set(name, id)
	}
	return things
}

var parameter = regexp.MustCompile(`\{(\w+)[^}]*\}`)

type answer struct {
	status  int
	text    string // the headers and the body
	toLogin bool
	private bool // the path named something private
}

// request fills a page's form with things, and gives the API, which takes no stray field, a good decision.
func (w walker) request(r route, address string, things url.Values) *http.Request {
	if r.handle == nil {
		request := apptest.Must(http.NewRequest(r.method, address, strings.NewReader(`{"revision": 2, "outcome": "uncodable"}`)))
		request.Header.Set("Authorization", "Bearer "+w.token)
		return request
	}
	request := apptest.Must(http.NewRequest(r.method, address+"?q=quokka&"+things.Encode(), strings.NewReader(things.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

// ask fills a route's path from one set of things, and its query and form from another.
func (w walker) ask(r route, inPath, inForm url.Values) (a answer) {
	t := w.site.t
	path := parameter.ReplaceAllStringFunc(r.pattern, func(match string) string {
		name := parameter.FindStringSubmatch(match)[1]
		if !inPath.Has(name) {
			t.Fatalf("%s: add {%s} to parameters in this file", r.pattern, name)
		}
		a.private = a.private || parameters[name].private
		return inPath.Get(name)
	})
	request := w.request(r, w.site.server.base+path, inForm)
	reply, err := w.Do(request)
	if err != nil {
		t.Fatalf("%s %s as %q: %v", r.method, r.pattern, w.name, err)
	}
	defer reply.Body.Close()
	a.status, a.toLogin = reply.StatusCode, strings.HasPrefix(reply.Header.Get("Location"), "/login") || reply.StatusCode == http.StatusUnauthorized
	a.text = strings.ToLower(fmt.Sprint(reply.Header.Get("Location"), reply.Header.Get("Content-Disposition"), string(apptest.Must(io.ReadAll(reply.Body)))))
	if a.status >= http.StatusInternalServerError {
		t.Errorf("%s %s as %q gave %d", r.method, r.pattern, w.name, a.status)
	}
	return a
}

// rules returns the pages' routes and, with no handler, those that take a token.
func (s *site) rules() []route {
	list := append(slices.Clone(routes), route{http.MethodGet, "/metrics", account.Reader, nil})
	for path, item := range s.server.api.Paths {
		for _, operation := range []*huma.Operation{item.Get, item.Post} {
			if operation != nil {
				role, _ := operation.Extensions[api.RoleKey].(account.Role)
				list = append(list, route{operation.Method, path, role, nil})
			}
		}
	}
	return list
}

// walked returns the routes, reads before writes. Signing out would end the walk.
func (s *site) walked() []route {
	list := slices.DeleteFunc(s.rules(), func(r route) bool { return r.pattern == "/logout" })
	slices.SortStableFunc(list, func(a, b route) int { return strings.Compare(a.method, b.method) })
	return list
}

// readersMayPost matches the posts that change no study.
var readersMayPost = regexp.MustCompile(`^/account/|export|^/api/v1/code$`)

func TestEveryRouteHasARule(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	rules := map[string]account.Role{}
	for _, r := range s.rules() {
		rules[r.method+" "+r.pattern] = r.role
	}
	apptest.Check(t, chi.Walk(s.server.router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if name := method + " " + pattern; !slices.Contains(account.Roles, rules[name]) && !slices.Contains(public, name) {
			t.Errorf("%s needs no role, yet is not listed as public", name)
		}
		return nil
	}))
	for _, r := range s.walked() {
		if r.role == account.Reader && r.method != http.MethodGet && !readersMayPost.MatchString(r.pattern) {
			t.Errorf("a reader may %s %s", r.method, r.pattern)
		}
	}
}

func TestEveryRouteAsEachRoleAsAnOutsiderAndAsNobody(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.User("bystander", account.Reader)
	hidden := s.furnish(secret, s.User("lead", account.Lead))
	for _, role := range []account.Role{account.Reader, account.Coder, account.Admin} {
		s.User(string(role), role, hidden)
	}
	// The outsider's study is like the hidden one and is coded after it, so that it may learn from it.
	own := s.furnish("mombasa", s.User("outsider", account.Lead))
	theirs, mine := s.things(hidden), s.things(own)
	const changes = `SELECT count(*) FROM events WHERE study_id = $1 AND kind NOT LIKE '%export%'`
	before := s.Count(changes, hidden.StudyID)

	nobody, outsider := s.walker(""), s.walker("outsider")
	for _, r := range s.walked() {
		if a := nobody.ask(r, theirs, theirs); r.role != anyone && !a.toLogin || strings.Contains(a.text, secret) {
			t.Errorf("%s %s gave nobody %d", r.method, r.pattern, a.status)
		}
		refused := outsider.ask(r, theirs, theirs)
		if refused.private && refused.status < http.StatusBadRequest {
			t.Errorf("%s %s gave an outsider %d", r.method, r.pattern, refused.status)
		}
		for _, a := range []answer{refused, outsider.ask(r, mine, theirs), outsider.ask(r, mine, mine)} {
			if at := strings.Index(a.text, secret); at >= 0 {
				t.Errorf("%s %s showed an outsider another study's text: %.200s", r.method, r.pattern, a.text[max(0, at-100):])
			}
		}
	}

	seen := 0
	for _, role := range account.Roles {
		member := s.walker(string(role))
		for _, r := range s.walked() {
			a := member.ask(r, theirs, theirs)
			// A use case may ask for more than its route does, but a page may not.
			allowed := r.role == anyone || account.User{Role: role}.Is(r.role)
			if a.toLogin || !allowed && a.status != http.StatusForbidden || allowed && r.method == http.MethodGet && a.status == http.StatusForbidden {
				t.Errorf("%s %s, which needs %s, gave a %s %d", r.method, r.pattern, r.role, role, a.status)
			}
			if strings.Contains(a.text, secret) {
				seen++
			}
		}
		if after := s.Count(changes, hidden.StudyID); role == account.Reader && after != before {
			t.Errorf("nobody, an outsider and a reader added %d events to the study", after-before)
		}
	}
	if seen < 4*len(account.Roles) {
		t.Errorf("members saw their study's text on only %d pages, so the walk proves little", seen)
	}
}
