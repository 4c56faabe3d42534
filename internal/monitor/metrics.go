package monitor

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"rubric/internal/store"
)

var (
	requestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rubric_http_request_duration_seconds", Help: "Time that this process took to answer requests.",
		Buckets: []float64{0.01, 0.05, 0.1, 0.25, 1, 5, 30},
	}, []string{"route", "status"})
	jobSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rubric_job_duration_seconds", Help: "Time that this process spent on jobs.",
		Buckets: []float64{0.1, 0.5, 2, 10, 60, 600},
	}, []string{"kind", "outcome"})

	upDesc    = prometheus.NewDesc("rubric_database_up", "1 if the database answered this scrape.", nil, nil)
	sizeDesc  = prometheus.NewDesc("rubric_database_bytes", "Size of the database.", nil, nil)
	poolDesc  = prometheus.NewDesc("rubric_database_connections_in_use", "Connections that this process is using.", nil, nil)
	termsDesc = prometheus.NewDesc("rubric_terms", "Distinct terms in all studies.", []string{"state"}, nil)
	jobsDesc  = prometheus.NewDesc("rubric_jobs", "Jobs of all processes.", []string{"state"}, nil)
	waitDesc  = prometheus.NewDesc("rubric_job_wait_seconds", "How long the oldest job has waited for a worker.", nil, nil)
)

// Job records one try at a job.
func Job(kind, outcome string, took time.Duration) {
	jobSeconds.WithLabelValues(kind, outcome).Observe(took.Seconds())
}

// Metrics serves this process's metrics and the database's, for Prometheus.
func Metrics(db *store.DB) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(database{db})
	return promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, registry}, promhttp.HandlerOpts{})
}

type database struct{ db *store.DB }

// Describe sends nothing, which tells Prometheus's client that the metrics vary.
func (database) Describe(chan<- *prometheus.Desc) {}

func (d database) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(poolDesc, float64(d.db.Pool.Stat().AcquiredConns()))
	ctx, cancel := context.WithTimeout(context.Background(), probeWait)
	defer cancel()
	load, err := d.db.JobLoad(ctx)
	if err != nil {
		gauge(upDesc, 0)
		return
	}
	gauge(upDesc, 1)
	gauge(jobsDesc, float64(load.Waiting), "waiting")
	gauge(jobsDesc, float64(load.Running), "running")
	gauge(jobsDesc, float64(load.Failed), "failed")
	gauge(waitDesc, load.LongestWait.Seconds())
	if server, err := d.db.ServerFacts(ctx); err == nil {
		gauge(sizeDesc, float64(server.Bytes))
	}
	states, _ := d.db.TermsPerState(ctx) // a missing series shows that it failed
	for _, row := range states {
		gauge(termsDesc, float64(row.Terms), row.State)
	}
}
