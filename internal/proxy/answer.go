package proxy

import (
	"io"
	"net/http"

	"proxyd/internal/memory"
	"proxyd/internal/reply"
)

// answer is a seat's response, read under a watchdog.
type answer struct {
	body   io.ReadCloser
	header http.Header
	status int
	watch  watchdog
	reply  reply.Reply
	charge memory.Charge
}

// Read is how the reply reads the body. If the watchdog has hung up, its failure is the error.
func (a *answer) Read(p []byte) (int, error) {
	a.watch.listen(a.reply.Seat.Closing(), a.reply.Progress())
	n, err := a.body.Read(p)
	a.watch.heard()
	if err != nil && a.watch.expired() != nil {
		err = a.watch.expired()
	}
	return n, err
}

// hangUp ends the seat's request, if it is still open, and returns borrowed memory.
func (a *answer) hangUp() {
	a.watch.stop()
	if a.body != nil {
		_ = a.body.Close() // nothing more is wanted from it
	}
	a.body = nil
	a.reply.Close()
}
