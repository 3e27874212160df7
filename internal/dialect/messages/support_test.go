package messages

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

type str = rawjson.Str

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func tryParse(body string) (*llm.Request, error) {
	var doc rawjson.Doc
	root, err := doc.ParseStrict([]byte(body))
	if err != nil {
		return nil, err
	}
	r := &llm.Request{Root: root}
	return r, cmp.Or(Dialect{}.ParseRequest(r), doc.Err())
}

func parse(t *testing.T, body string) *llm.Request {
	t.Helper()
	r, err := tryParse(body)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const opening = `{"model":"m","messages":[]`

// with is a request that has an empty history and the given members.
func with(members string) string { return strings.TrimSuffix(opening+","+members, ",") + "}" }

func history(messages string) string { return `{"model":"m","messages":[` + messages + `]}` }

// notes shows what was written, less the opening of a request made by with, and then what was dropped.
func notes(body []byte, t *llm.Fit) string {
	text := string(body)
	if rest, found := strings.CutPrefix(text, opening); found {
		text = strings.TrimPrefix(strings.TrimSuffix(rest, "}"), ",")
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s", text, t.Dropped), " []")
}

func patched(r *llm.Request, t *llm.Fit) []byte {
	edit := rawjson.NewSplice(r.Root)
	Dialect{}.Patch(&edit, r, t)
	return edit.AppendTo(nil)
}

func written(r *llm.Request, t *llm.Fit) []byte {
	var w rawjson.Writer
	Dialect{}.WriteRequest(&w, r, t)
	return w.Buf
}

// outcome is a reply as read: its events, copied, and then its failure if it has one.
type outcome struct {
	llm.Sequencer
	events []llm.Event
	err    error
}

func (o *outcome) take(err error) {
	events, breach := o.Drain()
	for _, e := range events {
		e.Text = append(str(nil), e.Text...)
		o.events = append(o.events, e)
	}
	o.err = cmp.Or(err, breach)
}

func readStream(frames ...string) *outcome {
	o := &outcome{}
	reader := Dialect{}.NewReader(&o.Sequencer, &llm.Quirks{})
	for _, data := range frames {
		buffer := []byte(data)
		if o.take(reader.Frame(sse.Frame{Data: buffer})); o.err != nil || o.Ended() {
			return o
		}
		clear(buffer) // as the next frame would overwrite it
	}
	o.take(reader.EOF())
	return o
}

func readBody(body string) *outcome {
	o := &outcome{}
	root, _ := new(rawjson.Doc).Parse([]byte(body))
	o.take(Dialect{}.NewReader(&o.Sequencer, &llm.Quirks{}).Body(root))
	return o
}

// String shows blocks in brackets, and then the stop or the failure.
func (o *outcome) String() string {
	var out strings.Builder
	for _, e := range o.events {
		switch e.Kind {
		case llm.Open:
			out.WriteString(map[llm.PartKind]string{llm.Text: "text", llm.Reasoning: "think", llm.Opaque: "opaque"}[e.Block])
			if e.Call != nil {
				fmt.Fprintf(&out, "%s:%s", e.Call.ID, e.Call.Name)
			}
			out.WriteString("[")
		case llm.Delta:
			out.WriteString(e.Text.String())
		case llm.Close:
			fmt.Fprintf(&out, "]%s ", e.Proof)
		case llm.End:
			out.WriteString([...]string{"", "end", "calls", "length", "sequence:", "refusal", "paused"}[e.Ending.Stop] + e.Ending.Sequence.String())
		}
	}
	if f, ok := errors.AsType[*llm.Failure](o.err); ok {
		fmt.Fprintf(&out, "!%s/%s", f.Reason, f.Cause)
	}
	return out.String()
}

const (
	textBlock, thinkingBlock = `{"type":"text","text":""}`, `{"type":"thinking","thinking":""}`
	callBlock                = `{"type":"tool_use","id":"c","name":"f","input":{}}`
	messageStop              = `{"type":"message_stop"}`
)

func start(i int, block string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block)
}

func delta(i int, field, piece string) string {
	kind := strings.Replace(field, "partial", "input", 1)
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%q:%q}}`, i, kind, field, piece)
}

func stop(i int) string { return fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i) }

func finish(reason string) string {
	return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}`
}

func dataOf(stream []byte) (data []string) {
	for line := range strings.SplitSeq(string(stream), "\n") {
		if rest, ok := strings.CutPrefix(line, "data: "); ok {
			data = append(data, rest)
		}
	}
	return data
}
