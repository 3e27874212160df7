package reply

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// wholeBody is the memory of an unstreamed reply.
type wholeBody struct {
	text []byte
	doc  rawjson.Doc
	root rawjson.Value
}

const (
	pooledBytes   = 1 << 20
	trustedLength = 64 << 10 // past this, room is made only for bytes that have come
	leastKept     = 64       // what keeping even an empty frame or block counts as

	// The frames of a translated reply are not kept, but each takes time to read. This allows for some 400,000.
	leastRead, mostUnsent = 320, 128 << 20
)

var wholeBodies = sync.Pool{New: func() any { return new(wholeBody) }}

// fill reads the body into text, whose size is thus known to Held at every read.
func (w *wholeBody) fill(body io.Reader, length int64) error {
	w.text = slices.Grow(w.text[:0], int(min(max(length, 0), trustedLength))+bytes.MinRead)
	for {
		if len(w.text) == cap(w.text) {
			w.text = slices.Grow(w.text, len(w.text))
		}
		n, err := body.Read(w.text[len(w.text):cap(w.text)])
		if w.text = w.text[:len(w.text)+n]; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *Reply) readWhole(body io.Reader, length int64) *llm.Failure {
	const tooLarge = "it is larger than a request may be"
	if length > r.in.MaxBytes {
		return llm.BadReply(tooLarge)
	}
	r.whole = wholeBodies.Get().(*wholeBody)
	err := r.whole.fill(io.LimitReader(body, r.in.MaxBytes+1), length)
	size := int64(len(r.whole.text))
	text := bytes.TrimSpace(r.whole.text)
	if bytes.HasPrefix(text, []byte("{")) {
		r.Unread = size
	}
	switch {
	case size > r.in.MaxBytes:
		return llm.BadReply(tooLarge)
	case err != nil:
		return broken(err)
	case len(text) == 0:
		return llm.Empty("")
	}
	if r.whole.root, err = r.whole.doc.Parse(r.whole.text); err != nil {
		return llm.BadReply("it is not JSON")
	}
	r.Unread = 0
	if failure := r.push(sse.Frame{}, r.reader.Body(r.whole.root)); failure != nil || r.Ended() {
		return failure
	}
	return llm.BadReply("it has no stop reason")
}

// Ready reports whether Next would return without waiting for the seat.
func (r *Reply) Ready() bool { return r.frames.Ready() }

// Next takes one more frame of a stream that has not Ended through the stages.
func (r *Reply) Next() *llm.Failure {
	r.queue.own()
	r.Seat.About = llm.NoKey
	for !r.frames.Ready() {
		if r.atEOF {
			return r.readEOF()
		}
		err := r.frames.Fill()
		_, timedOut := errors.AsType[*llm.Failure](err)
		// A seat that has given its stop reason and then only lingers has said all it will.
		if r.atEOF = errors.Is(err, io.EOF) || timedOut && r.Seat.Stopped(); r.atEOF {
			r.frames.End()
		} else if err != nil {
			return broken(err)
		}
	}
	frame, _ := r.frames.Next()
	r.began = true
	if r.count(len(frame.Raw), 1); r.waiting > sse.MaxBuffered || r.unsent > mostUnsent {
		return llm.BadReply("more than 32 MiB came before any of it could be sent")
	}
	if len(frame.Data) == 0 {
		return r.push(frame, bareError(frame.Raw))
	}
	if err := r.Seat.Read(r.reader, frame); err != nil || !r.committed {
		return r.push(frame, err)
	}
	burst := r.Seat.Join(frame, r.frames.Behind())
	r.frames.Skip(len(burst.Raw))
	r.count(len(burst.Raw), burst.Frames)
	failure := r.push(frame, nil)
	if raw := r.queue.in.raw; failure == nil && !r.translated {
		raw[len(raw)-1].burst = burst
	}
	return failure
}

func (r *Reply) count(bytes, frames int) {
	if r.unsent += max(bytes, frames*leastRead); !r.translated {
		r.waiting += max(bytes, frames*leastKept)
	}
}

// bareError judges what a stream holds outside any event, which is where Google puts a failure.
func bareError(text []byte) error {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil
	}
	var doc rawjson.Doc
	if root, _ := doc.Parse(text); root.Get("error").IsSet() {
		return llm.ErrorInside(root)
	}
	return llm.BadReply("its stream holds JSON outside any event")
}

func (r *Reply) readEOF() *llm.Failure {
	if !r.began {
		return llm.Empty("")
	}
	if failure := r.push(sse.Frame{}, r.reader.EOF()); failure != nil || r.Ended() {
		return failure
	}
	if r.Seat.OutputBytes() == 0 {
		return llm.Empty("")
	}
	return llm.StreamError("the stream closed before its last event")
}

// push sends through the stages what the reader has just made of a frame, given the error that it returned.
func (r *Reply) push(f sse.Frame, err error) *llm.Failure {
	events, breach := r.Seat.Drain()
	err = cmp.Or(err, breach)
	for i := 0; i < len(events) && err == nil; i++ {
		r.serial++
		if events[i].Serial = r.serial; !r.translated {
			r.queue.remember(&events[i])
		} else if events[i].Kind == llm.Delta {
			r.waiting += len(events[i].Text)
		} else {
			r.waiting += leastKept
		}
		err = r.first.Send(&events[i])
	}
	if err != nil {
		if failure, ok := errors.AsType[*llm.Failure](err); ok {
			return failure
		}
		return llm.BadReply("it could not be read")
	}
	if raw := &r.queue.in.raw; !r.translated && len(f.Raw) > 0 {
		*raw = append(*raw, frame{Frame: f, key: r.Seat.About, upTo: r.serial, last: r.Seat.CaughtUp()})
	} else if n := len(*raw); n > 0 { // the stream's close ends its last chunk
		(*raw)[n-1].upTo, (*raw)[n-1].last = r.serial, true
	}
	return nil
}

func broken(err error) *llm.Failure {
	if failure, ok := errors.AsType[*llm.Failure](err); ok {
		return failure
	}
	if errors.Is(err, sse.ErrTooLarge) {
		return llm.BadReply(err.Error())
	}
	return llm.StreamError("the connection was lost")
}
