package proxy

import (
	"context"
	"maps"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// client is the writing end of an exchange. The exchange's goroutine shares it with the keep-alive
// timer, under the lock: a relay takes that itself, and the methods that it does not use take it for themselves.
type client struct {
	w       http.ResponseWriter
	dialect llm.ClientSide
	limits  *Limits
	leave   context.CancelCauseFunc // called when the client can no longer be written to

	mu       sync.Mutex
	stream   llm.StreamWriter // nil until a stream's headers are sent
	out      rawjson.Writer
	borrowed *[]byte // out's memory, which a quiet stream does not hold

	timer     *time.Timer
	wrote     time.Time
	renewedAt time.Time // when the write deadline was last moved
	done      bool
	holding   bool // the timer is set to flush
}

var outBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (c *client) lock() {
	c.mu.Lock()
	if c.borrowed == nil {
		c.borrowed = outBuffers.Get().(*[]byte)
		c.out.Buf = (*c.borrowed)[:0]
	}
}

func (c *client) unlock() {
	if len(c.out.Buf) == 0 {
		if *c.borrowed = c.out.Buf; cap(c.out.Buf) <= pooledBytes {
			outBuffers.Put(c.borrowed)
		}
		c.borrowed, c.out.Buf = nil, nil
	}
	c.mu.Unlock()
}

// expectStream arranges for a stream's headers and keep-alives, should the ladder take so long that the client would give up.
func (c *client) expectStream(head llm.Head, rec *route.Record) {
	id, requested := rec.ID, rec.Requested // the ladder goes on writing to rec
	c.lock()
	defer c.unlock()
	c.timer = time.AfterFunc(c.limits.HeadersAfter, func() { c.keepAlive(head, &route.Record{ID: id, Requested: requested, Seated: "pending"}) })
}

func (c *client) keepAlive(head llm.Head, pending *route.Record) {
	defer func() {
		if cause := recover(); cause != nil { // on a timer's goroutine, it would end the process
			c.leave(&bug{cause, debug.Stack()})
		}
	}()
	c.lock()
	defer c.unlock()
	if c.done {
		return
	}
	if c.stream == nil {
		c.startStream(head, pending, nil)
	}
	c.holding = false
	c.flush()
	wait := c.limits.KeepAlive - time.Since(c.wrote)
	if wait <= 0 {
		c.stream.KeepAlive()
		c.flush()
		wait = c.limits.KeepAlive
	}
	c.timer.Reset(wait)
}

// startStream sends a stream's headers, unless a long wait has already sent them.
func (c *client) startStream(head llm.Head, rec *route.Record, seatHeaders http.Header) {
	if c.stream == nil {
		h := c.w.Header()
		seat.PassHeaders(h, seatHeaders)
		rec.SetHeaders(h)
		h["Content-Type"], h["Cache-Control"] = []string{"text/event-stream"}, []string{"no-cache"}
		h["X-Accel-Buffering"] = []string{"no"} // or nginx holds the stream back
		c.w.WriteHeader(http.StatusOK)
		c.stream = c.dialect.NewStreamWriter(&c.out, head)
		c.timer.Reset(c.limits.KeepAlive)
	}
}

// write hands the server all that has been written, and reports whether there was any.
func (c *client) write() bool {
	if len(c.out.Buf) == 0 {
		return false
	}
	c.send(c.out.Buf)
	c.out.Reset()
	return true
}

// flushSoon is flush for a stream that may have more at once. Deltas that come in a burst then share
// a packet, and none waits over a millisecond.
func (c *client) flushSoon() {
	const burstTime, burstBytes = time.Millisecond, 64 << 10
	switch wait := burstTime - time.Since(c.wrote); {
	case wait <= 0 || len(c.out.Buf) >= burstBytes:
		if c.flush(); c.holding {
			c.holding = false
			c.timer.Reset(c.limits.KeepAlive)
		}
	case !c.holding && len(c.out.Buf) > 0:
		c.holding = true
		c.timer.Reset(wait)
	}
}

func (c *client) flush() {
	if c.write() {
		if err := http.NewResponseController(c.w).Flush(); err != nil {
			c.leave(err)
		}
	}
}

// send writes under a deadline, so that a client that stops reading holds nothing for ever. The
// deadline is moved only now and then, since a stream writes for every delta.
func (c *client) send(bytes []byte) {
	if c.wrote = time.Now(); c.wrote.Sub(c.renewedAt) > c.limits.WriteTime/4 {
		c.renewedAt = c.wrote
		_ = http.NewResponseController(c.w).SetWriteDeadline(c.wrote.Add(c.limits.WriteTime)) // if it fails, so will the write
	}
	if _, err := c.w.Write(bytes); err != nil {
		c.leave(err)
	}
}

// sendWhole sends an unstreamed reply. No keep-alive can be under way.
func (c *client) sendWhole(rec *route.Record, status int, body []byte) {
	h := c.w.Header()
	rec.SetHeaders(h)
	if len(h["Content-Type"]) == 0 {
		h["Content-Type"] = []string{"application/json"}
	}
	h["Content-Length"] = []string{strconv.Itoa(len(body))}
	c.w.WriteHeader(status)
	c.send(body)
}

// fail ends the reply with an error, and returns the status that the client got.
func (c *client) fail(rec *route.Record, headers http.Header, failure *llm.Error) int {
	var body rawjson.Writer
	c.dialect.WriteError(&body, failure)
	return c.failWith(rec, headers, failure, body.Buf)
}

// failWith is fail with a given body. A stream that has begun gets an error event instead.
func (c *client) failWith(rec *route.Record, headers http.Header, failure *llm.Error, body []byte) int {
	c.lock()
	defer c.unlock()
	c.done = true
	if c.stream == nil {
		maps.Copy(c.w.Header(), headers)
		c.sendWhole(rec, failure.Status, body)
		return failure.Status
	}
	c.stream.Fail(failure)
	c.flush()
	return http.StatusOK
}

// close stops the keep-alives. None is being written once it returns.
func (c *client) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.done = true; c.timer != nil {
		c.timer.Stop()
	}
}
