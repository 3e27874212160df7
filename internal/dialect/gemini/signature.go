package gemini

import (
	"bytes"
	"encoding/base64"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// placeholder is the JSON value that Google documents for a call that another model made.
const placeholder = `"skip_thought_signature_validator"`

// isSigned reports whether a thoughtSignature is a real one. SDKs that hold the field as bytes send
// a placeholder in the standard base64 alphabet, or encoded once more.
func isSigned(signature rawjson.Str) bool {
	const longestPlaceholder = 64
	if len(signature) > longestPlaceholder {
		return true
	}
	switch string(signature.Bytes()) {
	case "", "skip_thought_signature_validator", "skip/thought/signature/validator", "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=",
		"context_engineering_is_the_way_to_go", "context/engineering/is/the/way/to/go", "Y29udGV4dF9lbmdpbmVlcmluZ19pc190aGVfd2F5X3RvX2dv":
		return false
	}
	return true
}

// A part has room for one signature, so the seals of several reasoning blocks travel as a bundle:
// base64 of "proxyd/m1" and the seals, with commas between. Clients store bundles, so every version
// of this format must stay readable.
const encodedBundlePrefix = "cHJveHlkL20x"

// seals collects the seals that wait for a part to carry them, with commas between.
type seals []byte

func (s *seals) add(seal []byte) {
	if len(*s) > 0 && len(seal) > 0 {
		*s = append(*s, ',')
	}
	*s = append(*s, seal...)
}

// write adds the signature member, if there are any seals, to the part being written.
func (s seals) write(w *rawjson.Writer) {
	if len(s) == 0 {
		return
	}
	if bytes.IndexByte(s, ',') >= 0 {
		s = base64.StdEncoding.AppendEncode([]byte(encodedBundlePrefix), s)
	}
	w.Lit(`"thoughtSignature":`).Str(rawjson.Str(s))
}

// unbundle returns the seals in a bundle, or nil for any other signature.
func unbundle(r *llm.Request, signature rawjson.Str) []rawjson.Str {
	encoded, ok := signature.CutPrefix(encodedBundlePrefix)
	if !ok {
		return nil
	}
	joined, err := base64.StdEncoding.AppendDecode(nil, standardBase64(encoded).Bytes())
	if err != nil {
		return nil
	}
	var all []rawjson.Str
	for seal := range bytes.FieldsFuncSeq(joined, func(r rune) bool { return r == ',' }) {
		if !r.TakeParts(2) { // the parts had no room for it, and grow
			return nil
		}
		all = append(all, rawjson.AppendEscaped(nil, seal))
	}
	return all
}

// appendSigned appends the reasoning that a part's signature stands for. A seal rides on the part
// after its thoughts, so the first takes those in: they then reach only the seat that thought them.
func appendSigned(r *llm.Request, parts []llm.Part, signature rawjson.Value) []llm.Part {
	bundle := unbundle(r, signature.Str())
	if bundle == nil {
		bundle = []rawjson.Str{signature.Str()}
	}
	var thoughts rawjson.Str
	if llm.IsSealed(bundle[0]) {
		first := len(parts)
		for first > 0 && parts[first-1].Kind == llm.Reasoning && len(parts[first-1].Signature) == 0 {
			first--
		}
		for _, thought := range parts[first:] {
			if thoughts == nil {
				thoughts = thought.Text // it has no spare capacity, so appending copies it
			} else {
				thoughts = append(thoughts, thought.Text...)
			}
		}
		parts = parts[:first]
	}
	for _, seal := range bundle {
		parts = append(parts, llm.Part{Kind: llm.Reasoning, Text: thoughts, Signature: seal, Src: signature})
		thoughts = nil
	}
	return parts
}

// standardBase64 undoes the URL-safe alphabet, which Google's Python SDK sends and other vendors refuse.
func standardBase64(data rawjson.Str) rawjson.Str {
	if bytes.IndexByte(data, '-') < 0 && bytes.IndexByte(data, '_') < 0 {
		return data
	}
	plain := bytes.ReplaceAll(bytes.ReplaceAll(data.Bytes(), []byte("-"), []byte("+")), []byte("_"), []byte("/"))
	for len(plain)%4 != 0 {
		plain = append(plain, '=')
	}
	return rawjson.AppendEscaped(nil, plain)
}

// What carried a signature, as a proof records it.
const (
	onCall    = "call"
	onText    = "text"
	onThought = "thought"
)

// newProof records a seat's signature, the kind of part that carried it, and whether the seat gave
// its call an id.
func newProof(signature rawjson.Str, on string, hasID bool) []byte {
	var w rawjson.Writer
	w.Lit(`{"signature":`).Str(signature).Lit(`"on":`).String(on)
	if hasID {
		w.Lit(`"ids":true`)
	}
	return w.Lit(`}`).Buf
}
