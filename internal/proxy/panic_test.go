package proxy_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/proxy"
	"proxyd/internal/route"
	"proxyd/internal/seat"
	"proxyd/internal/standin"
)

// mined panics at its nth write.
type mined struct {
	http.ResponseWriter
	left *atomic.Int64
}

func (m mined) Unwrap() http.ResponseWriter { return m.ResponseWriter }

func (m mined) Write(p []byte) (int, error) {
	if m.left.Add(-1) == 0 {
		panic("a planted fault")
	}
	return m.ResponseWriter.Write(p)
}

func (s setup) panicAtWrite(n int64) setup {
	var left atomic.Int64
	left.Store(n)
	s.wrap = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(mined{w, &left}, r) })
	}
	return s
}

func TestAPanicInTheRelayCostsOneRequest(t *testing.T) {
	t.Parallel()
	r := setup{}.panicAtWrite(1).start(t, ladder(oneAtATime+priced))
	r.a.Play(standin.Sequence(say("one").HoldEnd(never()), say("two")))
	got := r.send(r.chat, streamed(hello(), true)).wantError(http.StatusOK, "a bug in proxyd")
	equal(t, "outcome", got.record.Outcome, route.Failed)
	contains(t, r.logged(), "a planted fault")
	r.ask().wantSeated("a", "")
}

// Keep-alives are written by a timer, beyond the reach of the server's own recovery.
func TestAPanicInAKeepAliveCostsOneRequest(t *testing.T) {
	t.Parallel()
	r := impatient().panicAtWrite(2).start(t, ladder(oneAtATime+priced))
	r.a.Play(standin.Hang())
	got := r.send(r.chat, streamed(hello(), true)).wantError(http.StatusOK, "a bug in proxyd")
	equal(t, "outcome", got.record.Outcome, route.Failed)
	contains(t, r.logged(), "a planted fault")
	r.a.Play(say("two"))
	r.ask().wantSeated("a", "")
}

// The roster's clock is read all through admission, so a fault in it can be planted at each step.
func TestAPanicWhileAdmittingLeaksNoSlot(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(oneAtATime+priced))
	var left atomic.Int64
	roster := seat.NewRoster(seat.Options{Now: func() time.Time {
		if left.Add(-1) == 0 {
			panic("a planted fault")
		}
		return time.Now()
	}})
	must(t, roster.Apply(r.config))
	defer roster.Close()
	mux := http.NewServeMux()
	proxy.New(proxy.Options{Config: func() *config.Config { return r.config }, Seats: roster, Ledger: r.ledger}).Register(mux)

	for step := int64(1); r.a.Count() == 0; step++ {
		left.Store(step)
		got := httptest.NewRecorder()
		mux.ServeHTTP(got, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost"+chatPath, strings.NewReader(padded(200))))
		if left.Store(0); r.a.Count() == 0 && got.Code != http.StatusInternalServerError || roster.Health(r.config)[0].InFlight != 0 {
			t.Fatalf("a panic at step %d gave %d, and left %d slots taken", step, got.Code, roster.Health(r.config)[0].InFlight)
		}
	}
}
