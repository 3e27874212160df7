package chat

import (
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

func tryParse(d llm.Codec, body string) (*llm.Request, error) {
	var doc rawjson.Doc
	root, err := doc.ParseStrict([]byte(body))
	if err != nil {
		return nil, err
	}
	r := &llm.Request{Root: root}
	return r, errors.Join(d.ParseRequest(r), doc.Err())
}

func parse(t testing.TB, body string) *llm.Request {
	t.Helper()
	r, err := tryParse(Dialect{}, body)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func value(t testing.TB, text string) rawjson.Value {
	t.Helper()
	root, err := new(rawjson.Doc).Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// with is a request that has an empty history and the given members.
func with(members string) string {
	return strings.Replace(`{"model":"m","messages":[],`+members+`}`, `[],}`, `[]}`, 1)
}

func history(messages string) string { return `{"model":"m","messages":[` + messages + `]}` }

func showParts(parts []llm.Part) string {
	var out []string
	for _, p := range parts {
		switch p.Kind {
		case llm.Text:
			out = append(out, fmt.Sprintf("text(%s)", []byte(p.Text)))
		case llm.Media:
			out = append(out, fmt.Sprintf("%s(%s|%s|%s|%s)", p.File.Kind, p.File.MIME, p.File.Data, p.File.URL, p.File.Name))
		case llm.Reasoning:
			out = append(out, fmt.Sprintf("think(%s|%s)", p.Text, p.Signature))
		case llm.Call:
			out = append(out, fmt.Sprintf("%s(%s|%s|%s)", [...]string{"call", "custom"}[p.Form], p.ID, p.Name, p.Args))
		case llm.Result:
			out = append(out, fmt.Sprintf("result(%s|%s|%s)", p.ID, p.Name, showParts(p.Content)))
		default:
			out = append(out, fmt.Sprintf("opaque(%s)", p.Name))
		}
	}
	return strings.Join(out, " ")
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
		e.Text = append(rawjson.Str(nil), e.Text...)
		o.events = append(o.events, e)
	}
	o.err = errors.Join(err, breach)
}

func readStream(q llm.Quirks, frames ...string) *outcome {
	o := &outcome{}
	reader := Dialect{}.NewReader(&o.Sequencer, &q)
	for _, data := range frames {
		buffer := []byte(data)
		if o.take(reader.Frame(sse.Frame{Data: buffer})); o.err != nil {
			return o
		}
		clear(buffer) // as the next frame would overwrite it
	}
	if !o.Ended() {
		o.take(reader.EOF())
	}
	return o
}

func readBody(t testing.TB, d llm.Codec, q llm.Quirks, body string) *outcome {
	o := &outcome{}
	o.take(d.NewReader(&o.Sequencer, &q).Body(value(t, body)))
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
				fmt.Fprintf(&out, "%s:%s:%s", [...]string{"call", "custom"}[e.Form], e.Call.ID, e.Call.Name)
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
	if f := (*llm.Failure)(nil); errors.As(o.err, &f) {
		fmt.Fprintf(&out, "!%s/%s", f.Reason, f.Cause)
	}
	return out.String()
}

const done = "[DONE]"

func delta(members string) string {
	return `{"choices":[{"index":0,"delta":{` + members + `},"finish_reason":null}]}`
}

func calls(items string) string { return delta(`"tool_calls":[` + items + `]`) }

func finish(reason string) string {
	return `{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}
