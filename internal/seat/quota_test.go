package seat_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// served is a bench whose seat is a server.
func served(t *testing.T, keys string, handler http.HandlerFunc) *bench {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	b := newBench(t, "", nil)
	b.load(fmt.Sprintf("api_base: %q, %s", server.URL, keys))
	return b
}

// echoing is a seat that replies with the status and headers that hear asks for.
func echoing(t *testing.T, keys string) *bench {
	return served(t, keys, func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		for pair := range strings.FieldsSeq(r.Header.Get("Tracestate")) {
			name, value, _ := strings.Cut(strings.Replace(pair, "~", "anthropic-ratelimit-unified-", 1), "=")
			if w.Header().Set(name, value); name == "refuse" {
				status = http.StatusTooManyRequests
			}
		}
		w.WriteHeader(status)
	})
}

func callWith(header http.Header, body string) *seat.Call {
	from := httptest.NewRequest(http.MethodPost, "/?beta=true", nil)
	from.Header = header
	return &seat.Call{Body: seat.Lend([][]byte{[]byte(body)}), From: from, SameDialect: true}
}

func (b *bench) send(permit *seat.Permit, call *seat.Call) (status int, err error) {
	defer permit.Release()
	response, err := permit.Send(b.t.Context(), call)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// hear has an echoing seat reply with headers, given as name=value. A ~ stands for the start of a Claude subscription's.
func (b *bench) hear(permit *seat.Permit, headers string) {
	b.t.Helper()
	if _, err := b.send(permit, callWith(http.Header{"Tracestate": {headers}}, "{}")); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) health() seat.Health { return b.Health(b.config)[0] }

func (b *bench) windows() string {
	var list []string
	for _, q := range b.health().Quota {
		text := fmt.Sprint(q.Name, " ", q.UsedPct)
		if !q.ResetsAt.IsZero() {
			text += " " + q.ResetsAt.Sub(b.now).String()
		}
		list = append(list, text)
	}
	return strings.Join(list, ", ")
}

func TestQuotaIsReadFromEachVendorsHeaders(t *testing.T) {
	for headers, want := range map[string]string{
		"~5h-utilization=0.29 ~5h-reset=1000003600 ~7d_oi-utilization=1.02 ~overage-status=rejected":                                                                   "5h 29 1h0m0s, 7d_oi 100",
		"refuse= ~status=rejected ~representative-claim=seven_day ~reset=1000000060":                                                                                   "7d 100 1m0s",
		"refuse= ~status=rejected ~5h-utilization=0.99 ~5h-status=rejected":                                                                                            "5h 100",
		"anthropic-ratelimit-input-tokens-limit=8000 anthropic-ratelimit-input-tokens-remaining=6000 anthropic-ratelimit-input-tokens-reset=2001-09-09T01:47:00Z":      "input-tokens 25 20s",
		"x-ratelimit-limit-requests=10 x-ratelimit-remaining-requests=0 x-ratelimit-reset-requests=2m59.56s":                                                           "requests 100 2m59.56s",
		"x-ratelimit-limit-tokens-day=3 x-ratelimit-remaining-tokens-day=2 x-ratelimit-reset-tokens-day=11.5":                                                          "tokens-day 33.33 11.5s",
		"refuse= x-ratelimit-limit=50 x-ratelimit-remaining=0 x-ratelimit-reset=1000000060000":                                                                         "requests 100 1m0s",
		"x-codex-primary-used-percent=0.5 x-codex-primary-window-minutes=10080 x-codex-primary-reset-at=1000000060 x-codex-secondary-used-percent=0":                   "7d 0.5 1m0s",
		"x-codex-spark-secondary-used-percent=7 x-codex-spark-secondary-window-minutes=300 x-codex-spark-secondary-reset-after-seconds=60":                             "spark-5h 7 1m0s",
		"~5h-utilization=NaN ~7d-utilization=Inf ~1d-utilization=-1 x-ratelimit-remaining-tokens=5 x-ratelimit-remaining=0 x-ratelimit-limit=0 x-disk-used-percent=99": "",
		"~5h-utilization=0.5 ~5h-reset=1e300 ~7d-utilization=0.5 ~7d-reset=999999999999":                                                                               "5h 50, 7d 50",
	} {
		b := echoing(t, "")
		b.hear(b.admit(), headers)
		same(t, headers, b.windows(), want)
	}
}

func TestWindowsLastUntilTheyResetOrAreReplaced(t *testing.T) {
	b := echoing(t, "")
	b.hear(b.admit(), "~5h-utilization=0.91 ~5h-reset=60 ~7d-utilization=0.2")
	b.hear(b.admit(), "")
	b.hear(b.admit(), "refuse= ~7d-utilization=0.3")
	same(t, "after an error", []any{b.windows(), b.state().NearlySpent}, []any{"5h 91 1m0s, 7d 30", true})
	b.skip(time.Minute)
	same(t, "after a reset", []any{b.windows(), b.state().NearlySpent}, []any{"5h 0, 7d 30", false})
	b.hear(b.admit(), "~5h-utilization=0.9 ~overage-utilization=1")
	same(t, "after an answer", []any{b.windows(), b.state().NearlySpent}, []any{"5h 90, overage 100", false})
}

func TestACeilingHoldsButForOneTrialAtATime(t *testing.T) {
	b := echoing(t, "quota_ceiling_pct: 95")
	b.hear(b.admit(), "~5h-utilization=0.94")
	b.hear(b.admit(), "~5h-utilization=0.95 ~5h-reset=3600 ~7d-utilization=0.96 ~7d-reset=7200")
	same(t, "state", []any{b.state().OverCeiling, b.state().OverCeilingUntil.Sub(b.now), b.health().OverCeiling}, []any{"7d at 96%", 2 * time.Hour, true})
	b.wantSkip(route.Quota)
	b.skip(4 * time.Minute)
	b.admit().Release() // never sent, as when its caller is over budget
	trial := b.admit()
	b.wantSkip(route.Quota)
	b.hear(trial, "")
	b.wantSkip(route.Quota)
	b.skip(4 * time.Minute)
	b.hear(b.admit(), "~5h-utilization=0.1")
	b.admit()
}

func TestMadeUpLoginsPushOutOnlyLogins(t *testing.T) {
	b := echoing(t, "api_key: dummy, forward_auth: true")
	b.hear(b.admit(), "~5h-utilization=0.5")
	c := b.candidate()
	c.Credential.Forwarded = true
	var ids []string
	for i := range 1030 {
		b.skip(time.Millisecond)
		permit, _ := b.Admit(t.Context(), c, seat.Login{Dialect: "chat", APIKey: config.Secret(fmt.Sprint("login-", i))})
		b.hear(permit, "~5h-utilization=0.1")
		ids = append(ids, permit.CredentialID())
	}
	same(t, "the oldest and the newest", []int{len(b.Quota("a", ids[0])), len(b.Quota("a", ids[1029]))}, []int{0, 1})
	same(t, "reported", b.windows(), "5h 50"+strings.Repeat(", 5h 10", 8))
}

func TestAUsageLimitHasOneResetTimeAndIsStillTried(t *testing.T) {
	b := newBench(t, "api_key: dummy-secret", nil)
	resets := b.now.Add(3 * time.Hour)
	b.admit().Fail(&llm.Failure{Cause: llm.RateLimited, RetryAfter: time.Second, UsageLimit: &llm.UsageLimit{
		ResetsAt: resets, Body: []byte("dummy-secret is spent"), Header: http.Header{"Set-Cookie": {"a=b"}, "X-Codex-Active-Limit": {"codex"}},
	}})
	state := b.state()
	same(t, "times", []time.Time{state.CoolingUntil, b.health().CoolingUntil}, []time.Time{resets, resets})
	same(t, "kept", []string{string(state.UsageLimit.Body), state.UsageLimit.Header.Get("Set-Cookie"), state.UsageLimit.Header.Get("X-Codex-Active-Limit")},
		[]string{"[redacted] is spent", "", "codex"})
	b.skip(4 * time.Minute)
	same(t, "while a trial is due", b.health().CoolingUntil, resets)
	b.admit().Commit()
	same(t, "healthy once it answers", b.health().Healthy, true)

	b.admit().Fail(&llm.Failure{Cause: llm.RateLimited, UsageLimit: &llm.UsageLimit{}})
	if b.state().UsageLimit == nil {
		t.Error("a limit with no reset time did not cool at once")
	}
}
