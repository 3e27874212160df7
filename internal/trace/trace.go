// Package trace sends finished records to an OpenTelemetry collector, as spans.
package trace

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	otel "go.opentelemetry.io/otel/trace"

	"proxyd/internal/store"
)

// flushTime is how long the exit waits for the collector.
const flushTime = 2 * time.Second

// Tracer is safe for concurrent use. Spans wait in a bounded queue, and are dropped when it is full.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   otel.Tracer
	log      *slog.Logger
}

// Start reads the standard OTEL_* variables, and dials nothing yet. The caller must Close.
func Start(node, version string, log *slog.Logger) (*Tracer, error) {
	// Go's SDK leaves these two to its user.
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, errors.New("OTEL_SDK_DISABLED or OTEL_TRACES_EXPORTER turns it off")
	}
	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		return nil, err
	}
	return start(exporter, node, version, log), nil
}

func start(exporter sdk.SpanExporter, node, version string, log *slog.Logger) *Tracer {
	own := resource.NewSchemaless(serviceName.String("proxyd"), serviceVersion.String(version), serviceNode.String(node))
	service, _ := resource.Merge(own, resource.Environment()) // only schemas can conflict, and these have none
	provider := sdk.NewTracerProvider(sdk.WithResource(service),
		sdk.WithBatcher(&loggedExporter{exporter, store.Health{Log: log, Name: "export of traces"}}))
	return &Tracer{provider: provider, tracer: provider.Tracer("proxyd"), log: log}
}

// Close sends the spans that are waiting, if the collector takes them soon.
func (t *Tracer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.log.Warn("the last traces were not sent", "error", err)
	}
}

// loggedExporter reports an outage once, in proxyd's log. The SDK would write each failure to standard error.
type loggedExporter struct {
	sdk.SpanExporter
	health store.Health
}

func (e *loggedExporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	_ = e.health.Note(e.SpanExporter.ExportSpans(ctx, spans))
	return nil
}
