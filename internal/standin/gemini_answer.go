package standin

import (
	"cmp"
	"net/http"
)

func geminiChunk(r *Request, parts ...geminiPart) geminiResponse {
	return geminiResponse{
		Candidates: []geminiCandidate{{Content: geminiContent{"model", append([]geminiPart{}, parts...)}}},
		Model:      r.Model, ID: answerID("", r),
	}
}

func geminiLast(a Answer, r *Request, parts ...geminiPart) geminiResponse {
	last := geminiChunk(r, parts...)
	last.Candidates[0].FinishReason = geminiStops().write(a.Stop)
	if u := a.Usage; !a.NoUsage {
		last.Usage = &geminiUsage{u.prompt(), u.CacheRead, u.Output - u.Reasoning, u.Reasoning, u.prompt() + u.Output}
	}
	return last
}

func (geminiCodec) whole(a Answer, r *Request) any {
	return geminiLast(a, r, convert(geminiSign(a.Blocks, r.Model), geminiPartOf)...)
}

// stream sends calls whole, a text's signature after it in an empty part, and
// the finish reason in a chunk of its own.
func (geminiCodec) stream(a Answer, r *Request) events {
	var pieces []Block
	for _, b := range geminiSign(a.Blocks, r.Model) {
		for _, word := range deltas(b.Text) {
			pieces = append(pieces, Block{Kind: b.Kind, Text: word})
		}
		if b.Text = ""; b.Kind == KindCall || b.Signature != "" {
			pieces = append(pieces, b)
		}
	}
	return events{
		content: convert(pieces, func(b Block) []byte { return event("", geminiChunk(r, geminiPartOf(b))) }),
		ending:  [][]byte{event("", geminiLast(a, r, geminiPartOf(Text(""))))},
	}
}

func (geminiCodec) errorBody(f refusal) any {
	status := map[int]string{
		http.StatusBadRequest:          "INVALID_ARGUMENT",
		http.StatusUnauthorized:        "UNAUTHENTICATED",
		http.StatusForbidden:           "PERMISSION_DENIED",
		http.StatusNotFound:            "NOT_FOUND",
		http.StatusTooManyRequests:     "RESOURCE_EXHAUSTED",
		http.StatusInternalServerError: "INTERNAL",
		http.StatusServiceUnavailable:  "UNAVAILABLE",
		http.StatusGatewayTimeout:      "DEADLINE_EXCEEDED",
	}[f.status]
	type detail struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Status  string `json:"status"`
	}
	return map[string]detail{"error": {f.status, f.message, cmp.Or(status, "UNKNOWN")}}
}

func (c geminiCodec) errorEvent(f refusal) []byte { return event("", c.errorBody(f)) }
