package monitor

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
)

// Requests times and logs each request, and keeps a panic in one from going
// unrecorded. It notes the route's pattern and never the address, which can
// hold clinical text or an invitation.
func Requests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		w, began := middleware.NewWrapResponseWriter(plain, r.ProtoMajor), time.Now()
		defer func() {
			route := "unknown" // a method is the client's word, so it is a label only once a route has matched
			if pattern := chi.RouteContext(r.Context()).RoutePattern(); pattern != "" {
				route = r.Method + " " + pattern
			}
			status, level, panicked := cmp.Or(w.Status(), http.StatusOK), slog.LevelDebug, recover()
			if panicked != nil {
				status = http.StatusInternalServerError
			}
			if r.Method != http.MethodGet || status >= http.StatusBadRequest {
				level = slog.LevelInfo
			}
			took := time.Since(began)
			requestSeconds.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
			slog.Log(r.Context(), level, "request", "route", route, "status", status, "ms", took.Milliseconds(), "bytes", w.BytesWritten())
			if panicked == nil {
				return
			}
			if panicked != http.ErrAbortHandler { //nolint:errorlint // net/http compares it the same way
				slog.Error("request panicked", "route", route, "panic", fmt.Sprint(panicked), "stack", string(debug.Stack()))
			}
			if w.Status() != 0 {
				panic(http.ErrAbortHandler) // so that a reply that broke off does not look whole
			}
			http.Error(w, "Rubric failed, and its log says why.", status)
		}()
		next.ServeHTTP(w, r)
	})
}
