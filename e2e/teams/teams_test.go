// Package teams tests what a team turns on: keys and alerts in a fleet, and traces.
package teams

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	spans "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

func TestMain(m *testing.M) { harness.Main(m) }

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listener keeps the bodies that are posted to it.
type listener struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
}

func newListener(t *testing.T) *listener {
	l := &listener{}
	l.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.bodies = append(l.bodies, string(body))
	}))
	t.Cleanup(l.Close)
	return l
}

func (l *listener) got() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.bodies
}

func withEnv(cmd *exec.Cmd, env ...string) *exec.Cmd {
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

func prompt(t *testing.T, client standin.Client, model string) *standin.Reply {
	t.Helper()
	reply, err := client.Send(t.Context(), standin.Prompt(model, "hush-prompt"))
	must(t, err)
	return reply
}

func attributes(list []*common.KeyValue) map[string]string {
	all := map[string]string{}
	for _, a := range list {
		if all[a.GetKey()] = a.GetValue().GetStringValue(); a.GetValue().GetIntValue() != 0 {
			all[a.GetKey()] = fmt.Sprint(a.GetValue().GetIntValue())
		}
	}
	return all
}

func TestTracesDecodeWithOpenTelemetrysTypes(t *testing.T) {
	const traceID, parentID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	collector := newListener(t)
	good := harness.Seat(t, standin.Messages, standin.Say(standin.Text("hush-answer")))
	proxy := harness.Prepare(t, "tracing: true\nfallbacks: {a: [keyless, b]}\nmodels:\n"+
		fmt.Sprintf("  - {name: a, provider: local, api_model: first, api_base: 'http://127.0.0.1:%d'}\n", harness.FreePort(t))+
		"  - {name: keyless, provider: local, api_base: 'http://127.0.0.1:9', api_key_file: absent}\n"+harness.Model("b", good))
	proxy.Server = harness.Serve(t, withEnv(proxy.Command("serve"), "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_SERVICE_NAME=router"), proxy.Port)
	client := proxy.Client(standin.Chat)
	reply := prompt(t, client.With("Traceparent", "00-"+traceID+"-"+parentID+"-01"), "a")
	prompt(t, client.With("Traceparent", "00-"+traceID+"-"+parentID+"-00"), "b") // its caller is not sampling
	same(t, "exit code", proxy.Stop(), 0)

	byName := map[string]*spans.Span{}
	for _, body := range collector.got() {
		same(t, "a prompt or an answer is in the spans", strings.Contains(body, "hush-"), false)
		var export collect.ExportTraceServiceRequest
		must(t, proto.Unmarshal([]byte(body), &export))
		service := export.GetResourceSpans()[0]
		same(t, "service", attributes(service.GetResource().GetAttributes())["service.name"], "router")
		for _, span := range service.GetScopeSpans()[0].GetSpans() {
			same(t, "an earlier span named "+span.GetName(), byName[span.GetName()] != nil, false)
			same(t, "trace", hex.EncodeToString(span.GetTraceId()), traceID)
			byName[span.GetName()] = span
		}
	}
	request, lost, won := byName["proxyd chat"], byName["chat first"], byName["chat b"]
	if len(byName) != 3 || request == nil || lost == nil || won == nil {
		t.Fatalf("got %v", byName)
	}
	same(t, "the request's parent", hex.EncodeToString(request.GetParentSpanId()), parentID)
	same(t, "kinds", []spans.Span_SpanKind{request.GetKind(), won.GetKind()}, []spans.Span_SpanKind{spans.Span_SPAN_KIND_SERVER, spans.Span_SPAN_KIND_CLIENT})
	same(t, "the attempts' parents", [][]byte{lost.GetParentSpanId(), won.GetParentSpanId()}, [][]byte{request.GetSpanId(), request.GetSpanId()})
	same(t, "the skip", attributes(request.GetEvents()[0].GetAttributes()), map[string]string{"proxyd.seat": "keyless", "proxyd.reason": "no_key"})
	same(t, "the loss", fmt.Sprint(lost.GetStatus().GetCode(), " ", attributes(lost.GetAttributes())["error.type"]), "STATUS_CODE_ERROR connect")
	if request.GetStartTimeUnixNano() > lost.GetStartTimeUnixNano() || lost.GetStartTimeUnixNano() >= won.GetStartTimeUnixNano() ||
		won.GetStartTimeUnixNano() >= won.GetEndTimeUnixNano() || won.GetStartTimeUnixNano() >= request.GetEndTimeUnixNano() {
		t.Errorf("the times are out of order: %v", byName)
	}

	var record struct {
		TraceID string `json:"trace_id"`
		Usage   struct{ Output int }
	}
	must(t, json.Unmarshal([]byte(proxy.Run(t, "why", reply.Header.Get("X-Sanctum-Request-Id"), "--json")), &record))
	same(t, "the record's trace", record.TraceID, traceID)
	same(t, "output tokens", attributes(won.GetAttributes())["gen_ai.usage.output_tokens"], strconv.Itoa(record.Usage.Output))
}

func TestASilentCollectorHoldsUpNeitherAnswersNorTheExit(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	proxy := harness.Prepare(t, "tracing: true\nmodels:\n"+harness.Model("a", harness.Seat(t, standin.Chat, standin.Say(standin.Text("hello")))))
	proxy.Server = harness.Serve(t, withEnv(proxy.Command("serve"), "OTEL_EXPORTER_OTLP_ENDPOINT="+silent.URL,
		"OTEL_BSP_MAX_QUEUE_SIZE=4", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_EXPORT_TIMEOUT=3600000"), proxy.Port)
	for range 20 {
		same(t, "answer", prompt(t, proxy.Client(standin.Chat), "a").Text(), "hello")
	}
	same(t, "exit code", proxy.Stop(), 0)
}

// team is nodes that share a store whose URL, with its password, is only in their environment.
type team struct {
	t      *testing.T
	port   int
	store  *harness.Server
	config string
}

func (m *team) startStore() {
	cmd := exec.Command(harness.Program(m.t, "redis-server"), "--bind", "127.0.0.1", "--port", strconv.Itoa(m.port), "--save", "", "--requirepass", "hush-password")
	cmd.Dir = m.t.TempDir()
	m.store = harness.Serve(m.t, cmd, m.port)
}

func newTeam(t *testing.T, config string) *team {
	m := &team{t: t, port: harness.FreePort(t), config: "store_env: STORE\n" + config}
	m.startStore()
	return m
}

func (m *team) command(node *harness.Proxy, args ...string) *exec.Cmd {
	return withEnv(node.Command(args...), fmt.Sprintf("STORE=redis://:hush-password@127.0.0.1:%d", m.port))
}

func (m *team) start(node *harness.Proxy) *harness.Proxy {
	node.Server = harness.Serve(m.t, m.command(node, "serve"), node.Port)
	return node
}

func (m *team) join() *harness.Proxy { return m.start(harness.Prepare(m.t, m.config)) }

func TestAFleetsKeysOutliveItsStore(t *testing.T) {
	m := newTeam(t, "models:\n"+harness.Model("a", harness.Seat(t, standin.Chat, standin.Say(standin.Text("hello")))))
	a, b := m.join(), m.join()
	keys := []string{""}
	for _, agent := range []string{"ann", "bo"} {
		key, err := m.command(a, "keys", "add", agent).Output()
		must(t, err)
		keys = append(keys, strings.TrimSpace(string(key)))
	}
	statuses := func(node *harness.Proxy) (all string) {
		for _, key := range keys {
			all += fmt.Sprint(prompt(t, node.Client(standin.Chat).With("X-Sanctum-Key", key), "a").Status, " ")
		}
		return all
	}
	b.Await(t, func() bool { return statuses(b) == "401 200 200 " })

	m.store.Kill()
	b.Kill()
	same(t, "after a restart with no store", statuses(m.start(b)), "401 200 200 ")
	said, err := m.command(a, "keys", "revoke", "bo").CombinedOutput()
	if err == nil || !strings.Contains(string(said), "this node only") {
		t.Errorf("a revocation with no store: %v, %s", err, said)
	}
	a.Await(t, func() bool { return statuses(a) == "401 200 401 " })

	m.startStore() // empty
	b.Await(t, func() bool { return statuses(b) == "401 200 401 " })
	same(t, "a new node's first answers", statuses(m.join()), "401 200 401 ")
	same(t, "the password shows", strings.Contains(a.Log()+b.Log()+string(said), "hush-"), false)
}

func TestAFleetSendsEachAlertOnce(t *testing.T) {
	hook := newListener(t)
	m := newTeam(t, fmt.Sprintf("alerts: [{url: %q}]\nfallbacks: {a: [b]}\nagents: {default: {daily_cap_usd: 0.000001}}\nmodels:\n", hook.URL)+
		fmt.Sprintf("  - {name: a, provider: local, api_base: 'http://127.0.0.1:%d'}\n", harness.FreePort(t))+
		harness.Model("b", harness.Seat(t, standin.Chat, standin.Say(standin.Text("hello"))), "price: {input: 1, output: 1}"))
	nodes := []*harness.Proxy{m.join(), m.join()}
	for n := range 10 {
		prompt(t, nodes[n%2].Client(standin.Chat), "a")
	}
	for _, node := range nodes {
		same(t, "exit code", node.Stop(), 0) // each looks once more as it stops
	}
	events := map[string]int{}
	for _, body := range hook.got() {
		var a struct{ Event, Seat, Agent string }
		must(t, json.Unmarshal([]byte(body), &a))
		events[a.Event+" "+a.Seat+a.Agent]++
	}
	same(t, "alerts", events, map[string]int{"seat_down a": 1, "cap_near default": 1, "cap_reached default": 1})
}
