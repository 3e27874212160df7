package proxy

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/llm"
	"proxyd/internal/memory"
)

// room is the memory that all requests share.
type room struct {
	account  *memory.Account
	requests sync.Pool
}

func newRoom(l Limits) *room {
	return &room{memory.NewAccount(l.HeldBytes, l.RoomTime), sync.Pool{New: func() any { return new(request) }}}
}

// Overloaded says why requests are being refused for lack of memory, or is nil.
func (p *Proxy) Overloaded() error { return p.room.account.Err() }

// workspace is set aside while JSON is turned into something else, since the result can be measured only once it exists.
func workspace(size, values int) int64 {
	const valueBytes, allowance, perByte = 256, 64 << 20, 10 // past the last two, parsers and readers give up
	return int64(size) + min(int64(values)*valueBytes, allowance+perByte*int64(size))
}

// openHold starts to charge the exchange to its caller. Whenever it lacks room, its context ends, so no seat is blamed.
func (x *exchange) openHold(who *access.Grant) bool {
	owner := memory.Owner{Group: who.Agent.Name, Name: who.Name}
	if x.from.TLS != nil && len(x.from.TLS.VerifiedChains) > 0 {
		owner.Group = who.Name // nobody made it up
	}
	x.hold.Open(x.ctx, x.room.account, owner, x.loseRoom)
	x.request = x.room.requests.Get().(*request)
	x.request.charge = memory.Charge{Hold: &x.hold}
	connection := memory.Charge{Hold: &x.hold}
	return connection.Set(connectionBytes(x.from))
}

// connectionBytes is what an exchange takes beside its bodies: its headers, and the buffers and stacks of two connections.
func connectionBytes(r *http.Request) int64 {
	const fixed, fieldBytes = 28 << 10, 96
	size := fixed + 2*len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			size += fieldBytes + len(name) + len(value)
		}
	}
	return int64(size)
}

// loseRoom ends the exchange, also if it is waiting for its client.
func (x *exchange) loseRoom(cause error) {
	const lastWords = time.Second
	x.client.leave(cause)
	control := http.NewResponseController(x.client.w)
	_ = control.SetWriteDeadline(time.Now().Add(lastWords)) // it fails only on a connection that has gone
	if x.uploading.Load() {
		_ = control.SetReadDeadline(time.Now())
	}
}

// lackOfRoom is the error for an exchange whose context has that cause, or nil for any other.
func (x *exchange) lackOfRoom(cause error) *llm.Error {
	switch {
	case errors.Is(cause, memory.ErrFull):
		return &llm.Error{Status: http.StatusServiceUnavailable, Message: "proxyd is holding too many large requests and replies: try again in a moment"}
	case !errors.Is(cause, memory.ErrTooLarge):
		return nil
	case x.attempt != nil && x.attempt.status == http.StatusOK:
		return &llm.Error{Status: http.StatusBadGateway, Message: "the answer needs more memory than proxyd gives to one request: ask for a shorter one, or stream it"}
	}
	return &llm.Error{Status: http.StatusRequestEntityTooLarge, Message: "the request has so many JSON values that it needs more memory than proxyd gives to one"}
}
