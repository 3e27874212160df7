package proxy

import (
	"bytes"
	"net/http"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/route"
	"proxyd/internal/seat"
	"proxyd/internal/sse"
)

// relay gives the client a committed answer. It has no ladder and no request: all that can follow a
// failure here is an error. One goroutine reads the seat and writes the client.
type relay struct {
	*attempt
	client  *client
	record  *route.Record
	head    llm.Head
	banner  rawjson.Str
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
	r.watch.commit(r.candidate.Seat.ReadTimeout)
	r.client.lock()
	defer r.client.unlock()
	r.client.startStream(r.head, r.record, headers, r.banner)
	r.sendEarly()
	if r.failure = r.sendRest(); r.failure != nil {
		r.client.retract()
		return
	}
	r.finishStream()
}

// end settles and frees the slot before the client can have the reply's last byte, and gives the ending any usage that had to be estimated.
func (r *relay) end(events []llm.Event) {
	r.whole = true
	r.permit.Succeed()
	usage, _ := r.settle()
	if last := len(events) - 1; last >= 0 && events[last].Kind == llm.End {
		events[last].Ending.Usage = usage
	}
}

func (r *relay) sendWhole(seatHeaders http.Header) {
	r.end(r.early)
	var body []byte
	switch dialect := r.client.dialect; {
	case r.restorer.Translated():
		var w rawjson.Writer
		dialect.WriteReply(&w, r.head, r.reply(r.banner))
		body = w.Buf
	case r.banner != nil:
		edit := rawjson.NewSplice(r.full.root)
		dialect.AddBanner(&edit, r.full.root, r.banner)
		body = edit.AppendTo(nil)
	default:
		body = r.full.text
	}
	if r.inArray {
		body = append(append([]byte{'['}, body...), ']')
	}
	seat.PassHeaders(r.client.w.Header(), seatHeaders)
	r.client.sendWhole(r.record, http.StatusOK, body)
}

// sendEarly sends what was read before commit.
func (r *relay) sendEarly() {
	if r.sequencer.Closing() {
		r.client.withhold()
	}
	if r.frames != nil {
		r.frames.Rewind()
		for range r.taken {
			frame, _ := r.frames.Next()
			r.send(frame, nil)
		}
	}
	r.send(sse.Frame{}, r.early)
	r.early = nil
}

// sendRest flushes whenever the seat has nothing more buffered. From the stop reason on it holds
// everything back, so that a reply which fails in its last moments never shows a normal ending.
func (r *relay) sendRest() *llm.Failure {
	for !r.sequencer.Ended() {
		waits := !r.frames.Ready()
		if waits {
			r.client.flush()
		}
		frame, events, failure := r.await(waits)
		if failure != nil {
			return failure
		}
		if r.sequencer.Closing() {
			if r.client.withhold(); len(r.client.out.Buf) > sse.MaxBuffered {
				return llm.BadReply("more than 32 MiB after its stop reason")
			}
		}
		r.send(frame, events)
	}
	return nil
}

// await reads the next frame. If that means waiting, it leaves the client free for keep-alives meanwhile.
func (r *relay) await(waits bool) (sse.Frame, []llm.Event, *llm.Failure) {
	if waits {
		r.client.unlock()
		defer r.client.lock()
	}
	return r.next()
}

func (r *relay) send(frame sse.Frame, events []llm.Event) {
	if r.sequencer.Ended() && len(events) > 0 {
		r.end(events)
	}
	if !r.restorer.Translated() {
		if len(frame.Raw) > 0 {
			r.client.stream.Pass(frame)
		}
		return
	}
	for i := range events {
		r.client.stream.Write(&events[i])
	}
}

// finishStream sends the ending, and then reads the seat's stream to its close so that the connection can be used again.
func (r *relay) finishStream() {
	const lingerTime = 250 * time.Millisecond
	r.end(nil)
	r.client.release()
	for r.frames != nil {
		for frame, ok := r.frames.Next(); ok; frame, ok = r.frames.Next() {
			if !bytes.Contains(frame.Raw, []byte(`"error"`)) { // the answer is whole, whatever the seat says now
				r.send(frame, nil)
			}
		}
		if r.frames.Finished() || r.atEOF {
			break
		}
		r.client.flush()
		r.watch.hurry(lingerTime)
		_ = r.frames.Fill() // any error just finishes the reader
	}
	if !r.restorer.Translated() {
		r.client.stream.PassEnd()
	}
	r.client.done = true
	r.client.write() // the handler's return flushes it, in one packet with the stream's end
}
