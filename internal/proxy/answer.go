package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
	"proxyd/internal/translate"
)

// answer reads a seat's reply, as a stream or whole, into events that have been checked and restored for the client.
type answer struct {
	body     io.ReadCloser
	header   http.Header
	status   int
	maxBytes int64
	watch    watchdog

	frames *sse.Reader // of a streamed reply
	full   *fullReply  // of an unstreamed one
	taken  int         // frames read so far
	atEOF  bool
	unread int64 // bytes of an unstreamed reply that began as JSON and did not end as it

	reader    llm.Reader
	sequencer llm.Sequencer
	restorer  *translate.Restorer
	// early holds the events that were read before commit, if they are to be translated.
	early []llm.Event
}

// fullReply is the memory of an unstreamed reply.
type fullReply struct {
	text []byte
	doc  rawjson.Doc
	root rawjson.Value
}

var fullReplies = sync.Pool{New: func() any { return new(fullReply) }}

// awaitContent reads until the answer is real. An answer for a client that is not streaming is read to its end.
func (a *answer) awaitContent(length int64, streaming bool, want demand) *llm.Failure {
	if encoding := a.header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return llm.BadReply("it is compressed, which was not asked for")
	}
	contentType := a.header.Get("Content-Type")
	streamed := strings.Contains(contentType, "event-stream") || streaming && !strings.Contains(contentType, "json")
	if streamed != streaming {
		a.restorer.Translate()
	}
	if !streamed {
		events, failure := a.readFull(length)
		a.early = events
		return cmp.Or(failure, want.judge(events))
	}
	a.frames = sse.NewReader(a.body)
	for !a.sequencer.Ended() && (!want.met || !streaming) {
		_, events, failure := a.next()
		if failure = cmp.Or(failure, want.judge(events)); failure != nil {
			return failure
		}
		if a.restorer.Translated() {
			for _, e := range events {
				e.Text = slices.Clone(e.Text)
				a.early = append(a.early, e)
			}
		}
	}
	return nil
}

func (a *answer) readFull(length int64) ([]llm.Event, *llm.Failure) {
	const firstGuess = 16 << 10
	a.full = fullReplies.Get().(*fullReply)
	text, err := a.full.text[:0], error(nil)
	for size := max(length, firstGuess); err == nil; size *= 2 {
		if length > a.maxBytes || int64(len(text)) > a.maxBytes {
			return nil, llm.BadReply("it is larger than a request may be")
		}
		if text, err = readUpTo(text, a.body, min(size, a.maxBytes)+1); bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
			a.unread = int64(len(text))
		}
	}
	a.full.text = text
	switch {
	case !errors.Is(err, io.EOF):
		return nil, a.broken(err)
	case len(bytes.TrimSpace(text)) == 0:
		return nil, llm.Empty("")
	}
	if a.full.root, err = a.full.doc.Parse(text); err != nil {
		return nil, llm.BadReply("it is not JSON")
	}
	a.unread = 0
	events, failure := a.collect(a.reader.Body(a.full.root))
	if failure == nil && !a.sequencer.Ended() {
		return nil, llm.BadReply("it has no stop reason")
	}
	return events, failure
}

// next waits for the stream's next frame, and returns it with its events. The end of the stream
// counts as a frame with no bytes.
func (a *answer) next() (sse.Frame, []llm.Event, *llm.Failure) {
	for {
		if frame, ok := a.frames.Next(); ok {
			events, failure := a.decode(frame)
			return frame, events, failure
		}
		if a.atEOF {
			return a.finish()
		}
		a.watch.listen(a.sequencer.Closing())
		err := a.frames.Fill()
		a.watch.heard()
		// A seat that has given its stop reason and then only lingers has said all it will.
		if a.atEOF = errors.Is(err, io.EOF) || a.sequencer.Stopped() && a.watch.expired() != nil; a.atEOF {
			a.frames.End()
		} else if err != nil {
			return sse.Frame{}, nil, a.broken(err)
		}
	}
}

func (a *answer) decode(frame sse.Frame) ([]llm.Event, *llm.Failure) {
	if a.taken++; len(frame.Data) == 0 {
		return nil, bareError(frame.Raw)
	}
	return a.collect(a.reader.Frame(frame))
}

// bareError judges what a stream holds outside any event, which is where Google puts a failure.
func bareError(text []byte) *llm.Failure {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil
	}
	var doc rawjson.Doc
	if root, _ := doc.Parse(text); root.Get("error").IsSet() {
		return llm.ErrorInside(root)
	}
	return llm.BadReply("its stream holds JSON outside any event")
}

func (a *answer) finish() (sse.Frame, []llm.Event, *llm.Failure) {
	if a.taken == 0 {
		return sse.Frame{}, nil, llm.Empty("")
	}
	events, failure := a.collect(a.reader.EOF())
	if failure == nil && !a.sequencer.Ended() {
		failure = &llm.Failure{Reason: llm.ReasonStreamError, Cause: llm.Unavailable, Detail: "the stream closed before its last event"}
		if a.sequencer.OutputBytes() == 0 {
			failure.Reason, failure.Detail = llm.ReasonEmpty, ""
		}
	}
	return sse.Frame{}, events, failure
}

// collect gathers what the reader has just made, given the error that it returned.
func (a *answer) collect(err error) ([]llm.Event, *llm.Failure) {
	events, breach := a.sequencer.Drain()
	if err = cmp.Or(err, breach); err == nil {
		if events, err = a.restorer.Restore(events); err == nil {
			return events, nil
		}
	}
	if failure, ok := errors.AsType[*llm.Failure](err); ok {
		return nil, failure
	}
	return nil, llm.BadReply("it could not be read")
}

// reply assembles a translated answer that has been read to its end, after the opening text if there is any.
func (a *answer) reply(opening rawjson.Str) *llm.Reply {
	var reply llm.Reply
	if opening != nil {
		reply.Blocks = append(reply.Blocks, llm.Event{Kind: llm.Close, Text: opening})
	}
	for i := range a.early {
		reply.Add(&a.early[i])
	}
	return &reply
}

func (a *answer) broken(err error) *llm.Failure {
	if errors.Is(err, sse.ErrTooLarge) {
		return llm.BadReply(err.Error())
	}
	return cmp.Or(a.watch.expired(), &llm.Failure{Reason: llm.ReasonStreamError, Cause: llm.Unavailable, Detail: "the connection was lost"})
}

// hangUp ends the seat's request, if it is still open, and returns borrowed memory.
func (a *answer) hangUp() {
	a.watch.stop()
	if a.body != nil {
		_ = a.body.Close() // nothing more is wanted from it
	}
	if a.frames != nil {
		a.frames.Close()
	}
	if a.full != nil && cap(a.full.text) <= pooledBytes {
		a.full.doc.Reset()
		fullReplies.Put(a.full)
	}
	a.body, a.frames, a.full, a.early = nil, nil, nil, nil
}
