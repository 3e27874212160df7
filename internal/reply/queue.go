package reply

import (
	"bytes"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/sse"
)

// chunk is some of the seat's frames, and the events that say just what they say. It is one frame unless
// the reader had to wait for more, as it does with blank text, interleaved calls and the reply's ending.
type chunk struct {
	raw    []frame
	events []llm.Event
}

type frame struct {
	sse.Frame
	burst llm.Burst
	key   int  // of the block that it is about
	upTo  int  // the Serial of the last event read so far
	last  bool // of its chunk
}

func (f *frame) pass(w llm.StreamWriter) {
	if w.Pass(f.Frame, f.key); f.burst.Frames > 0 && !w.PassBurst(f.burst) {
		for next := range sse.Split(f.burst.Raw) {
			w.Pass(next, f.key)
		}
	}
}

// queue is the one buffer between the seat and the client. It holds the events that have left the last
// stage and, for a client of the seat's dialect, the chunks that they are compared with.
type queue struct {
	out     []llm.Event
	in      chunk // all the chunks that wait, end to end
	owned   struct{ out, raw, events int }
	bytes   int  // of the text and frames that are owned; it falls only when the queue is empty
	scanned int  // the first chunk has at least so many frames before its last
	content bool // some has left the last stage
	end     *llm.Ending

	edits   llm.Edits
	done    int // the Serial of the last event whose chunk has been written
	openKey int // of the seat's block that was open then, or llm.NoKey
}

// fewItems is how many frames and events a flowing stream keeps room for.
const fewItems = 4

// Push makes the queue the end of the pipeline.
func (q *queue) Push(e *llm.Event, out *Out) error {
	if n := len(q.out); n > 0 && n == q.owned.out && out.reply.translated && join(&q.out[n-1], e) {
		q.bytes += len(e.Text)
	} else {
		q.out = append(q.out, *e)
	}
	if e.Kind == llm.End {
		q.end = e.Ending
	}
	q.content = q.content || !e.Aside && (e.Kind != llm.Open || e.Block != llm.Text)
	return nil
}

// remember notes an event as the reader made it.
func (q *queue) remember(e *llm.Event) {
	q.in.events = append(q.in.events, *e)
	if kept := &q.in.events[len(q.in.events)-1]; e.Kind == llm.End {
		kept.Ending = new(*e.Ending)
	} else if e.Kind == llm.Open && e.Call != nil {
		kept.Call = new(*e.Call)
	}
}

// own copies what still points into the last frame, before the next is read. While a reply flows, nothing does.
func (q *queue) own() {
	for ; q.owned.out < len(q.out); q.owned.out++ {
		q.bytes += own(&q.out[q.owned.out])
	}
	for ; q.owned.events < len(q.in.events); q.owned.events++ {
		q.bytes += own(&q.in.events[q.owned.events])
	}
	for ; q.owned.raw < len(q.in.raw); q.owned.raw++ {
		f := &q.in.raw[q.owned.raw]
		f.Frame, f.burst.Raw = f.Clone(), bytes.Clone(f.burst.Raw)
		q.bytes += len(f.Raw) + len(f.burst.Raw)
	}
}

// pass writes each chunk whose fate is known, and the inserted events among them.
func (q *queue) pass(w llm.StreamWriter) {
	if q.passDelta(w) {
		return
	}
	in, out := q.in, q.out
	for n := 0; ; {
		for n < len(out) && out[n].Serial <= q.done {
			n++
		}
		frames := q.firstChunk(in.raw)
		if frames > 0 && in.raw[frames-1].upTo == q.done { // it has no events
			q.write(w, chunk{raw: in.raw[:frames]}, nil)
			in.raw, q.scanned = in.raw[frames:], 0
			continue
		}
		if n > 0 {
			q.write(w, chunk{}, out[:n])
			out, n = out[n:], 0
		}
		if frames == 0 {
			break
		}
		upTo := in.raw[frames-1].upTo
		at := slices.IndexFunc(out, func(e llm.Event) bool { return e.Serial >= upTo || e.Kind == llm.End && len(in.raw) == frames })
		if at < 0 && q.end == nil {
			break
		}
		if at < 0 { // the stages have ended the reply without it
			at = len(out)
		} else if out[at].Serial <= upTo {
			at++
		}
		events := upTo - q.done
		q.write(w, chunk{in.raw[:frames], in.events[:events]}, out[:at])
		in, out, q.scanned = chunk{in.raw[frames:], in.events[events:]}, out[at:], 0
	}
	q.out = leave(q.out, len(out), &q.owned.out)
	q.in = chunk{leave(q.in.raw, len(in.raw), &q.owned.raw), leave(q.in.events, len(in.events), &q.owned.events)}
}

