package secret

import (
	"bytes"
	"reflect"
	"slices"

	"proxyd/internal/llm"
)

// places is the parts of a body that are not plain text.
type places struct {
	body []byte
	// spared is signed reasoning, which its seat would refuse if changed, and the data of files.
	spared    spans
	arguments spans // calls' arguments that are JSON inside a string
	textFiles spans // in base64
}

type spans []span

func (s spans) holds(at int) bool {
	_, found := slices.BinarySearchFunc(s, at, func(s span, at int) int {
		if at >= s.to {
			return -1
		}
		return max(s.from-at, 0)
	})
	return found
}

func placesIn(body []byte, r *llm.Request) places {
	p := places{body: body}
	p.note(r.System)
	for i := range r.Messages {
		p.note(r.Messages[i].Parts)
	}
	for _, list := range []spans{p.spared, p.arguments} {
		slices.SortFunc(list, func(a, b span) int { return a.from - b.from })
	}
	return p
}

func (p *places) note(parts []llm.Part) {
	for i := range parts {
		switch part := &parts[i]; {
		case part.Kind == llm.Reasoning && len(part.Signature) > 0:
			if p.add(&p.spared, part.Signature); !llm.IsSealed(part.Signature) { // a seal has its own copy of any text that was signed
				p.add(&p.spared, part.Text)
			}
		case part.Kind == llm.Call && part.Form == llm.Function && len(part.Args) > 0 && part.Args[0] == '"':
			p.add(&p.arguments, part.Args)
		case part.File != nil:
			if p.add(&p.spared, part.File.Data); part.File.IsText() {
				p.add(&p.textFiles, part.File.Data)
			}
		default:
			p.note(part.Content)
		}
	}
}

// add notes a slice of the body, and ignores one that a parser has made.
func (p *places) add(list *spans, slice []byte) {
	if from := int(reflect.ValueOf(slice).Pointer() - reflect.ValueOf(p.body).Pointer()); len(slice) > 0 && from >= 0 && from < len(p.body) {
		*list = append(*list, span{from, from + len(slice)})
	}
}

// encryptedIn lists what a vendor has encrypted, such as a compacted history. Enough of it holds a key's shape by chance.
func encryptedIn(body []byte) (list spans) {
	const field = `ypted_content"` // bytes.Index is quickest from a rare letter
	for at := 0; ; {
		i := bytes.Index(body[at:], []byte(field))
		if i < 0 {
			return list
		}
		at += i + len(field)
		if value, isText := bytes.CutPrefix(bytes.TrimLeft(body[at:], ": \t\r\n"), []byte(`"`)); isText {
			from := len(body) - len(value)
			list = append(list, span{from, from + max(bytes.IndexByte(value, '"'), 0)})
		}
	}
}
