package proxy

import (
	"net/http"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// relay gives the client a committed answer. It has no ladder and no request: all that can follow a
// failure here is an error. One goroutine reads the seat and writes the client.
type relay struct {
	*attempt
	client  *client
	record  *route.Record
	head    llm.Head
	inArray bool
}

// run relays until the answer is whole, the seat fails, or the client leaves.
func (r *relay) run() {
	r.head.Model = r.candidate.Model
	var headers http.Header
	if !r.candidate.Rewrite {
		headers = r.header
	}
	if !r.record.Stream {
		r.sendWhole(headers)
		return
	}
	r.watch.commit()
	r.client.lock()
	defer r.client.unlock()
	r.client.startStream(r.head, r.record, headers)
	for !r.reply.Ended() {
		r.reply.WriteTo(r.client.stream)
		if r.failure = r.next(); r.failure != nil {
			return
		}
	}
	r.finishStream()
}

// next reads one more frame. If that means waiting, it flushes, and leaves the client free for keep-alives meanwhile.
func (r *relay) next() *llm.Failure {
	if !r.reply.Ready() {
		r.client.flushSoon()
		r.client.unlock()
		defer r.client.lock()
	}
	return r.reply.Next()
}

// end settles and frees the slot before the client can have the reply's last byte, and gives the ending any usage that had to be estimated.
func (r *relay) end() {
	r.whole = true
	r.permit.Succeed()
	usage, _ := r.settle()
	r.reply.SetUsage(usage)
}

func (r *relay) sendWhole(seatHeaders http.Header) {
	r.end()
	body := r.reply.Body(r.client.dialect, r.head)
	if r.inArray {
		body = append(append([]byte{'['}, body...), ']')
	}
	seat.PassHeaders(r.client.w.Header(), seatHeaders)
	r.client.sendWhole(r.record, http.StatusOK, body)
}

func (r *relay) finishStream() {
	const lingerTime = 250 * time.Millisecond
	r.end()
	r.reply.Finish(r.client.stream, func() {
		r.client.flush()
		r.watch.hurry(lingerTime)
	})
	r.client.done = true
	r.client.write() // the handler's return flushes it, in one packet with the stream's end
}
