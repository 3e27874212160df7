package gemini

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func tryParse(body string, read func(*llm.Request) error) (*llm.Request, error) {
	doc := new(rawjson.Doc)
	root, err := doc.ParseStrict([]byte(body))
	if err != nil {
		return nil, err
	}
	r := &llm.Request{Root: root, Model: "m"}
	if err := read(r); err != nil {
		return nil, err
	}
	return r, doc.Err()
}

func parse(t testing.TB, body string) *llm.Request {
	t.Helper()
	r, err := tryParse(body, Dialect{}.ParseRequest)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func same(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("\n got %s\nwant %s", text, want)
	}
}

func str(s string) rawjson.Str { return rawjson.Str(s) }

func seal(proof string) rawjson.Str { return llm.Seal(llm.IssuerOf("other"), []byte(proof)) }

func kindName(kind llm.PartKind) string {
	return [...]string{"text", "media", "reasoning", "call", "result", "record", "opaque"}[kind]
}

func describe(parts []llm.Part) string {
	var all []string
	for _, p := range parts {
		fields := fmt.Sprintf("%s %s %s %s %s %s", p.ID, p.Name, p.Text, p.Args, p.Signature, describe(p.Content))
		if f := p.File; f != nil {
			fields += fmt.Sprintf("%s %s %s %s", f.Kind, f.MIME, f.Data, f.URL)
		}
		if p.IsError {
			fields += " error"
		}
		all = append(all, kindName(p.Kind)+"("+strings.Join(strings.Fields(fields), " ")+")")
	}
	return strings.Join(all, " ")
}

// readStream feeds the frames to a reader, and gives each event to see.
func readStream(frames []string, see func(*llm.Event)) (*llm.Sequencer, error) {
	out := new(llm.Sequencer)
	reader := Dialect{}.NewReader(out, &llm.Quirks{})
	for _, frame := range frames {
		if err := drain(out, reader.Frame(sse.Frame{Data: []byte(frame)}), see); err != nil {
			return out, err
		}
	}
	return out, drain(out, reader.EOF(), see)
}

func drain(out *llm.Sequencer, err error, see func(*llm.Event)) error {
	if err != nil {
		return err
	}
	events, err := out.Drain()
	for i := range events {
		see(&events[i])
	}
	return err
}

func chunkOf(parts, finish string) string {
	if finish != "" {
		finish = `,"finishReason":"` + finish + `"`
	}
	return `{"candidates":[{"content":{"role":"model","parts":[` + parts + `]}` + finish + `}]}`
}
