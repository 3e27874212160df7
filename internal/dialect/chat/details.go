package chat

import (
	"bytes"

	"proxyd/internal/rawjson"
)

// details gathers OpenRouter's reasoning_details, which a stream sends in pieces and the next request
// must return whole. It copies what it keeps.
type details struct {
	items []detail
	size  int // bytes held, roughly
}

type detail struct {
	kind, id, format               rawjson.Str
	text, summary, data, signature rawjson.Str
	index                          []byte // a JSON number
}

func (d *details) add(list rawjson.Value) {
	for v := range list.Items() {
		d.addItem(v)
	}
}

// addItem returns the number of bytes that it kept.
func (d *details) addItem(v rawjson.Value) int {
	const itemSize = 200
	piece := detail{
		kind: v.Get("type").Str(), id: v.Get("id").Str(), format: v.Get("format").Str(),
		text: v.Get("text").Str(), summary: v.Get("summary").Str(), data: v.Get("data").Str(), signature: v.Get("signature").Str(),
	}
	if index := v.Get("index"); index.Kind() == rawjson.Number {
		piece.index = index.Raw()
	}
	if len(piece.kind) == 0 {
		return 0
	}
	kept := 0
	if n := len(d.items); n == 0 || !d.items[n-1].goesOnIn(&piece) {
		d.items, kept = append(d.items, detail{}), itemSize
	}
	kept += d.items[len(d.items)-1].extend(&piece)
	d.size += kept
	return kept
}

// goesOnIn reports whether next is a further piece of d. Encrypted items come whole, and a signature ends its text.
func (d *detail) goesOnIn(next *detail) bool {
	differ := func(a, b []byte) bool { return len(a) > 0 && len(b) > 0 && !bytes.Equal(a, b) }
	if len(d.data) > 0 || len(d.signature) > 0 && len(next.text) > 0 {
		return false
	}
	return !differ(d.kind, next.kind) && !differ(d.index, next.index) && !differ(d.id, next.id) && !differ(d.signature, next.signature)
}

// extend adds a piece and returns the number of bytes that it kept.
func (d *detail) extend(piece *detail) int {
	kept := len(piece.text) + len(piece.summary)
	once := func(have, next []byte) []byte {
		if len(have) > 0 {
			return have
		}
		kept += len(next)
		return bytes.Clone(next)
	}
	d.text, d.summary = append(d.text, piece.text...), append(d.summary, piece.summary...)
	d.kind, d.id, d.format = once(d.kind, piece.kind), once(d.id, piece.id), once(d.format, piece.format)
	d.data, d.signature, d.index = once(d.data, piece.data), once(d.signature, piece.signature), once(d.index, piece.index)
	return kept
}

// write writes the reasoning_details member.
func (d *details) write(w *rawjson.Writer) {
	optional := func(key string, value rawjson.Str) {
		if len(value) > 0 {
			w.Key(key).Str(value)
		}
	}
	w.Lit(`"reasoning_details":[`)
	for i := range d.items {
		item := &d.items[i]
		w.Lit(`{"type":`).Str(item.kind)
		optional("text", item.text)
		optional("summary", item.summary)
		optional("data", item.data)
		optional("signature", item.signature)
		optional("id", item.id)
		optional("format", item.format)
		if len(item.index) > 0 {
			w.Lit(`"index":`).Raw(item.index)
		}
		w.Lit(`}`)
	}
	w.Lit(`]`)
}

// takeProof returns what has been gathered as a reasoning block's proof, or nil, and starts afresh.
func (d *details) takeProof() []byte {
	if len(d.items) == 0 {
		return nil
	}
	var w rawjson.Writer
	d.write(w.Lit(`{`))
	*d = details{}
	return w.Lit(`}`).Buf
}

func (d *details) addProof(proof []byte) {
	if len(proof) == 0 {
		return
	}
	var doc rawjson.Doc
	if root, err := doc.Parse(proof); err == nil {
		d.add(root.Get("reasoning_details"))
	}
}
