package standin

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
)

// filler makes up text with the mix of escapes and non-ASCII that source code and its discussion have.
// It is seeded, so every run sends the same bytes.
type filler struct{ rand *rand.Rand }

func newFiller() filler { return filler{rand.New(rand.NewPCG(4040, 1))} } //nolint:gosec // filler text

func (w filler) text(size int) string {
	words := []string{
		"seat", "ladder", "return", "nil", "err", "!=", "a", "of", "to", "it", "commit", "plan", "type", "struct", "{", "}", "len(rungs)", ":=",
		"answer", "whole", "reads", "before", "after", "which", "// why", "case", "switch", "0", "x[i]", "&&", "naïve", "界", `"name"`, `\d+`, "\n", "\n\t", "\n\t\t",
	}
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(words[w.rand.IntN(len(words))] + " ")
	}
	return b.String()
}

// Greeting is a request of about 1 KB.
func Greeting() Conversation { return Prompt("", newFiller().text(830)) }

// The size of the usual turn of a coding agent, which makes about 400 KB, and of its answer.
const (
	UsualTools  = 30
	UsualRounds = 60
	UsualDeltas = 300
)

// AgentTurn is a streamed request from a coding agent after so many rounds of a call and its result.
func AgentTurn(tools, rounds int) Conversation {
	w := newFiller()
	c := Prompt("", w.text(1000))
	c.System, c.Stream, c.MaxTokens = w.text(12000), true, 4096
	for i := range tools {
		schema := fmt.Sprintf(`{"type":"object","properties":{"path":{"type":"string","description":%q},"limit":{"type":"integer","description":%q}},"required":["path"]}`,
			w.text(200), w.text(200))
		c.Tools = append(c.Tools, Tool{Name: fmt.Sprintf("Tool%d", i), Description: w.text(1200), Schema: schema})
	}
	for i := range rounds {
		id := fmt.Sprintf("call_%024d", i)
		c.Turns = append(c.Turns,
			Assistant(Text(w.text(300)), Call(id, c.Tools[i%tools].Name, fmt.Sprintf(`{"path":%q}`, w.text(200)))),
			User(Result(id, w.text(4300))))
	}
	return c
}

// Words is what a seat says in so many deltas.
func Words(deltas int) string { return strings.Repeat("word ", deltas) }

// Replay discards each request and sends the script's stream in one write.
// It is for timing, where a strict seat's own milliseconds would drown the proxy's.
func (s Script) Replay(dialect Dialect, request Conversation) http.HandlerFunc {
	answer := s.Bytes(dialect, request)
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // a failure shows as a wrong answer
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(answer)
	}
}
