// Package api is the JSON API under /api/v1. Each operation calls the use case
// that the pages call, and its types are the source of the OpenAPI document.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/catalog"
	"rubric/web/failure"
)

// Prefix begins every address of the API.
const Prefix = "/api/v1"

// RoleKey is the field, in an operation's OpenAPI description, that names the least role that may call it.
const RoleKey = "x-least-role"

// call is what an operation works with.
type call struct {
	*app.App
	ctx  context.Context
	user account.User
}

type userKey struct{}

type server struct {
	*app.App
	api huma.API
}

// Mount adds the API's routes, and returns their description.
func Mount(router chi.Router, a *app.App) *huma.OpenAPI {
	config := huma.DefaultConfig("Rubric", catalog.Release)
	// The usual page of docs loads scripts from another site, and schema links would clutter every reply.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = Prefix+"/openapi", "", "", nil
	config.Info.Description = "Deliver study files, follow their coding, decide terms and export. Every operation is safe to retry."
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	s := server{a, humachi.New(router, config)}

	add(s, account.Reader, "GET /dictionaries", "List the dictionary versions", listDictionaries)
	add(s, account.Reader, "GET /concepts", "Search a dictionary", searchConcepts)
	add(s, account.Reader, "POST /code", "Code one term now", codeNow)

	add(s, account.Lead, "POST /deliveries", "Deliver a file", deliver, takesFile)
	add(s, account.Reader, "GET /datasets", "List datasets", listDatasets)
	add(s, account.Reader, "GET /datasets/{dataset}", "Get progress", getProgress)
	add(s, account.Lead, "POST /datasets/{dataset}/run", "Start or resume coding", startRun)
	add(s, account.Lead, "POST /datasets/{dataset}/cancel", "Cancel coding", cancelRun)
	add(s, account.Reader, "GET /datasets/{dataset}/export", "Export a dataset", exportDataset, givesFile)

	add(s, account.Reader, "GET /datasets/{dataset}/terms", "List terms", listTerms)
	add(s, account.Reader, "GET /terms/{term}", "Get a term", getTerm)
	add(s, account.Coder, "POST /terms/{term}/decisions", "Decide a term", decide)
	return s.api.OpenAPI()
}

// add registers an operation, with the least role that may call it. The use
// cases check roles again, and check membership of the study.
func add[In, Out any](s server, role account.Role, route, summary string, do func(call, *In) (*Out, error), options ...func(*huma.Operation)) {
	method, path, _ := strings.Cut(route, " ")
	operation := huma.Operation{
		OperationID: strings.ReplaceAll(strings.ToLower(summary), " ", "-"), Summary: summary, Method: method, Path: Prefix + path,
		DefaultStatus: http.StatusOK, Extensions: map[string]any{RoleKey: role},
		// A mistyped filter or column would otherwise be ignored in silence.
		RejectUnknownQueryParameters: true,
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			r, w := humachi.Unwrap(ctx)
			if user, ok := authorise(s.App, role, w, r); ok {
				next(huma.WithValue(ctx, userKey{}, user))
			}
		}},
	}
	for _, option := range options {
		option(&operation)
	}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := do(call{s.App, ctx, ctx.Value(userKey{}).(account.User)}, in)
		if err != nil {
			return nil, problem(ctx, err)
		}
		return out, nil
	})
}

// Guard lets only a request with an API token reach a handler.
func Guard(a *app.App, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, ok := authorise(a, account.Reader, w, r); ok {
			next.ServeHTTP(w, r)
		}
	})
}

// authorise finds whom a request acts as, or answers it. Cookies count for
// nothing here, so no other site can make a browser call the API.
func authorise(a *app.App, role account.Role, w http.ResponseWriter, r *http.Request) (account.User, bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	user, ok, err := a.Accounts.TokenUser(r.Context(), strings.TrimSpace(token))
	if err == nil && (!ok || !strings.EqualFold(scheme, "Bearer")) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		Refuse(w, http.StatusUnauthorized, "Send an API token that is in force, as Authorization: Bearer TOKEN. Make one on your account's page.")
		return user, false
	}
	if err == nil {
		err = user.Require(role)
	}
	if err != nil {
		p := problem(r.Context(), err)
		Refuse(w, p.GetStatus(), p.Error())
	}
	return user, err == nil
}

// clientGone is the status, by nginx's custom, of a request that nobody waits for any more.
const clientGone = 499

func problem(ctx context.Context, err error) huma.StatusError {
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return huma.NewError(clientGone, "The request was cancelled.")
	}
	return huma.NewError(failure.Explain(err, chi.RouteContext(ctx).RoutePattern()))
}

// Refuse answers with problem details (RFC 9457).
func Refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // the client has gone
}

// reply is an answer in JSON.
type reply[T any] struct{ Body T }

// Paging picks a page of a list that is ordered by id.
type Paging struct {
	After int64 `query:"after" minimum:"0" doc:"The previous page's next."`
	Limit int32 `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// Page is part of a list.
type Page[T any] struct {
	Items []T   `json:"items" nullable:"false"`
	Next  int64 `json:"next,omitempty" doc:"Pass it as after, for the next page. The last page has none."`
}

// pageOf takes up to one more row than the limit, which shows that a page follows.
func pageOf[Row, T any](p Paging, rows []Row, describe func(Row) (id int64, item T)) *reply[Page[T]] {
	page := Page[T]{Items: []T{}}
	for _, row := range rows[:min(len(rows), int(p.Limit))] {
		id, item := describe(row)
		if page.Items = append(page.Items, item); len(rows) > int(p.Limit) {
			page.Next = id
		}
	}
	return &reply[Page[T]]{page}
}

// text is a string that Postgres can hold.
type text string

func (t text) Resolve(_ huma.Context, where *huma.PathBuffer) []error {
	if strings.ContainsRune(string(t), 0) || strings.ToValidUTF8(string(t), "") != string(t) {
		return []error{&huma.ErrorDetail{Location: fmt.Sprint(where), Message: "expected UTF-8 text with no NUL"}}
	}
	return nil
}
