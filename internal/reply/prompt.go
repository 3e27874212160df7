package reply

import (
	"bytes"
	"iter"
	"unique"

	"proxyd/internal/llm"
	"proxyd/internal/markup"
	"proxyd/internal/rawjson"
)

// given yields the texts of a history that the model did not write: the user's, and tools' results.
func given(r *llm.Request) iter.Seq[rawjson.Str] {
	return func(yield func(rawjson.Str) bool) {
		for i := range r.Messages {
			if m := &r.Messages[i]; !yieldTexts(m.Parts, m.Role == llm.User, yield) {
				return
			}
		}
	}
}

func yieldTexts(parts []llm.Part, fromUser bool, yield func(rawjson.Str) bool) bool {
	more := true
	for i := 0; i < len(parts) && more; i++ {
		switch p := &parts[i]; {
		case p.Kind == llm.Text && fromUser:
			more = yield(p.Text)
		case p.Kind == llm.Result:
			more = yieldTexts(p.Content, true, yield)
		case p.Kind == llm.Record, p.Kind == llm.Opaque && fromUser:
			more = yield(p.Src.Raw())
		}
	}
	return more
}

// prompted reports whether anyone but the model has written the text in the request. After commit it cannot tell, and says no.
func (in *Input) prompted(text string) bool {
	r := in.Request
	if r == nil {
		return false
	}
	lacks := func(s rawjson.Str) bool { return !bytes.Contains(s.Bytes(), []byte(text)) }
	found := !yieldTexts(r.System, true, lacks)
	for i := 0; i < len(r.Messages) && !found; i++ {
		found = !yieldTexts(r.Messages[i].Parts, r.Messages[i].Role != llm.Assistant, lacks)
	}
	return found
}

// quoted is the texts of the request from which markup could be copied. They are interned, so that they
// outlive the body and are shared between turns.
type quoted struct {
	taken, incomplete bool
	texts             []unique.Handle[string]
}

// takeQuoted must be called before the request is let go. It does its work once.
func (r *Reply) takeQuoted() {
	const mostBytes = 4 << 20
	q, size := &r.quoted, 0
	if q.taken {
		return
	}
	q.taken = true
	for text := range given(r.in.Request) {
		switch {
		case !r.in.Caches.mayQuote(r.in.Request.Root, text):
		case size+len(text) > mostBytes:
			q.incomplete = true
		default:
			q.texts, size = append(q.texts, unique.Make(string(text))), size+len(text)+leastKept
		}
	}
	r.inStages += size
}

func (r *Reply) quotable() *markup.Sources {
	r.takeQuoted()
	sources := &markup.Sources{Incomplete: r.quoted.incomplete}
	for _, text := range r.quoted.texts {
		sources.Texts = append(sources.Texts, text.Value())
	}
	return sources
}
