// Package monitor is how an operator sees Rubric: probes, metrics and logs.
// None of them holds clinical text, or the name of a study or a person.
package monitor

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"rubric/internal/store"
)

const probeWait = 3 * time.Second

// Probes adds /healthz, which answers while the process lives, and /readyz,
// which also needs the database. Restarting Rubric does not mend a database,
// so only the first should decide on a restart.
func Probes(router chi.Router, db *store.DB) {
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), probeWait)
		defer cancel()
		if err := db.Pool.Ping(ctx); err != nil {
			http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
}

// Handler serves the probes and /metrics, for a port that only the operator can reach.
func Handler(db *store.DB) http.Handler {
	router := chi.NewRouter()
	Probes(router, db)
	router.Method(http.MethodGet, "/metrics", Metrics(db))
	return router
}
