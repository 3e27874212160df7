package console

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/seat"
)

// scrapeWait bounds a scrape's reading of the ledger.
const scrapeWait = 2 * time.Second

// gauges reports the daemon's present state at each scrape.
type gauges struct{ console *Console }

// Describe sends nothing, since the series follow the config.
func (gauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	daemon := g.console.daemon
	cfg := daemon.Config()
	cond := g.console.condition(cfg)

	out <- gauge("proxyd_build_info", "The running binary.", 1,
		prometheus.Labels{"version": daemon.Build.Version, "git_sha": daemon.Build.GitSHA})
	out <- sample(prometheus.CounterValue, "proxyd_journal_dropped_total", "Records lost to a full queue.",
		float64(daemon.Journal.Dropped()), nil)
	for _, part := range []string{partConfig, partLedger, partJournal, partKeys, partMemory, partSeat} {
		out <- gauge("proxyd_degraded", "1 while this part degrades the daemon.", oneIf(problemOf(cond.problems, part) != ""), prometheus.Labels{"part": part})
	}
	for i := range cond.seats {
		collectSeat(out, &cond.seats[i])
	}
	collectBudgets(out, cfg, daemon.Ledger)
}

func collectSeat(out chan<- prometheus.Metric, s *seat.Health) {
	labels := prometheus.Labels{"seat": s.Name}
	out <- gauge("proxyd_seat_healthy", "0 while the seat is cooling.", oneIf(s.Healthy), labels)
	out <- gauge("proxyd_seat_failing", "1 while it is not cooling, but its last attempts have failed.", oneIf(s.Failing), labels)
	out <- gauge("proxyd_seat_in_flight", "Attempts open at the seat.", float64(s.InFlight), labels)
	if !s.Healthy {
		out <- gauge("proxyd_seat_cooling_until_timestamp_seconds", "When its cooldown ends, or its limit resets.", float64(s.CoolingUntil.Unix()), labels)
	}
	// Callers' logins share one label, which has the fullest of each window.
	type series struct{ key, window string }
	fullest := map[series]seat.Window{}
	for _, q := range s.Quota {
		id := series{strconv.Itoa(max(q.Key, 1)), q.Name}
		if q.Login != "" {
			id.key = "login"
		}
		if q.UsedPct >= fullest[id].UsedPct {
			fullest[id] = q.Window
		}
	}
	for id, w := range fullest {
		labels := prometheus.Labels{"seat": s.Name, "key": id.key, "window": id.window}
		out <- gauge("proxyd_seat_quota_used_ratio", "How full a window of the seat's quota is, from 0 to 1.", w.UsedPct/100, labels)
		if !w.ResetsAt.IsZero() {
			out <- gauge("proxyd_seat_quota_reset_timestamp_seconds", "When that window resets.", float64(w.ResetsAt.Unix()), labels)
		}
	}
}

// collectBudgets sends nothing while the ledger cannot be read, since a zero would be false.
func collectBudgets(out chan<- prometheus.Metric, cfg *config.Config, b spendReader) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeWait)
	defer cancel()
	list, err := allowances(ctx, cfg, b)
	if err != nil {
		return
	}
	budget := func(agent, period string, spent llm.Micros, limit *llm.Micros) {
		labels := prometheus.Labels{"agent": agent, "period": period}
		out <- gauge("proxyd_budget_spent_usd", "Spend in the UTC day or month, over all nodes.", spent.USD(), labels)
		if limit != nil {
			out <- gauge("proxyd_budget_cap_usd", "The cap on that spend.", limit.USD(), labels)
		}
	}
	for _, a := range list {
		budget(a.Name, ledger.Daily, a.Day, a.DailyCap)
		budget(a.Name, ledger.Monthly, a.Month, a.MonthlyCap)
	}
	caps, _ := SharedCaps(ctx, cfg, b)
	shared := func(c SharedCap, period string, spent llm.Micros, limit *llm.Micros) {
		labels := prometheus.Labels{"kind": string(c.Kind), "name": c.Name, "period": period}
		out <- gauge("proxyd_shared_budget_spent_usd", "A capped team's or seat's spend in the UTC day or month, over all nodes.", spent.USD(), labels)
		if limit != nil {
			out <- gauge("proxyd_shared_budget_cap_usd", "The cap on that spend.", limit.USD(), labels)
		}
	}
	for _, c := range caps {
		shared(c, ledger.Daily, c.Day, c.DailyCap)
		shared(c, ledger.Monthly, c.Month, c.MonthlyCap)
	}
}

func gauge(name, help string, value float64, labels prometheus.Labels) prometheus.Metric {
	return sample(prometheus.GaugeValue, name, help, value, labels)
}

func sample(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) prometheus.Metric {
	desc := prometheus.NewDesc(name, help, nil, labels)
	metric, err := prometheus.NewConstMetric(desc, kind, value)
	if err != nil {
		return prometheus.NewInvalidMetric(desc, err)
	}
	return metric
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
