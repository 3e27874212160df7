package responses

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// proofOf keeps what it takes to rebuild a reasoning item. Without encrypted content there is nothing to return.
func proofOf(item rawjson.Value) []byte {
	if len(item.Get("encrypted_content").Str()) == 0 {
		return nil
	}
	var w rawjson.Writer
	writeProofFields(w.Lit(`{`), item)
	return w.Lit(`}`).Buf
}

func writeProofFields(w *rawjson.Writer, from rawjson.Value) {
	if id := from.Get("id").Str(); len(id) > 0 {
		w.Lit(`"id":`).Str(id)
	}
	w.Lit(`"summary":[`)
	for part := range from.Get("summary").Items() {
		w.Lit(`{"type":"summary_text","text":`).Str(part.Get("text").Str()).Lit(`}`)
	}
	w.Lit(`],"encrypted_content":`).Str(from.Get("encrypted_content").Str())
}

func writeReasoning(w *rawjson.Writer, p *llm.Part, t *llm.Fit) {
	var doc rawjson.Doc
	proof, _ := doc.Parse(p.Proof) // no proof reads as an empty one
	switch {
	case len(proof.Get("encrypted_content").Str()) > 0:
		writeProofFields(w.Lit(`{"type":"reasoning"`), proof)
		w.Lit(`}`)
	case t.Quirks.ReasoningReplay != "" && len(p.Text) > 0:
		w.Lit(`{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":`).Str(p.Text).Lit(`}]}`)
	default:
		t.Dropped.Add("reasoning")
	}
}
