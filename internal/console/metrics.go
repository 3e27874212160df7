package console

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"proxyd/internal/config"
	"proxyd/internal/journal"
	"proxyd/internal/route"
)

// metrics counts requests. Every label is a name in the config or a code of ours, so callers cannot add series.
type metrics struct {
	registry *prometheus.Registry

	requests, skips, failures, answers, tokens, spend *prometheus.CounterVec
	firstContent, duration                            *prometheus.HistogramVec
}

func newMetrics(live prometheus.Collector) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(live, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string) *prometheus.HistogramVec {
		buckets := []float64{.025, .1, .25, .5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600}
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"seat"})
	}
	return &metrics{
		registry:     registry,
		requests:     counter("proxyd_requests_total", "Finished requests, by the seat that answered.", "agent", "seat", "outcome"),
		skips:        counter("proxyd_seat_skips_total", "Rungs that a gate skipped undialled.", "seat", "reason"),
		failures:     counter("proxyd_seat_failures_total", "Rungs that were dialled and failed.", "seat", "reason", "cause"),
		answers:      counter("proxyd_seat_answers_total", "Answers that were judged, and those of them that were mended, doubted or flawed.", "seat", "judgement"),
		tokens:       counter("proxyd_tokens_total", "Tokens of all attempts.", "agent", "seat", "kind"),
		spend:        counter("proxyd_spend_usd_total", "What attempts cost, in US dollars.", "agent", "seat"),
		firstContent: seconds("proxyd_first_content_seconds", "Time from a request's arrival to its first content, lost rungs included."),
		duration:     seconds("proxyd_request_duration_seconds", "Time from a request's arrival to its end."),
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *metrics) observe(cfg *config.Config, rec *route.Record) {
	agent, seated := cfg.Agent(rec.Agent).Name, seatLabel(cfg, rec.Seated)
	m.requests.WithLabelValues(agent, seated, journal.Verdict(rec)).Inc()
	m.duration.WithLabelValues(seated).Observe(rec.DurationMS / 1000)
	if rec.FirstContentMS > 0 {
		m.firstContent.WithLabelValues(seated).Observe(rec.FirstContentMS / 1000)
	}
	for seat, judgement := range journal.Judgements(rec) {
		m.answers.WithLabelValues(seatLabel(cfg, seat), judgement).Inc()
	}
	for i := range rec.Rungs {
		m.observeRung(agent, seatLabel(cfg, rec.Rungs[i].Seat), &rec.Rungs[i])
	}
}

func (m *metrics) observeRung(agent, seat string, rung *route.Rung) {
	switch {
	case rung.Reason == "":
	case rung.Dialled:
		m.failures.WithLabelValues(seat, rung.Reason, string(rung.Cause)).Inc()
	default:
		m.skips.WithLabelValues(seat, rung.Reason).Inc()
	}
	count := func(kind string, tokens int64) {
		if tokens > 0 {
			m.tokens.WithLabelValues(agent, seat, kind).Add(float64(tokens))
		}
	}
	count("input", rung.Usage.Input)
	count("cache_read", rung.Usage.CacheRead)
	count("cache_write", rung.Usage.CacheWrite)
	count("output", rung.Usage.Output)
	if rung.Cost > 0 {
		m.spend.WithLabelValues(agent, seat).Add(rung.Cost.USD())
	}
}

// seatLabel is the name, unless it is not in the config, as when a reload removed the seat in mid-request.
func seatLabel(cfg *config.Config, name string) string {
	switch {
	case name == "" || name == route.None:
		return route.None
	case cfg.Seat(name) == nil:
		return "(other)"
	}
	return name
}
