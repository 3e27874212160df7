package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Stop is why a model stopped. Any other value is a dialect's own word, such as "pause_turn".
type Stop string

// The reasons that every dialect can express.
const (
	StopEnd     Stop = "end"
	StopCalls   Stop = "calls"
	StopLength  Stop = "length"
	StopRefusal Stop = "refusal"
)

// Usage counts tokens. The three kinds of input are disjoint.
type Usage struct {
	Input      int
	CacheRead  int
	CacheWrite int // Gemini has no such count, and reports these as Input
	Output     int
	Reasoning  int // the part of Output spent thinking; Messages does not report it
}

func (u Usage) prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// The usage of an [Answer] that states none.
const (
	DefaultInput  = 12
	DefaultOutput = 7
)

// Answer is what a model says.
type Answer struct {
	Blocks  []Block // text, reasoning and calls; a stream has one delta per word
	Stop    Stop    // by default StopCalls if there are calls, else StopEnd
	Usage   Usage   // its input is also the answer to a token count
	NoUsage bool    // leave usage out, as bridges do
}

// Say answers with these blocks, streamed or not as asked.
func Say(blocks ...Block) Script { return Answer{Blocks: blocks}.Script() }

// Script gives the answer to every request for one. It also counts tokens and embeds.
func (a Answer) Script() Script {
	a.Usage = cmp.Or(a.Usage, Usage{Input: DefaultInput, Output: DefaultOutput})
	a.Stop = cmp.Or(a.Stop, naturalStop(a.Blocks))
	return func(r *Request) Output {
		c := r.Dialect.codec()
		switch {
		case r.Op == OpCount:
			return jsonOutput(http.StatusOK, tokenCount(r.Dialect, a.Usage.prompt()))
		case r.Op == OpEmbed:
			return jsonOutput(http.StatusOK, embeddings(r, a.Usage.prompt()))
		case !r.Stream:
			out := jsonOutput(http.StatusOK, c.whole(a, r))
			out.issues = a.issues(r)
			return out
		}
		e := c.stream(a, r)
		out := rawOutput(http.StatusOK, eventStream, slices.Concat(e.content, e.ending)...)
		out.ending, out.issues = len(e.content), a.issues(r)
		return out
	}
}

func (a Answer) issues(r *Request) []string {
	if r.Dialect == Gemini {
		return signatures(geminiSign(a.Blocks, r.Model))
	}
	return signatures(a.Blocks)
}

func naturalStop(blocks []Block) Stop {
	if len(ofKind(blocks, KindCall)) > 0 {
		return StopCalls
	}
	return StopEnd
}

// events is a streamed answer: all but its normal ending, and that ending.
type events struct{ content, ending [][]byte }

// deltas splits text after each space.
func deltas(text string) []string {
	return slices.DeleteFunc(strings.SplitAfter(text, " "), func(s string) bool { return s == "" })
}

// halves splits arguments so that neither piece is JSON by itself.
func halves(args string) [2]string {
	runes := []rune(args)
	return [2]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// answerID is repeatable, yet differs from turn to turn: Claude Code merges turns that share an id.
func answerID(prefix string, r *Request) string {
	return prefix + "standin" + strconv.Itoa(len(r.Turns))
}

// created is the time of every answer, so that its bytes are repeatable.
const created = 1_700_000_000

func tokenCount(d Dialect, tokens int) any {
	if d == Gemini {
		return map[string]int{"totalTokens": tokens}
	}
	return map[string]int{"input_tokens": tokens}
}
