package proxy

import (
	"bytes"
	"io"
	"net/http"

	"proxyd/internal/llm"
	"proxyd/internal/memory"
	"proxyd/internal/reply"
)

// answer is a seat's response, read under a watchdog and charged for what it holds.
type answer struct {
	body   io.ReadCloser
	header http.Header
	status int
	watch  watchdog
	reply  reply.Reply

	charge   memory.Charge
	progress int64
	unparsed struct{ size, values int } // read since the last progress
}

// Read is how the reply reads the body. If the watchdog has hung up, its failure is the error.
func (a *answer) Read(p []byte) (int, error) {
	if progress := a.reply.Progress(); progress > 0 { // blank text is none, but calls that wait their turn in the reader are
		if now := int64(progress) + a.reply.Seat.OutputBytes(); now > a.progress {
			a.progress, a.unparsed.size, a.unparsed.values = now, 0, 0
		}
	}
	a.watch.listen(a.reply.Seat.Closing(), a.progress)
	n, err := a.body.Read(p)
	a.watch.heard()
	if !a.charge.Set(a.needs(p[:n])) {
		return 0, llm.StreamError(memory.ErrFull.Error())
	}
	if err != nil && a.watch.expired() != nil {
		err = a.watch.expired()
	}
	return n, err
}

// needs is what the reply holds once it has read some more, and for a large event or body, what parsing that will take.
func (a *answer) needs(read []byte) int64 {
	const large, objectValues = 32 << 10, 8 // an object may become a block, with all its events
	held := a.reply.Held()
	switch a.unparsed.size += len(read); {
	case a.status != http.StatusOK:
		return 2 * int64(a.unparsed.size) // an error's body, in a buffer that grows
	case a.unparsed.size <= large:
		return held
	}
	a.unparsed.values += objectValues*bytes.Count(read, []byte("{")) + bytes.Count(read, []byte("[")) + bytes.Count(read, []byte(`"`))/2
	return held + workspace(min(a.unparsed.size, int(held)), a.unparsed.values)
}

// opened charges a reply that is ready to commit. One that is sent whole may be written out once more.
func (a *answer) opened(stream bool) {
	held := a.reply.Held()
	if !stream {
		held *= 2
	}
	a.charge.Set(held) // a refusal ends the context
}

// hangUp ends the seat's request, if it is still open, and returns borrowed memory.
func (a *answer) hangUp() {
	a.watch.stop()
	if a.body != nil {
		_ = a.body.Close() // nothing more is wanted from it
	}
	a.body = nil
	a.reply.Close()
	if a.status == http.StatusOK { // an error's body is kept, since the client may get it
		a.charge.Set(0)
	}
}
