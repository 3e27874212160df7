package standin

import (
	"cmp"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

const eventStream = "text/event-stream"

// Script decides what a seat sends for a request that it has accepted. It may
// run concurrently. Its methods return a changed copy, and chain.
type Script func(*Request) Output

// Output is a reply, and the manner of sending it.
type Output struct {
	status int
	header http.Header
	before piece // waited for ahead of the headers
	pieces []piece
	ending int  // index of the first piece of the normal ending
	abort  bool // break the connection after the last piece
	issues []string
}

// piece is written and flushed by itself, once its waits are over.
type piece struct {
	data  []byte
	delay time.Duration
	gate  <-chan struct{}
}

func rawOutput(status int, contentType string, chunks ...[]byte) Output {
	return Output{
		status: status,
		header: http.Header{"Content-Type": {contentType}},
		pieces: convert(chunks, func(data []byte) piece { return piece{data: data} }),
	}
}

func jsonOutput(status int, body any) Output {
	return rawOutput(status, "application/json", marshal(body))
}

// Status answers with the vendor's error for an HTTP status. The message may be empty.
func Status(status int, message string) Script {
	return refuse(refusal{status: status, message: cmp.Or(message, http.StatusText(status), "Overloaded")})
}

func refuse(f refusal) Script {
	return func(r *Request) Output { return jsonOutput(f.status, r.Dialect.codec().errorBody(f)) }
}

// ErrorIn200 answers 200, opens the stream if one was asked for, and reports the error of that status.
func ErrorIn200(status int, message string) Script { return Say().ThenError(status, message) }

// Empty answers 200 with the right content type and no body.
func Empty() Script { return Say().Truncate(0) }

// Hang sends nothing, not even headers, until the client leaves.
func Hang() Script { return Say().After(make(chan struct{})) }

// Raw answers with exactly these bytes, flushing after each chunk.
func Raw(status int, contentType string, chunks ...string) Script {
	return func(*Request) Output {
		return rawOutput(status, contentType, convert(chunks, func(s string) []byte { return []byte(s) })...)
	}
}

// Func picks a script for each request.
func Func(pick func(*Request) Script) Script {
	return func(r *Request) Output { return pick(r)(r) }
}

// Sequence plays one script per request, and then repeats the last.
func Sequence(scripts ...Script) Script {
	var played atomic.Int64
	return Func(func(*Request) Script { return scripts[min(int(played.Add(1)), len(scripts))-1] })
}

// Bytes returns the body that a seat of dialect d would send in answer to c, without any wait.
func (s Script) Bytes(d Dialect, c Conversation) []byte {
	var body []byte
	for _, p := range s(&Request{Conversation: c, Dialect: d, Op: OpGenerate, wantsUsage: true}).pieces {
		body = append(body, p.data...)
	}
	return body
}

func (s Script) edit(change func(*Output, *Request)) Script {
	return func(r *Request) Output {
		out := s(r)
		change(&out, r)
		return out
	}
}

// Header sets a response header.
func (s Script) Header(name, value string) Script {
	return s.edit(func(out *Output, _ *Request) { out.header.Set(name, value) })
}

// Delay waits before sending the headers.
func (s Script) Delay(d time.Duration) Script {
	return s.edit(func(out *Output, _ *Request) { out.before.delay = d })
}

// After sends nothing, not even headers, until gate yields or is closed.
func (s Script) After(gate <-chan struct{}) Script {
	return s.edit(func(out *Output, _ *Request) { out.before.gate = gate })
}

// Pace pauses between events.
func (s Script) Pace(d time.Duration) Script {
	return s.edit(func(out *Output, _ *Request) {
		for i := 1; i < len(out.pieces); i++ {
			out.pieces[i].delay = d
		}
	})
}

// HoldAt sends the headers and n events, then waits for gate.
func (s Script) HoldAt(n int, gate <-chan struct{}) Script {
	return s.edit(func(out *Output, _ *Request) { out.hold(n, gate) })
}

// HoldEnd sends all of a stream but its ending (of a plain reply, the headers), then waits for gate.
func (s Script) HoldEnd(gate <-chan struct{}) Script {
	return s.edit(func(out *Output, _ *Request) { out.hold(out.ending, gate) })
}

func (out *Output) hold(n int, gate <-chan struct{}) {
	if n < len(out.pieces) {
		out.pieces[n].gate = gate
	} else {
		out.pieces = append(out.pieces, piece{gate: gate})
	}
}

// Unfinished leaves a stream's ending out (of a plain reply, the body) and closes it cleanly.
func (s Script) Unfinished() Script {
	return s.edit(func(out *Output, _ *Request) { out.pieces = out.pieces[:out.ending] })
}

// ThenError puts the error of that status in place of a stream's ending, or of a plain reply's body.
func (s Script) ThenError(status int, message string) Script {
	f := refusal{status: status, message: message}
	return s.Unfinished().edit(func(out *Output, r *Request) {
		data := marshal(r.Dialect.codec().errorBody(f))
		if r.Stream {
			data = r.Dialect.codec().errorEvent(f)
		}
		out.pieces = append(out.pieces, piece{data: data})
	})
}

// Split flushes after n bytes of the body, and leaves a moment for them to be read.
func (s Script) Split(n int) Script {
	return s.edit(func(out *Output, _ *Request) {
		if i := out.split(n); i < len(out.pieces) {
			out.pieces[i].delay = time.Millisecond
		}
	})
}

// Truncate ends the body after n bytes, cleanly as far as HTTP can tell.
func (s Script) Truncate(n int) Script {
	return s.edit(func(out *Output, _ *Request) {
		i := out.split(n)
		out.pieces, out.ending = out.pieces[:i], min(out.ending, i)
	})
}

// Cut breaks the connection after n bytes of the body.
func (s Script) Cut(n int) Script {
	return s.Truncate(n).edit(func(out *Output, _ *Request) { out.abort = true })
}

// split makes a piece start at byte n, and returns its index.
func (out *Output) split(n int) int {
	for i, p := range out.pieces {
		switch {
		case n == 0:
			return i
		case n < len(p.data):
			out.pieces[i].data = p.data[:n]
			out.pieces = slices.Insert(out.pieces, i+1, piece{data: p.data[n:]})
			if i < out.ending {
				out.ending++
			}
			return i + 1
		}
		n -= len(p.data)
	}
	return len(out.pieces)
}