// passDelta is pass for what nearly every frame is: one delta, which has come through the stages as it was.
func (q *queue) passDelta(w llm.StreamWriter) bool {
	if len(q.out) != 1 || len(q.in.events) != 1 || len(q.in.raw) != 1 {
		return false
	}
	e, read, f := &q.out[0], &q.in.events[0], &q.in.raw[0]
	if e.Kind != llm.Delta || e.Serial != read.Serial || f.upTo != e.Serial || !f.last || !isSame(e, read) || q.edits.Changed {
		return false
	}
	e.Kept, q.done, q.openKey, q.scanned = true, e.Serial, read.Key, 0
	f.pass(w)
	w.Write(e)
	q.out = leave(q.out, 0, &q.owned.out)
	q.in = chunk{leave(q.in.raw, 0, &q.owned.raw), leave(q.in.events, 0, &q.owned.events)}
	return true
}

// firstChunk counts the frames of the first chunk, or returns 0 if it is not complete.
func (q *queue) firstChunk(raw []frame) int {
	for q.scanned < len(raw)-1 && !raw[q.scanned].last {
		q.scanned++
	}
	if len(raw) == 0 || !raw[q.scanned].last {
		return 0
	}
	return q.scanned + 1
}

// leave returns the last n items. An open stream keeps only a small array for the next.
func leave[T any](items []T, n int, owned *int) []T {
	gone := len(items) - n
	*owned = max(*owned-gone, 0)
	if clear(items[:gone]); n > 0 {
		return items[gone:]
	} else if cap(items) > fewItems {
		return nil
	}
	return items[:0]
}

// write sends a chunk as the stages have left it, which is out.
func (q *queue) write(w llm.StreamWriter, c chunk, out []llm.Event) {
	passed := 0
	passUpTo := func(n int) {
		for ; passed < n; passed++ {
			if f := &c.raw[passed]; !q.edits.Gone[f.key] {
				f.pass(w)
			}
		}
	}
	if q.compare(c.events, out); q.edits.Changed {
		ends := map[int]int{} // where each block's frames end
		for i := range c.raw {
			ends[c.raw[i].key] = i + 1
		}
		q.rewriteOvertaken(out, ends)
		for i := range out {
			if out[i].Kept && out[i].Kind != llm.End {
				passUpTo(ends[out[i].Key])
			}
			w.Write(&out[i])
		}
		passUpTo(len(c.raw))
		return
	}
	passUpTo(len(c.raw))
	for i := range out {
		w.Write(&out[i])
	}
}

// rewriteOvertaken gives up the bytes of content that must precede a written event, and has no frames of its own to go ahead in.
func (q *queue) rewriteOvertaken(out []llm.Event, ends map[int]int) {
	written := false
	for i := len(out) - 1; i >= 0; i-- {
		e := &out[i]
		if written && e.Kept && e.Kind == llm.Delta && ends[e.Key] == 0 {
			q.giveUp(e.Key)
		}
		written = written || !e.Kept && e.Kind != llm.End
	}
	q.markGone(out)
}

// compare marks as Kept those of out that the seat's bytes can stand for, given the events that were read from them.
// Once a block differs, the rest of it is written from its events.
func (q *queue) compare(read, out []llm.Event) {
	for i := range read {
		if e := &read[i]; e.Kind == llm.Open && e.Key != q.openKey {
			delete(q.edits.Gone, e.Key) // some dialects use a key again
		}
	}
	next := 0
	skipTo := func(n int) {
		for ; next < n; next++ {
			q.giveUp(read[next].Key)
			q.step(&read[next])
		}
	}
	for i := range out {
		e, at := &out[i], out[i].Serial-q.done-1
		if e.Kind == llm.End {
			at = len(read) - 1
		}
		if e.Kept = false; at < next {
			q.giveUp(q.openKey)
			continue
		}
		skipTo(at)
		if e.Kept = isSame(e, &read[at]); !e.Kept {
			q.giveUp(read[at].Key)
		}
		if !e.Kept && e.Kind == llm.End {
			q.edits.Ending = e.Ending
		}
		q.step(&read[at])
		next++
	}
	skipTo(len(read))
	q.done += len(read)
	q.markGone(out)
}

func (q *queue) step(read *llm.Event) {
	if q.openKey = read.Key; read.Kind == llm.Close {
		q.openKey = llm.NoKey
	}
}

func (q *queue) giveUp(key int) {
	if !q.edits.Changed {
		q.edits.Changed, q.edits.Gone = true, map[int]bool{}
	}
	if key != llm.NoKey {
		q.edits.Gone[key] = true
	}
}

func (q *queue) markGone(out []llm.Event) {
	for i := 0; i < len(out) && len(q.edits.Gone) > 0; i++ {
		out[i].Kept = out[i].Kept && !q.edits.Gone[out[i].Key]
	}
}

func isSame(a, b *llm.Event) bool {
	switch {
	case a.Kind != b.Kind || a.Block != b.Block || a.Form != b.Form:
		return false
	case a.Kind == llm.End:
		return a.Ending.Stop == b.Ending.Stop
	case a.Kind == llm.Open && a.Block == llm.Call:
		return bytes.Equal(a.Call.ID, b.Call.ID) && bytes.Equal(a.Call.Name, b.Call.Name) && bytes.Equal(a.Call.Namespace, b.Call.Namespace)
	}
	return bytes.Equal(a.Text, b.Text)
}
