package proxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/memory"
	"proxyd/internal/rawjson"
)

// request is all the memory that a request's body takes. It is let go at commit, and reused.
type request struct {
	llm.Request
	body      []byte
	doc       rawjson.Doc
	rewritten rawjson.Writer
	charge    memory.Charge
	held      int64 // its share of Limits.HeldBytes
}

var requests = sync.Pool{New: func() any { return new(request) }}

// pooledBytes is the largest buffer worth keeping for another request.
const pooledBytes = 8 << 20

func (p *Proxy) release(r *request) {
	p.held.Add(-r.held)
	r.Reset()
	r.doc.Reset()
	r.held = 0
	if cap(r.body)+cap(r.rewritten.Buf) <= pooledBytes {
		requests.Put(r)
	}
}

// boundTimes limits how long a client may take to send its body, and to take a short answer.
func (p *Proxy) boundTimes(w http.ResponseWriter) {
	control, now := http.NewResponseController(w), time.Now()
	_ = control.SetReadDeadline(now.Add(p.limits.BodyTime)) // it fails only on a connection that has gone
	_ = control.SetWriteDeadline(now.Add(p.limits.BodyTime + p.limits.WriteTime))
}

// unboundTimes lifts both, since a seat may take longer. Over HTTP/2 a write deadline ends the
// request even while nothing is being written.
func unboundTimes(w http.ResponseWriter) {
	control := http.NewResponseController(w)
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{})
}

// read takes in the whole body, in one allocation at most if its length is declared.
func (p *Proxy) read(into *request, r *http.Request) *llm.Error {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return &llm.Error{Status: http.StatusUnsupportedMediaType, Message: "proxyd takes no compressed request bodies: turn the client's request compression off"}
	}
	const firstGuess = 32 << 10
	into.body = into.body[:0]
	for size := r.ContentLength; ; size = min(max(2*size, firstGuess), p.limits.BodyBytes) {
		if size < 0 {
			continue
		}
		if refusal := p.hold(into, size); refusal != nil {
			return refusal
		}
		var err error
		into.body, err = readUpTo(into.body, r.Body, size+1)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return &llm.Error{Status: http.StatusRequestTimeout, Message: fmt.Sprintf("the request's body took more than %s to arrive", p.limits.BodyTime)}
		case err != nil:
			return llm.Invalid("the request's body broke off")
		case size == p.limits.BodyBytes:
			return p.hold(into, size+1)
		}
	}
}

// readUpTo appends from src until buf is limit bytes long or src gives an error, such as io.EOF.
func readUpTo(buf []byte, src io.Reader, limit int64) ([]byte, error) {
	buf = slices.Grow(buf, int(limit)-len(buf))
	for len(buf) < int(limit) {
		n, err := src.Read(buf[len(buf):limit])
		if buf = buf[:len(buf)+n]; err != nil && len(buf) < int(limit) {
			return buf, err
		}
	}
	return buf, nil
}

// hold raises a request's share of memory to size. Small requests have a reserve of their own, so
// that a few huge ones cannot shut everyone out.
func (p *Proxy) hold(r *request, size int64) *llm.Error {
	if size > p.limits.BodyBytes {
		return tooLarge(p.limits.BodyBytes)
	}
	return p.raiseShare(r, size)
}

// parseInTurn lets only a few large bodies be parsed at once, since their indexes cannot be charged until they are built.
func (p *Proxy) parseInTurn(r *request, e *endpoint) *llm.Error {
	if len(r.body) > 1<<20 {
		p.parsing <- struct{}{}
		defer func() { <-p.parsing }()
	}
	return r.parse(e, p.holdValues)
}

// holdValues charges a body of many tiny values for the memory that they will take once parsed and translated.
func (p *Proxy) holdValues(r *request) *llm.Error {
	const valueBytes = 256
	if size := min(int64(r.doc.Values())*valueBytes, p.limits.HeldBytes/4*3); size > r.held {
		return p.raiseShare(r, size)
	}
	return nil
}

func (p *Proxy) raiseShare(r *request, size int64) *llm.Error {
	limit := p.limits.HeldBytes
	if size <= p.limits.BodyBytes/16 {
		limit *= 2
	}
	if more := size - r.held; p.held.Add(more) > limit {
		p.held.Add(-more)
		return &llm.Error{Status: http.StatusServiceUnavailable, Message: "proxyd is holding too many large requests: try again in a moment"}
	}
	r.held = size
	return nil
}

func tooLarge(limit int64) *llm.Error {
	return &llm.Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the request's body is over proxyd's limit of %d MiB", limit>>20)}
}

// parse reads the body in the endpoint's dialect, if hold allows that once the JSON is indexed.
func (r *request) parse(e *endpoint, hold func(*request) *llm.Error) *llm.Error {
	root, err := r.doc.ParseStrict(r.body)
	if err != nil {
		return llm.Invalid("the request's body cannot be read: %v", err)
	}
	if root.Kind() != rawjson.Object {
		return llm.Invalid("the request's body must be a JSON object")
	}
	if refusal := hold(r); refusal != nil {
		return refusal
	}
	r.Root, r.Model, r.Stream = root, e.model, e.stream
	if e.operation == llm.Count {
		err = e.dialect.(llm.TokenCounter).ParseCount(&r.Request)
	} else {
		err = e.codec().ParseRequest(&r.Request)
	}
	if misspelt := r.doc.Err(); misspelt != nil {
		return llm.Invalid("the request's body cannot be read: %v", misspelt)
	}
	if err != nil {
		return llm.Invalid("%v", err)
	}
	return nil
}
