package llm

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"proxyd/internal/rawjson"
)

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

// play feeds a Sequencer a script of steps, and shows its events: blocks in brackets, then the stop or "!".
// A step is a letter, a key and an argument: T, R and C open text, reasoning and a call, U a custom call,
// + adds, . closes, ~ abandons, S stops and E ends.
func play(script string) string {
	stops := []string{"", "end", "calls", "length", "sequence", "refusal", "paused"}
	var s Sequencer
	var out strings.Builder
	for step := range strings.SplitSeq(script, "|") {
		key, arg := int(step[1]-'0'), step[2:]
		map[byte]func(){
			'T': func() { s.Open(key, Text) },
			'R': func() { s.Open(key, Reasoning) },
			'C': func() { s.OpenCall(key, Function, CallHead{Name: rawjson.Str(arg)}) },
			'U': func() { s.OpenCall(key, Custom, CallHead{Name: rawjson.Str(arg)}) },
			'+': func() { s.Delta(key, rawjson.Quote(arg)) },
			'.': func() { s.Close(key, []byte(arg)) },
			'~': func() { s.Abandon(key) },
			'S': func() { s.Stop(Stop(slices.Index(stops, arg)), nil) },
			'E': s.End,
		}[step[0]]()
		events, err := s.Drain()
		for _, e := range events {
			switch {
			case e.Kind == Open && e.Block == Call:
				fmt.Fprintf(&out, "%s[", e.Call.Name)
			case e.Kind == Open:
				out.WriteString(map[PartKind]string{Text: "text[", Reasoning: "think["}[e.Block])
			case e.Kind == Delta:
				out.WriteString(e.Text.String())
			case e.Kind == Close:
				fmt.Fprintf(&out, "]%s ", e.Proof)
			default:
				out.WriteString(" " + stops[e.Ending.Stop])
			}
		}
		if err != nil {
			return out.String() + "!"
		}
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestSequencer(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"text flows at once":                  {`T0|+0a`, `text[a`},
		"blank text is no content":            {`T0|+0 |S-end|E-`, `end`},
		"blank text waits for words":          {`T0|+0 |+0a`, `text[ a`},
		"a blank block still parts two texts": {`T0|+0a|.0|T1|+1 |.1|T2|+2b`, `text[a] text[ b`},
		"reasoning is content when it opens":  {`R0`, `think[`},
		"a proof comes with the close":        {`R0|+0hm|.0P|S-end|E-`, `think[hm]P end`},
		"interleaved calls come out whole":    {`C0f|C1g|+1{"q"|+0{"p"|+1:2}|+0:1}|S-calls|E-`, `f[{"p":1}] g[{"q":2}] calls`},
		"a later block waits its turn":        {`C0f|T1|+1a|.1`, `f[`},
		"a key can be used again":             {`C0f|+0{}|C0g|S-calls|E-`, `f[{}] g[{}] calls`},
		"calls make a plain stop theirs":      {`C0f|S-end|E-`, `f[{}] calls`},
		"no calls make their stop plain":      {`T0|+0a|S-calls|E-`, `text[a] end`},
		"ending twice is ending once":         {`S-end|E-|E-`, `end`},
		"free text is not checked":            {`U0f|+0x|S-calls|E-`, `f[x] calls`},

		"a cut call stays open":             {`C0f|+0{"p"|S-length|E-`, `f[{"p" length`},
		"so does one with no arguments yet": {`C0f|S-refusal|E-`, `f[{ refusal`},
		"and a free-text one":               {`U0f|+0x|S-length|E-`, `f[x length`},
		"and an abandoned one":              {`C0f|+0{}|~0|S-length|E-`, `f[{} length`},
		"a whole call before the limit":     {`C0f|+0{}|S-length|E-`, `f[{}] length`},
		"nothing follows a cut call":        {`C0f|C1g|+0{|+1{}|S-length|E-`, `f[{ length`},

		"no stop reason":                   {`T0|+0a|E-`, `text[a!`},
		"broken arguments are for a stage": {`C0f|+0{"p"|S-calls`, `f[{"p"]`},
		"also before more content":         {`C0f|+0[1]|.0|T1|+1a`, `f[[1]] text[a`},
		"content after an abandoned call":  {`C0f|+0{|~0|T1|+1a`, `f[{!`},
		"abandoned under a plain stop":     {`C0f|+0{}|~0|S-end`, `f[{}!`},
		"a nameless call":                  {`C0`, `!`},
		"a delta for no block":             {`T0|.0|+0a`, `!`},
	} {
		t.Run(name, func(t *testing.T) { same(t, play(c.script), c.want) })
	}
}

func TestSequencerBoundsWhatItHolds(t *testing.T) {
	megabyte := bytes.Repeat([]byte("a"), 1<<20)
	for kind, fails := range map[PartKind]bool{Text: false, Reasoning: true} {
		var s Sequencer
		s.Open(0, kind)
		for range MaxHeld>>20 + 1 {
			s.Delta(0, megabyte)
		}
		_, err := s.Drain()
		same(t, err != nil, fails)
	}
	var s Sequencer
	for key := range maxOpenBlocks + 1 {
		s.Open(key, Reasoning)
	}
	_, err := s.Drain()
	same(t, fmt.Sprint(err), "bad_reply: too many unfinished blocks")
}

func TestTextDeltaAllocatesNothing(t *testing.T) {
	var s Sequencer
	text := rawjson.Str("word")
	s.Open(0, Text)
	same(t, testing.AllocsPerRun(100, func() {
		s.Delta(0, text)
		_, _ = s.Drain()
	}), 0)
}

func TestReplyKeepsOnlyClosedBlocks(t *testing.T) {
	var reply Reply
	for _, e := range []Event{
		{Kind: Open}, {Kind: Delta, Text: rawjson.Str("a")}, {Kind: Delta, Text: rawjson.Str("b")}, {Kind: Close},
		{Kind: Open, Block: Call}, {Kind: Delta, Block: Call, Text: rawjson.Str("{")}, {Kind: End, Ending: &Ending{Stop: StopLength}},
	} {
		reply.Add(&e)
	}
	same(t, fmt.Sprintf("%d %s %t", len(reply.Blocks), reply.Blocks[0].Text, reply.Stop == StopLength), "1 ab true")
}

func TestManyOpenBlocksComeOutInOrderAndLeaveNothingHeld(t *testing.T) {
	const blocks = 5 * fewBlocks
	var s Sequencer
	var got, want []string
	for round := range 2 { // the second uses the keys again
		for key := range blocks {
			s.Open(key, Reasoning)
			want = append(want, fmt.Sprint(round, key))
		}
		for key := blocks - 1; key >= 0; key-- {
			s.Delta(key, rawjson.Str(fmt.Sprint(round, key)))
			s.Close(key, []byte("proof"))
			same(t, s.IsOpen(key), false)
			same(t, s.CaughtUp(), key == 0)
		}
	}
	events, err := s.Drain()
	for _, e := range events {
		if e.Kind == Close {
			got = append(got, e.Text.String())
		}
	}
	same(t, fmt.Sprint(got, err, s.held, len(s.places)), fmt.Sprint(want, nil, 0, 0))
}

func TestOneFrameMakesOnlySoManyEvents(t *testing.T) {
	var s Sequencer
	for range maxEvents {
		s.Open(0, Opaque)
		s.Close(0, nil)
	}
	events, err := s.Drain()
	same(t, len(events), maxEvents)
	same(t, fmt.Sprint(err), "bad_reply: too many blocks at once")
}
