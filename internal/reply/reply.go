package reply

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
	"proxyd/internal/translate"
)

// Reply is one seat's reply on its way to the client. Open reads it until it is real, and has no way to
// write. After that, an unstreamed one is taken with Body, and a stream with Next and WriteTo in turn.
type Reply struct {
	Notes
	// Seat is the reader's account of what the seat has sent, and used.
	Seat llm.Sequencer
	// Unread counts the bytes of an unstreamed reply that began as JSON and did not end as it.
	Unread int64

	in         Input
	translated bool // it is written anew, rather than passed on
	reader     llm.Reader
	first      *Out
	queue      queue
	quoted     quoted
	committed  bool // Open has returned
	following  bool // the writer has the queue's edits

	frames  *sse.Reader // of a streamed reply
	whole   *wholeBody  // of an unstreamed one
	serial  int         // of the last event read
	waiting int         // bytes kept since anything was written: the frames, or of a translated reply their content
	unsent  int         // bytes read since then
	// inStages and inWriter are the bytes that the stages hold, and that the client's writer may be keeping for its ending.
	inStages, inWriter int
	began              bool // a frame has come
	atEOF              bool
}

// Open reads a 200 until content has left the last stage or, for a client that is not streaming or under CommitAtEnd, to its end.
// An error of the body's that is a *llm.Failure is returned as it is. Call Close in any case.
func (r *Reply) Open(in Input, header http.Header, length int64, body io.Reader) *llm.Failure {
	return r.open(in, header, length, body, stagesFor)
}

func (r *Reply) open(in Input, header http.Header, length int64, body io.Reader, stages func(*Input, bool) []Stage) *llm.Failure {
	if encoding := header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return llm.BadReply("it is compressed, which was not asked for")
	}
	contentType := header.Get("Content-Type")
	streamed := strings.Contains(contentType, "event-stream") || in.Stream && !strings.Contains(contentType, "json")
	r.in, r.translated, r.queue.openKey = in, in.Rewritten || streamed != in.Stream, llm.NoKey
	r.reader = in.Codec.NewReader(&r.Seat, in.Quirks)
	r.connect(stages(&r.in, r.translated))
	defer func() { r.committed, r.in.Request = true, nil }()
	if r.queue.out = make([]llm.Event, 0, fewItems); !r.translated {
		r.queue.in.events = make([]llm.Event, 0, fewItems)
	}
	if !streamed {
		return r.readWhole(body, length)
	}
	if r.frames = sse.NewReader(body); !r.translated {
		r.queue.in.raw = make([]frame, 0, fewItems)
	}
	for !r.Ended() && (!r.queue.content || !in.flows()) {
		if failure := r.Next(); failure != nil {
			return failure
		}
	}
	if !r.Ended() && in.readsMarkup() {
		r.takeQuoted()
	}
	return nil
}

func (r *Reply) connect(stages []Stage) {
	outs := make([]Out, len(stages)+1)
	for i := range outs {
		if outs[i] = (Out{Notes: &r.Notes, reply: r, stage: &r.queue, next: &outs[i]}); i < len(stages) {
			outs[i].stage, outs[i].next = stages[i], &outs[i+1]
		}
	}
	r.first = &outs[0]
}

// Ended reports whether the reply has come whole through every stage.
func (r *Reply) Ended() bool { return r.queue.end != nil }

// Progress grows whenever the seat sends content, whether or not a stage then holds it. A ping is none.
func (r *Reply) Progress() int { return r.serial }

// SetUsage gives the ending of a reply that has Ended its usage, estimates included, before it is written.
func (r *Reply) SetUsage(usage llm.Usage) { r.queue.end.Usage = usage }

// WriteTo writes all of a stream that is ready. It takes the same writer each time.
func (r *Reply) WriteTo(w llm.StreamWriter) {
	q := &r.queue
	before := len(q.out) + len(q.in.raw)
	if r.translated {
		for i := range q.out {
			w.Write(&q.out[i])
		}
		q.out = leave(q.out, 0, &q.owned.out)
	} else {
		if q.edits.ID = r.Seat.ID; !r.following {
			r.following = true
			w.Follow(&q.edits)
		}
		q.pass(w)
	}
	left := len(q.out) + len(q.in.raw)
	if left < before {
		r.waiting, r.unsent = 0, 0
	}
	if left == 0 {
		q.bytes = 0
	}
	r.inWriter = int(r.Seat.OutputBytes())
}

// Finish writes the rest of a stream that has Ended, and reads on to the seat's close so that the
// connection can be used again. It calls beforeWait before each wait for the seat.
func (r *Reply) Finish(w llm.StreamWriter, beforeWait func()) {
	r.WriteTo(w)
	for r.frames != nil {
		for frame, ok := r.frames.Next(); ok; frame, ok = r.frames.Next() {
			if !r.translated && !bytes.Contains(frame.Raw, []byte(`"error"`)) { // the answer is whole, whatever the seat says now
				w.Pass(frame, llm.NoKey)
			}
		}
		if r.frames.Finished() || r.atEOF {
			break
		}
		beforeWait()
		_ = r.frames.Fill() // any error just finishes the reader
	}
	if !r.translated {
		w.PassEnd()
	}
}

// Blocks returns an unstreamed reply as the stages have left it.
func (r *Reply) Blocks() *llm.Reply {
	var reply llm.Reply
	for i := range r.queue.out {
		reply.Add(&r.queue.out[i])
	}
	return &reply
}

// Body returns an unstreamed reply in the client's dialect. It is valid until Close.
func (r *Reply) Body(client llm.ClientSide, head llm.Head) []byte {
	if r.translated {
		var w rawjson.Writer
		client.WriteReply(&w, head, r.Blocks())
		return w.Buf
	}
	q := &r.queue
	if q.compare(q.in.events, q.out); !q.edits.Changed {
		return r.whole.text
	}
	splice := rawjson.NewSplice(r.whole.root)
	client.EditReply(&splice, r.whole.root, head, r.Blocks().Blocks, &q.edits)
	return splice.AppendTo(nil)
}

// Close returns borrowed memory. It does not close the response's body.
func (r *Reply) Close() {
	if r.frames != nil {
		r.frames.Close()
	}
	if r.whole != nil && cap(r.whole.text) <= pooledBytes {
		r.whole.doc.Reset()
		wholeBodies.Put(r.whole)
	}
	r.frames, r.whole, r.first, r.queue, r.quoted, r.in.Offered = nil, nil, nil, queue{}, quoted{}, translate.Offered{}
}
