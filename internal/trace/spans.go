package trace

import (
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	otel "go.opentelemetry.io/otel/trace"

	"proxyd/internal/config"
	"proxyd/internal/route"
)

// Add queues a span for the request, with a child for each attempt and an event for each seat skipped.
// It returns the id of the trace, or "" if there is none to look for.
func (t *Tracer) Add(cfg *config.Config, rec *route.Record) (traceID string) {
	caller := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": rec.Traceparent})
	ctx, span := t.tracer.Start(caller, "proxyd "+rec.Dialect, otel.WithSpanKind(otel.SpanKindServer), otel.WithTimestamp(rec.Time))
	defer span.End(after(rec, rec.DurationMS))
	if !span.IsRecording() {
		if parent := otel.SpanContextFromContext(caller); parent.IsValid() {
			return parent.TraceID().String()
		}
		return ""
	}
	span.SetAttributes(
		requestID.String(rec.ID), text(agentName, rec.Agent), text(requested, rec.Requested), seated.String(rec.Seated),
		diverted.Bool(rec.Diverted), outcome.String(string(rec.Outcome)), responseStatus.Int(rec.Status), costUSD.Float64(rec.Cost.USD()))
	if rec.Outcome == route.Failed || rec.Outcome == route.Cut {
		fail(span, string(rec.Outcome))
	}
	for i := range rec.Rungs {
		if rung := &rec.Rungs[i]; rung.Dialled {
			t.addAttempt(ctx, cfg.Seat(rung.Seat), rec, rung)
		} else {
			span.AddEvent("skipped", after(rec, rung.StartMS), otel.WithAttributes(seatName.String(rung.Seat), reason.String(rung.Reason)))
		}
	}
	return span.SpanContext().TraceID().String()
}

// addAttempt takes a nil seat for one that a reload has removed.
func (t *Tracer) addAttempt(ctx context.Context, seat *config.Seat, rec *route.Record, rung *route.Rung) {
	operation, model := operationOf(rec, rung), text(requestModel, rung.Model)
	_, span := t.tracer.Start(ctx, operation+" "+model.Value.AsString(), otel.WithSpanKind(otel.SpanKindClient), after(rec, rung.StartMS))
	defer span.End(after(rec, rung.StartMS+rung.DurationMS))

	span.SetAttributes(operationName.String(operation), providerName.String(conventionalProvider(rung.Provider)), model,
		requestStream.Bool(rec.Stream), seatName.String(rung.Seat))
	if seat != nil {
		span.SetAttributes(serverAddress.String(seat.BaseURL.Hostname()))
	}
	if rec.Session != "" {
		span.SetAttributes(text(conversationID, rec.Session))
	}
	if rung.Status != 0 {
		span.SetAttributes(responseStatus.Int(rung.Status))
	}
	if u := rung.Usage; u.Total() > 0 {
		span.SetAttributes(inputTokens.Int64(u.Prompt()), outputTokens.Int64(u.Output), cacheReadTokens.Int64(u.CacheRead),
			cacheWriteTokens.Int64(u.CacheWrite), reasoningTokens.Int64(u.Reasoning), usageEstimated.Bool(u.Estimated), costUSD.Float64(rung.Cost.USD()))
	}
	if rung.Reason != "" {
		fail(span, rung.Reason)
		return
	}
	if rec.ServedModel != "" {
		span.SetAttributes(text(responseModel, rec.ServedModel))
	}
	if rec.Stream && rec.FirstContentMS > rung.StartMS {
		span.SetAttributes(timeToFirstChunk.Float64((rec.FirstContentMS - rung.StartMS) / 1000))
	}
}

func operationOf(rec *route.Record, rung *route.Rung) string {
	switch {
	case rec.Dialect == "embeddings":
		return "embeddings"
	case rung.Provider == "gemini":
		return "generate_content"
	}
	return "chat"
}

func after(rec *route.Record, ms float64) otel.SpanEventOption {
	return otel.WithTimestamp(rec.Time.Add(time.Duration(ms * float64(time.Millisecond))))
}

func fail(span otel.Span, code string) {
	span.SetAttributes(errorType.String(code))
	span.SetStatus(codes.Error, code)
}

// text is for a name that a caller or a seat chose. One that is not UTF-8 would cost the whole batch its encoding.
func text(key attribute.Key, name string) attribute.KeyValue {
	return key.String(strings.ToValidUTF8(route.Clip(name, 256), "?"))
}
