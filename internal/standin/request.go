package standin

import (
	"net/http"
	"net/url"
	"sync/atomic"
)

// Op is what a request asks for.
type Op string

// The operations. Chat cannot count, and only Chat and Responses seats embed.
const (
	OpGenerate Op = "generate"
	OpCount    Op = "count"
	OpEmbed    Op = "embed"
)

// Request is what a seat received, and what it made of it. It is read-only.
type Request struct {
	Conversation // of an embedding: the model, and a text block per input

	Dialect Dialect
	Op      Op
	Path    string
	Query   url.Values
	Header  http.Header
	Body    []byte
	Refusal string // why the seat refused it, if it did

	wantsUsage bool // Chat streams usage only when asked
	cancelled  atomic.Bool
	done       chan struct{}
}

// Done is closed once the seat has finished with the request.
func (r *Request) Done() <-chan struct{} { return r.done }

// Cancelled reports whether the client left before the reply's end. It is final after Done.
func (r *Request) Cancelled() bool { return r.cancelled.Load() }
