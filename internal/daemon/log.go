package daemon

import (
	"context"
	"io"
	"log/slog"
	"time"

	"proxyd/internal/route"
)

// The formats of the log.
const (
	LogText = "text"
	LogJSON = "json"
)

// NewLog returns a logger that never waits for out, and the function that flushes it at exit.
func NewLog(out io.Writer, format string, level slog.Level) (log *slog.Logger, flush func()) {
	buffer := newLogBuffer(out, func(lines int) { log.Warn("the log could not be written for a while", "lines_lost", lines) })
	log = slog.New(&textHandler{out: buffer, level: level})
	if format == LogJSON {
		log = slog.New(slog.NewJSONHandler(buffer, &slog.HandlerOptions{Level: level}))
	}
	return log, buffer.close
}

// logRequest writes a request's one line. It goes straight to the handler, which spares the walk of
// the stack that a Logger makes.
func logRequest(h slog.Handler, rec *route.Record) {
	ctx, level := context.Background(), slog.LevelInfo
	if rec.Outcome == route.Failed || rec.Outcome == route.Cut {
		level = slog.LevelWarn
	}
	if !h.Enabled(ctx, level) {
		return
	}
	line := slog.NewRecord(time.Now(), level, "request", 0)
	if _, forPeople := h.(*textHandler); forPeople {
		line.Message = rec.ID + " " + rec.Summary()
	} else {
		line.AddAttrs(requestAttrs(make([]slog.Attr, 0, 24), rec)...)
	}
	_ = h.Handle(ctx, line) // a failing log has nowhere to say so
}

func requestAttrs(attrs []slog.Attr, rec *route.Record) []slog.Attr {
	attrs = append(attrs,
		slog.String("id", rec.ID),
		slog.String("agent", rec.Agent),
		slog.String("dialect", rec.Dialect),
		slog.Bool("stream", rec.Stream),
		slog.String("requested", rec.Requested),
		slog.String("seated", rec.Seated),
		slog.Bool("diverted", rec.Diverted),
		slog.String("outcome", string(rec.Outcome)),
		slog.Int("status", rec.Status),
		slog.Int("tool_count", rec.ToolCount),
		slog.Bool("host_tools", rec.HostTools),
		slog.GroupAttrs("usage",
			slog.Int64("input", rec.Usage.Input),
			slog.Int64("cache_read", rec.Usage.CacheRead),
			slog.Int64("cache_write", rec.Usage.CacheWrite),
			slog.Int64("output", rec.Usage.Output),
			slog.Bool("estimated", rec.Usage.Estimated)),
		slog.Int64("cost_micros", int64(rec.Cost)),
		slog.Float64("first_content_ms", rec.FirstContentMS),
		slog.Float64("duration_ms", rec.DurationMS),
	)
	// A lone rung that won adds nothing to the above.
	if len(rec.Rungs) > 1 || len(rec.Rungs) == 1 && rec.Outcome != route.Answered {
		attrs = append(attrs, slog.Any("rungs", rec.Rungs))
	}
	if len(rec.Dropped) > 0 {
		attrs = append(attrs, slog.Any("dropped", rec.Dropped))
	}
	if rec.Trim != nil {
		attrs = append(attrs, slog.Any("trim", rec.Trim))
	}
	if rec.Problem != "" {
		attrs = append(attrs, slog.String("problem", rec.Problem))
	}
	return attrs
}
