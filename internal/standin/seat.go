package standin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Seat is a model server of one dialect. It is an [http.Handler], and all its
// methods are safe to call while it serves.
type Seat struct {
	Dialect Dialect
	URL     string // with no /v1; set by Start

	server  *http.Server
	stopped chan struct{}

	mu       sync.Mutex
	script   Script
	vendor   Vendor
	lenient  bool
	forgets  bool
	count    int
	requests []*Request
	arrived  chan struct{} // closed and replaced for each recorded request
	issued   map[string]bool
}

// New returns a seat that does not listen, to be served by the caller, over TLS say.
func New(d Dialect, script Script) *Seat {
	return &Seat{Dialect: d, script: script, arrived: make(chan struct{}), issued: map[string]bool{}}
}

// Start returns a seat that listens on a free loopback port until it is closed.
func Start(d Dialect, script Script) (*Seat, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a stand-in seat: %w", err)
	}
	s := New(d, script)
	s.URL = "http://" + listener.Addr().String()
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	s.stopped = make(chan struct{})
	go func() {
		defer close(s.stopped)
		_ = s.server.Serve(listener) // Ends with Close.
	}()
	return s, nil
}

// Close stops a started seat and breaks its connections. Its port then refuses.
func (s *Seat) Close() {
	if s.server != nil {
		_ = s.server.Close() // Fails only if already closed.
		<-s.stopped
	}
}

// Play replaces the script for the requests to come.
func (s *Seat) Play(script Script) { s.locked(func() { s.script = script }) }

// Lenient makes the seat serve even what its vendor would refuse.
func (s *Seat) Lenient() { s.locked(func() { s.lenient = true }) }

// Imitate makes the seat also hold the rules of one vendor, beyond those of its dialect.
func (s *Seat) Imitate(v Vendor) { s.locked(func() { s.vendor = v }) }

// StopRecording makes the seat count requests without keeping them, for load.
func (s *Seat) StopRecording() { s.locked(func() { s.forgets = true }) }

// Issue makes the seat accept signatures as its own, as it does those that it has sent.
func (s *Seat) Issue(signatures ...string) {
	s.locked(func() {
		for _, signature := range signatures {
			s.issued[signature] = true
		}
	})
}

// Count returns how many requests have arrived.
func (s *Seat) Count() (n int) {
	s.locked(func() { n = s.count })
	return n
}

// Requests returns the recorded requests in order, refused ones too.
func (s *Seat) Requests() (requests []*Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return requests
}

// Last returns the latest recorded request, or an empty one if there is none.
func (s *Seat) Last() *Request {
	if requests := s.Requests(); len(requests) > 0 {
		return requests[len(requests)-1]
	}
	return &Request{}
}

// Refusals returns the reason for each recorded request that was refused.
func (s *Seat) Refusals() []string {
	var reasons []string
	for _, r := range s.Requests() {
		if r.Refusal != "" {
			reasons = append(reasons, r.Refusal)
		}
	}
	return reasons
}

// Await waits for the nth recorded request, counting from 1, and returns it.
func (s *Seat) Await(ctx context.Context, n int) (*Request, error) {
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if len(requests) >= n {
			return requests[n-1], nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return nil, fmt.Errorf("await request %d, with %d seen: %w", n, len(requests), ctx.Err())
		}
	}
}

func (s *Seat) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Seat) hasIssued(signature string) (ok bool) {
	s.locked(func() { ok = s.issued[signature] })
	return ok
}

// ServeHTTP judges a request, records it, and plays the script or refuses.
func (s *Seat) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	body, err := io.ReadAll(in.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r := &Request{
		Dialect: s.Dialect, Path: in.URL.Path, Query: in.URL.Query(), Header: in.Header, Body: body,
		done: make(chan struct{}),
	}
	defer close(r.done)
	out := s.admit(r, s.judge(in.Method, r))(r)
	s.Issue(out.issues...)
	r.cancelled.Store(!out.send(in.Context(), w))
	if out.abort {
		panic(http.ErrAbortHandler)
	}
}

func (s *Seat) judge(method string, r *Request) error {
	var vendor Vendor
	if s.locked(func() { vendor = s.vendor }); vendor == "" {
		return s.judgeDialect(method, r)
	}
	usual := vendor.usualForm(r)
	err := s.judgeDialect(method, usual)
	r.Conversation, r.Op, r.wantsUsage = usual.Conversation, usual.Op, usual.wantsUsage
	return cmp.Or(err, vendor.judge(r))
}

func (s *Seat) judgeDialect(method string, r *Request) error {
	c := s.Dialect.codec()
	if method == http.MethodPost && !strings.Contains(r.Path, "//") && !strings.Contains(r.Path, "/v1/v1") {
		r.Op = c.route(r.Path)
	}
	switch r.Op {
	case "":
		return refusal{status: http.StatusNotFound, message: fmt.Sprintf("Invalid URL (%s %s)", method, r.Path)}
	case OpEmbed:
		return judgeEmbedding(r)
	default:
		return c.judge(r, s.hasIssued)
	}
}

// admit records r and returns the script that answers it.
func (s *Seat) admit(r *Request, fault error) Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	script := s.script
	if fault != nil && (!s.lenient || r.Op == "") {
		r.Refusal, script = fault.Error(), refuse(asRefusal(fault))
	}
	s.count++
	if !s.forgets {
		s.requests = append(s.requests, r)
		close(s.arrived)
		s.arrived = make(chan struct{})
	}
	return script
}

// send reports whether the client stayed for the whole reply.
func (out *Output) send(ctx context.Context, w http.ResponseWriter) bool {
	if !out.before.wait(ctx) {
		return false
	}
	for name, values := range out.header {
		w.Header()[name] = values
	}
	w.WriteHeader(out.status)
	control := http.NewResponseController(w)
	for i, p := range out.pieces {
		waits := p.gate != nil || p.delay > 0
		if (i > 0 || waits) && control.Flush() != nil || !p.wait(ctx) {
			return false
		}
		if _, err := w.Write(p.data); err != nil {
			return false
		}
	}
	return !out.abort || control.Flush() == nil
}

func (p piece) wait(ctx context.Context) bool {
	if p.delay > 0 {
		select {
		case <-time.After(p.delay):
		case <-ctx.Done():
		}
	}
	if p.gate != nil {
		select {
		case <-p.gate:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
