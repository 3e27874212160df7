package gemini

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func (r *reader) part(part rawjson.Value) {
	text, signature := part.Get("text").Str(), part.Get("thoughtSignature").Str()
	switch call := part.Get("functionCall"); {
	case call.IsSet():
		r.call(part, call, signature)
	case len(text) == 0 && dataKey(part) != nil:
		r.closeText()
		r.out.Close(thoughtKey, nil)
		r.out.Open(opaqueKey, llm.Opaque)
		r.out.Close(opaqueKey, nil)
	case len(text) == 0 && len(signature) == 0:
		return
	case part.Get("thought").True():
		r.thought(text, signature)
	default:
		r.text(text, signature)
	}
	r.answered = true
}

func (r *reader) thought(text, signature rawjson.Str) {
	r.closeText()
	r.out.Open(thoughtKey, llm.Reasoning)
	r.out.Delta(thoughtKey, text)
	if len(signature) > 0 {
		r.out.Close(thoughtKey, newProof(signature, onThought, false))
	}
}

func (r *reader) text(text, signature rawjson.Str) {
	r.out.Close(thoughtKey, nil)
	if len(signature) > 0 {
		if r.textProof != nil {
			r.closeText()
		}
		r.textProof = newProof(signature, onText, false)
		r.out.Keep(len(r.textProof))
	}
	r.out.Open(textKey, llm.Text)
	r.out.Delta(textKey, text)
}

// closeText ends the text, and follows it with its signature as an empty reasoning block.
func (r *reader) closeText() {
	r.out.Close(textKey, nil)
	if r.textProof != nil {
		r.out.Forget(len(r.textProof))
		r.out.Open(thoughtKey, llm.Reasoning)
		r.out.Close(thoughtKey, r.textProof)
		r.textProof = nil
	}
}

func (r *reader) call(part, call rawjson.Value, signature rawjson.Str) {
	head := llm.CallHead{ID: call.Get("id").Str(), Name: call.Get("name").Str()}
	continues := call.Get("willContinue").True()
	if len(head.Name) > 0 || !r.out.IsOpen(callKey) {
		r.closeText()
		var proof []byte
		if len(signature) > 0 {
			proof = newProof(signature, onCall, len(head.ID) > 0)
			r.out.Open(thoughtKey, llm.Reasoning)
		}
		r.out.Close(thoughtKey, proof)
		// Arguments come in pieces only if a Gemini client asked for that, so they pass unread.
		form := llm.Function
		if continues {
			form = llm.Typed
		}
		head.Native = llm.OtherMembers(part, "functionCall")
		r.out.OpenCall(callKey, form, head)
	}
	if args := call.Get("args"); args.IsSet() {
		start := len(r.args)
		r.args = rawjson.AppendEscaped(r.args, args.Raw())
		r.out.Delta(callKey, r.args[start:])
	}
	if !continues {
		r.out.Close(callKey, nil)
	}
}
