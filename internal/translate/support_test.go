package translate

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/dialect/chat"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

type str = rawjson.Str

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// plainSeat is a dialect whose wire form shows the plain form, as turns reads it.
type plainSeat struct{ chat.Dialect }

func (plainSeat) Naming() llm.Naming {
	return llm.Naming{MaxToolName: 24, LetterFirst: true, MaxCallID: 24, PlainIDs: true}
}

func (plainSeat) WriteRequest(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	var out []string
	for _, tool := range r.Tools {
		out = append(out, "tool "+tool.Name.String())
	}
	if len(r.System) > 0 {
		out = append(out, "prompt: "+showParts(r.System))
	}
	for _, m := range r.Messages {
		out = append(out, "UAS"[m.Role:m.Role+1]+": "+showParts(m.Parts))
	}
	w.Buf = []byte(strings.TrimSuffix(fmt.Sprintf("%s %s", strings.Join(out, " | "), t.Dropped), " []"))
}

func showParts(parts []llm.Part) string {
	var out []string
	for _, p := range parts {
		switch p.Kind {
		case llm.Call:
			out = append(out, "call="+p.ID.String())
		case llm.Result:
			out = append(out, fmt.Sprintf("result=%s(%s)", p.ID, showParts(p.Content)))
		case llm.Reasoning:
			out = append(out, fmt.Sprintf("think=%s%s", p.Text, p.Proof))
		case llm.Media:
			out = append(out, "image")
		default:
			out = append(out, string(p.Text))
		}
	}
	return strings.Join(out, " ")
}

// turns reads a history such as "U: hi | A: call=1 | U: result=1". Calls are of the tool f, and result=ID holds "of-ID".
func turns(text string) (history []llm.Message) {
	for turn := range strings.SplitSeq(text, " | ") {
		m := llm.Message{Role: llm.Role(strings.IndexByte("UAS", turn[0]))}
		for word := range strings.FieldsSeq(turn[2:]) {
			part := llm.Part{Text: str(word)}
			switch kind, arg, _ := strings.Cut(word, "="); kind {
			case "call":
				part = llm.Part{Kind: llm.Call, ID: str(arg), Name: str("f")}
			case "result":
				part = llm.Part{Kind: llm.Result, ID: str(arg), Content: []llm.Part{{Text: str("of-" + arg)}}}
			case "think":
				part = llm.Part{Kind: llm.Reasoning, Text: str("hm"), Signature: llm.Seal(llm.IssuerOf(arg), []byte(`{}`))}
			case "image":
				part = llm.Part{Kind: llm.Media, File: &llm.File{Kind: llm.Image}}
			}
			m.Parts = append(m.Parts, part)
		}
		history = append(history, m)
	}
	return history
}

func rewrite(r *llm.Request, q llm.Quirks) (string, Terms) {
	var w rawjson.Writer
	job := Job{Request: r, Seat: plainSeat{}, Fit: &llm.Fit{Quirks: &q}, Issuer: llm.IssuerOf("main"), Nonce: "n"}
	terms := job.Rewrite(&w)
	return string(w.Buf), terms
}
