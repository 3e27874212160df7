package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"proxyd/internal/standin"
)

// writer makes up text with the mix of escapes and non-ASCII that source code and its discussion have.
// It is seeded, so every run sends the same bytes.
type writer struct{ rand *rand.Rand }

func newWriter() writer { return writer{rand.New(rand.NewPCG(4040, 1))} } //nolint:gosec // filler text

func (w writer) text(size int) string {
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

// greeting is a request of about 1 KB.
func greeting() standin.Conversation { return standin.Prompt("", newWriter().text(830)) }

// The size of the usual turn of a coding agent, which makes about 400 KB, and of its answer.
const (
	usualTools  = 30
	usualRounds = 60
	usualDeltas = 300
)

// agentTurn is a streamed request from a coding agent after so many rounds of a call and its result.
func agentTurn(tools, rounds int) standin.Conversation {
	w := newWriter()
	c := standin.Prompt("", w.text(1000))
	c.System, c.Stream, c.MaxTokens = w.text(12000), true, 4096
	for i := range tools {
		schema := fmt.Sprintf(`{"type":"object","properties":{"path":{"type":"string","description":%q},"limit":{"type":"integer","description":%q}},"required":["path"]}`,
			w.text(200), w.text(200))
		c.Tools = append(c.Tools, standin.Tool{Name: fmt.Sprintf("Tool%d", i), Description: w.text(1200), Schema: schema})
	}
	for i := range rounds {
		id := fmt.Sprintf("call_%024d", i)
		c.Turns = append(c.Turns,
			standin.Assistant(standin.Text(w.text(300)), standin.Call(id, c.Tools[i%tools].Name, fmt.Sprintf(`{"path":%q}`, w.text(200)))),
			standin.User(standin.Result(id, w.text(4300))))
	}
	return c
}

// answerText is what a seat says in so many deltas.
func answerText(deltas int) string { return strings.Repeat("word ", deltas) }
