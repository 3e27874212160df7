package reply

import (
	"slices"

	"proxyd/internal/llm"
)

// What it costs to keep an event or a frame, beside its bytes, with the spare room of the array that it is in.
const eventBytes, frameBytes = 192, 192

// Held is about how many bytes of memory the reply holds now. It is cheap enough to ask before every read.
func (r *Reply) Held() int64 {
	if r.first == nil {
		return 0
	}
	q := &r.queue
	n := r.in.Offered.Bytes + r.inStages + r.inWriter + q.bytes + (len(q.out)+len(q.in.events))*eventBytes + len(q.in.raw)*frameBytes
	n += r.Seat.HeldBytes()
	if r.frames != nil {
		n += r.frames.HeldBytes()
	}
	if r.whole != nil {
		const valueBytes = 16
		n += cap(r.whole.text) + r.whole.doc.Values()*valueBytes
	}
	return int64(n)
}

// Held is the events that a stage holds back. While it holds the first content, another seat can still answer.
type Held []llm.Event

// Add keeps a copy of the event. Deltas are joined, unless the seat's own frames may yet stand for them.
func (h *Held) Add(e *llm.Event, out *Out) {
	if n := len(*h); n > 0 && out.reply.translated && join(&(*h)[n-1], e) {
		out.reply.inStages += len(e.Text)
		return
	}
	if *h == nil {
		*h = make(Held, 0, 2) // a block's Open and its first Delta
	}
	*h = append(*h, *e)
	own(&(*h)[len(*h)-1])
	out.reply.inStages += eventBytes + len(e.Text)
}

// Take empties h, and returns what it held.
func (h *Held) Take(out *Out) []llm.Event {
	held := *h
	*h = nil
	for i := range held {
		out.reply.inStages -= eventBytes + len(held[i].Text)
	}
	return held
}

// Flush sends what is held.
func (h *Held) Flush(out *Out) error { return out.sendAll(h.Take(out)) }

// Release sends what is held, and then e.
func (h *Held) Release(e *llm.Event, out *Out) error {
	if len(*h) > 0 {
		if err := h.Flush(out); err != nil {
			return err
		}
	}
	return out.Send(e)
}

func (o *Out) sendAll(events []llm.Event) error {
	for i := range events {
		if err := o.Send(&events[i]); err != nil {
			return err
		}
	}
	return nil
}

// join adds e to the event before it, which must own its text, if both are Deltas.
func join(before, e *llm.Event) bool {
	joins := before.Kind == llm.Delta && e.Kind == llm.Delta
	if joins {
		before.Text = append(before.Text, e.Text...)
	}
	return joins
}

// own makes an event outlive its frame, into which only a Delta points. It returns the size of its text.
func own(e *llm.Event) int {
	if e.Kind == llm.Delta {
		e.Text = slices.Clone(e.Text)
	}
	return len(e.Text)
}
