package proxy

import (
	"proxyd/internal/llm"
	"proxyd/internal/memory"
	"proxyd/internal/rawjson"
	"proxyd/internal/seat"
	"proxyd/internal/secret"
)

// request is all the memory that a request's body takes. It is let go at commit, and reused.
type request struct {
	llm.Request
	body      []byte
	doc       rawjson.Doc
	rewritten rawjson.Writer
	charge    memory.Charge
	// The bytes of the neutral request, and of what the seat's body has beside body and rewritten.
	parsed, edits int64

	// hidden is the request with placeholders for its secrets, once a seat has needed that: itself if it has none.
	hidden  *request
	secrets secret.Hidden // of such a copy
}

// pooledBytes is the most memory worth keeping for another request.
const pooledBytes = 8 << 20

func (p *Proxy) release(r *request) {
	if r.hidden != nil && r.hidden != r {
		p.release(r.hidden)
	}
	r.hidden, r.secrets = nil, nil
	r.charge.Set(0)
	r.charge = memory.Charge{}
	r.Reset()
	r.doc.Reset()
	r.parsed, r.edits = 0, 0
	if r.held() <= pooledBytes {
		p.room.requests.Put(r)
	}
}

func (r *request) held() int64 {
	return int64(cap(r.body)+cap(r.rewritten.Buf)) + r.doc.Held() + r.parsed + r.edits
}

// reserve charges what the request holds, and so much more. If it or recount returns false, the exchange's context has ended.
func (r *request) reserve(more int64) bool { return r.charge.Set(r.held() + more) }

func (r *request) recount() bool { return r.reserve(0) }

// enlarge gives one of the request's buffers room for size bytes in all.
func (r *request) enlarge(buf *[]byte, size int) bool {
	if size <= cap(*buf) {
		return true
	}
	if !r.reserve(int64(size)) {
		return false
	}
	*buf = append(make([]byte, 0, size), *buf...)
	return r.recount()
}

// beginEncoding finds room to write a seat's body. It must be followed by lend.
func (r *request) beginEncoding(rewrite bool) bool {
	size := 0
	if r.rewritten.Reset(); rewrite {
		size = len(r.body) + len(r.body)/8
	}
	return r.enlarge(&r.rewritten.Buf, size) && r.reserve(int64(len(r.body))+3*r.parsed) // for copies of either
}

// lend makes a seat's body of its pieces, and charges the request for what it now holds.
func (r *request) lend(pieces [][]byte) *seat.Body {
	const pieceBytes = 24
	r.edits = int64(cap(pieces)) * pieceBytes
	for _, piece := range pieces {
		if !sharesMemory(piece, r.body) && !sharesMemory(piece, r.rewritten.Buf) {
			r.edits += int64(len(piece))
		}
	}
	r.recount() // a refusal ends the context
	return seat.Lend(pieces)
}

// sharesMemory reports whether two slices run to the end of one array.
func sharesMemory(a, b []byte) bool {
	return cap(a) > 0 && cap(b) > 0 && &a[:cap(a)][cap(a)-1] == &b[:cap(b)][cap(b)-1]
}

// errInterrupted stands for the end of the exchange's context, whose cause has the real error.
func errInterrupted() *llm.Error {
	return &llm.Error{Status: statusClientLeft, Message: "the request was interrupted"}
}

// parse reads the body in the endpoint's dialect.
func (r *request) parse(e *endpoint) *llm.Error {
	if r.doc.Room == nil {
		r.doc.Room = func(index int64) bool { return r.reserve(index - r.doc.Held()) }
	}
	root, err := r.doc.ParseStrict(r.body)
	if err != nil {
		return llm.Invalid("the request's body cannot be read: %v", err)
	}
	if root.Kind() != rawjson.Object {
		return llm.Invalid("the request's body must be a JSON object")
	}
	if !r.reserve(workspace(len(r.body), r.doc.Values())) {
		return errInterrupted()
	}
	r.Root, r.Model, r.Stream = root, e.model, e.stream
	if e.operation == llm.Count {
		err = e.dialect.(llm.TokenCounter).ParseCount(&r.Request)
	} else {
		err = e.codec().ParseRequest(&r.Request)
	}
	r.parsed = r.Held()
	if misspelt := r.doc.Err(); misspelt != nil {
		return llm.Invalid("the request's body cannot be read: %v", misspelt)
	}
	if err != nil {
		return llm.Invalid("%v", err)
	}
	return nil
}
