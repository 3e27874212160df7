package console

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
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
	up := g.console.check(cfg)

	out <- gauge("proxyd_build_info", "The running binary.", 1,
		prometheus.Labels{"version": daemon.Build.Version, "git_sha": daemon.Build.GitSHA})
	out <- sample(prometheus.CounterValue, "proxyd_journal_dropped_total", "Records lost to a full queue.",
		float64(daemon.Journal.Dropped()), nil)
	for _, part := range []string{partConfig, partLedger, partJournal, partSeat} {
		out <- gauge("proxyd_degraded", "1 while this part degrades the daemon.", oneIf(up.problem(part) != ""), prometheus.Labels{"part": part})
	}
	for _, s := range up.seats {
		labels := prometheus.Labels{"seat": s.Name}
		out <- gauge("proxyd_seat_healthy", "0 while the seat is cooling.", oneIf(s.Healthy), labels)
		out <- gauge("proxyd_seat_in_flight", "Attempts open at the seat.", float64(s.InFlight), labels)
	}
	collectBudgets(out, cfg, daemon.Ledger)
}

// collectBudgets sends nothing while the ledger cannot be read, since a zero would be false.
func collectBudgets(out chan<- prometheus.Metric, cfg *config.Config, b books) {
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
