package llm

import (
	"iter"
	"unsafe"

	"proxyd/internal/rawjson"
)

// A parsed request may take this much memory, so that a small body of tiny values cannot take a great
// deal. It is enough for 100,000 messages of one letter, the most that any vendor takes.
const (
	parseAllowance = 20 << 20
	parsePerByte   = 4 // of the body

	partSize    = int(unsafe.Sizeof(Part{}))
	messageSize = int(unsafe.Sizeof(Message{}))
	toolSize    = int(unsafe.Sizeof(Tool{}))
	fileSize    = int(unsafe.Sizeof(File{}))
	strSize     = int(unsafe.Sizeof(rawjson.Str{}))
	itemSize    = 64 // a message or a string in a slice that grows
)

// Take counts bytes that parsing is about to use, and reports whether the request may have them.
func (r *Request) Take(bytes int) bool {
	if r.taken += bytes; r.taken > parseAllowance && r.Root.IsSet() {
		r.overSize = r.overSize || r.taken > parseAllowance+parsePerByte*len(r.Root.Raw())
	}
	return !r.overSize
}

// TakeParts is Take for parts beyond those that NewParts made room for.
func (r *Request) TakeParts(n int) bool { return r.Take(n * partSize) }

// Each yields the items of a list that parsing keeps something of, and stops once the request has taken too much.
func (r *Request) Each(list rawjson.Value) iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		for item := range list.Items() {
			if !r.Take(itemSize) || !yield(item) {
				return
			}
		}
	}
}

// Strings returns the strings of a list that are not empty.
func (r *Request) Strings(list rawjson.Value) (texts []rawjson.Str) {
	for item := range r.Each(list) {
		if len(item.Str()) > 0 {
			texts = append(texts, item.Str())
		}
	}
	return texts
}

// AddTool declares a tool. Its namespace counts each time, since a translation repeats it in the tool's name.
func (r *Request) AddTool(tool Tool) {
	r.Take(2 * (toolSize + len(tool.Namespace)))
	r.Tools = append(r.Tools, tool)
}

// SizeError returns the error for a request that parsing had to cut short, or nil. Every parser ends with it.
func (r *Request) SizeError() error {
	if r.overSize {
		return Invalid("the request has too many messages, parts or tools for its size: join the small ones")
	}
	return nil
}

// Held is the memory that a parsed request holds beside its body and the body's index. It reads no text.
func (r *Request) Held() int64 {
	body := r.Root.Raw()
	bytes := cap(r.Messages)*messageSize + cap(r.Tools)*toolSize + (cap(r.Stop)+cap(r.Choice.Allowed))*strSize +
		(cap(r.parts)-len(r.parts))*partSize + heldBy(r.System, body) + copied(body, r.Format.Schema)
	for i := range r.Messages {
		bytes += heldBy(r.Messages[i].Parts, body)
	}
	for i := range r.Tools {
		tool := &r.Tools[i]
		if bytes += copied(body, tool.Description) + copied(body, tool.Schema); tool.Search != nil {
			bytes += (2 + cap(tool.Search.Allowed) + cap(tool.Search.Blocked)) * strSize
		}
	}
	return int64(bytes)
}

func heldBy(parts []Part, body []byte) int {
	bytes := cap(parts) * partSize
	for i := range parts {
		p := &parts[i]
		if bytes += copied(body, p.Text) + copied(body, p.Signature) + heldBy(p.Content, body); p.File != nil {
			bytes += fileSize + copied(body, p.File.Data)
		}
	}
	return bytes
}

// copied is the memory of a text that is not a slice of the body.
func copied(body, text []byte) int {
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(text))) - uintptr(unsafe.Pointer(unsafe.SliceData(body))) //nolint:gosec // compared, never dereferenced
	if offset < uintptr(len(body)) {
		return 0
	}
	return cap(text)
}
