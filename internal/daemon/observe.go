package daemon

import (
	"context"
	"sync"
	"time"

	"proxyd/internal/route"
	"proxyd/internal/trace"
)

// observe hands a finished request's record to all who read it. None of them waits for anything.
func (d *Daemon) observe(rec *route.Record) {
	if cfg := d.Config(); cfg.Tracing {
		if tracer := d.tracing.tracer(d); tracer != nil {
			rec.TraceID = tracer.Add(cfg, rec)
		}
	}
	logRequest(d.log.Handler(), rec)
	d.console.Observe(rec)
	d.alerts.Observe(rec)
	d.journal.Add(rec)
}

// tracing starts with the first request that is traced, so that it costs nothing while it is off.
type tracing struct {
	once    sync.Once
	started *trace.Tracer
}

func (t *tracing) tracer(d *Daemon) *trace.Tracer {
	t.once.Do(func() {
		var err error
		if t.started, err = trace.Start(d.node, Build().Version, d.log); err != nil {
			d.log.Warn("tracing is not started", "error", err)
		}
	})
	return t.started
}

// close must come after the last request.
func (t *tracing) close() {
	if t.started != nil {
		t.started.Close()
	}
}

// watchForAlerts looks once more as ctx ends, for what the last requests changed.
func (d *Daemon) watchForAlerts(ctx context.Context, every time.Duration) {
	for live := true; live; {
		live = pause(ctx, every)
		d.alerts.Look(context.WithoutCancel(ctx), time.Now())
	}
}
