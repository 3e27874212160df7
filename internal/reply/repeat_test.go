package reply

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"proxyd/internal/config"
	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
	"proxyd/internal/standin"
)

type countingReader struct {
	llm.Reader
	frames int
}

func (c *countingReader) Frame(f sse.Frame) error {
	c.frames++
	return c.Reader.Frame(f)
}

// readBothWays requires that skipping repeated frames changes nothing that parsing each one gives. It returns how many were skipped.
func readBothWays(t *testing.T, seat standin.Dialect, stream string) (skipped int) {
	t.Helper()
	var quick, full llm.Sequencer
	codec := dialect.Named(string(seat))
	counted, reader := &countingReader{Reader: codec.NewReader(&quick, &llm.Quirks{})}, codec.NewReader(&full, &llm.Quirks{})
	outcome := func(s *llm.Sequencer, err error) []any {
		events, breach := s.Drain()
		return []any{fmt.Sprint(err), fmt.Sprint(breach), append([]llm.Event{}, events...), s.About, s.Usage, s.HasInput, s.HasOutput,
			s.ID, s.Model, s.Sources, s.CaughtUp(), s.Closing(), s.OutputBytes()}
	}
	frames, read := sse.NewReader(strings.NewReader(stream)), 0
	defer frames.Close()
	for frames.Fill() == nil {
		for f, ok := frames.Next(); ok; f, ok = frames.Next() {
			if len(f.Data) == 0 {
				continue
			}
			read++
			quick.About, full.About = llm.NoKey, llm.NoKey
			got, want := outcome(&quick, quick.Read(counted, f)), outcome(&full, reader.Frame(f))
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s\n got %+v\nwant %+v", f.Raw, got, want)
			}
			if want[0] != "<nil>" || want[1] != "<nil>" {
				return read - counted.frames
			}
		}
	}
	if got, want := outcome(&quick, counted.EOF()), outcome(&full, reader.EOF()); !reflect.DeepEqual(got, want) {
		t.Fatalf("at the end\n got %+v\nwant %+v", got, want)
	}
	return read - counted.frames
}

// repeated is a stream of the frame again and again, with each text in turn at its @, and a count at its #.
func repeated(first, frame, last string, texts ...string) string {
	data := []string{first}
	for i, text := range texts {
		data = append(data, strings.NewReplacer("@", text, "#", fmt.Sprint(i+8)).Replace(frame))
	}
	return frames(append(data, last)...)
}

var repeats = func() []repeatCase {
	const (
		chatStop   = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
		chatCall   = `{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"f"}}]}}]}`
		geminiStop = `{"candidates":[{"finishReason":"STOP"}]}`
		completed  = `{"type":"response.completed","response":{}}`
	)
	chat := func(delta string) string {
		return `{"created":#,"choices":[{"delta":{` + delta + `}}],"obfuscation":"x#"}`
	}
	gemini := func(part string) string {
		return `{"candidates":[{"content":{"parts":[{` + part + `}]}}],"usageMetadata":{"promptTokenCount":3,"totalTokenCount":9}}`
	}
	messages := func(block, delta string) repeatCase {
		return repeatCase{standin.Messages, `{"type":"content_block_start","index":2,"content_block":{` + block + `}}`,
			`{"type":"content_block_delta","index":2,"delta":{` + delta + `}}`, `{"type":"content_block_stop","index":2}`, !strings.Contains(delta, "signature")}
	}
	responses := func(item, event string, skips bool) repeatCase {
		return repeatCase{standin.Responses, `{"type":"response.output_item.added","output_index":0,"item":{` + item + `}}`,
			`{"sequence_number":#,"output_index":0,"type":"response.` + event + `,"obfuscation":"#"}`, completed, skips}
	}
	return []repeatCase{
		messages(`"type":"text"`, `"type":"text_delta","text":"@"`),
		messages(`"type":"thinking"`, `"type":"thinking_delta","thinking":"@"`),
		messages(`"type":"thinking"`, `"type":"signature_delta","signature":"@"`),
		messages(`"type":"tool_use","name":"f"`, `"type":"input_json_delta","partial_json":"@"`),
		{standin.Chat, `{}`, chat(`"content":"@"`), chatStop, true},
		{standin.Chat, `{}`, chat(`"content":null,"reasoning_content":"@"`), chatStop, true},
		{standin.Chat, `{}`, chat(`"reasoning":"@","reasoning_details":[{"type":"reasoning.encrypted","data":"d"}]`), chatStop, false},
		{standin.Chat, `{}`, chat(`"content":"@","tool_calls":[{"function":{"arguments":"a"}}]`), chatStop, false},
		{standin.Chat, chatCall, chat(`"tool_calls":[{"index":0,"function":{"arguments":"@"}}]`), chatStop, true},
		{standin.Chat, chatCall, chat(`"tool_calls":[{"index":0,"function":{"name":"f","arguments":"@"}}]`), chatStop, false},
		{standin.Chat, chatCall, chat(`"tool_calls":[{"index":0,"id":"d","function":{"arguments":"@"}}]`), chatStop, false},
		responses(`"type":"message"`, `output_text.delta","delta":"@"`, true),
		responses(`"type":"reasoning"`, `reasoning_summary_text.delta","summary_index":1,"delta":"@"`, true),
		responses(`"type":"reasoning"`, `reasoning_summary_text.delta","summary_index":#,"delta":"@"`, false),
		responses(`"type":"function_call","name":"f"`, `function_call_arguments.delta","delta":"@"`, true),
		responses(`"type":"function_call","name":"f"`, `function_call_arguments.done","arguments":"@"`, false),
		{standin.Gemini, `{}`, gemini(`"text":"@"`), geminiStop, true},
		{standin.Gemini, `{}`, gemini(`"text":"@","thought":true`), geminiStop, true},
		{standin.Gemini, gemini(`"text":"a"`), gemini(`"text":"@","thoughtSignature":"s"`), geminiStop, false},
	}
}()

type repeatCase struct {
	seat               standin.Dialect
	first, frame, last string
	skips              bool
}

const repeatedTexts = ` |{\"a\"|:1|}|{\"b\":|\u00e9\n|| |2}|`

func TestRepeatedFramesAreNotParsed(t *testing.T) {
	for _, c := range repeats {
		for _, odd := range []string{"x", `a","error":"b`, `\`, `\x`, "\t", `"`} {
			stream := repeated(c.first, c.frame, c.last, strings.Split(repeatedTexts+odd, "|")...)
			if skipped := readBothWays(t, c.seat, stream); skipped > 0 != c.skips {
				t.Errorf("%d were skipped of %s", skipped, c.frame)
			}
		}
	}
}

func TestARepeatedFrameUnderAnotherEventIsParsed(t *testing.T) {
	frame := frames(`{"choices":[{"delta":{"content":"a"}}]}`)
	equal(t, readBothWays(t, standin.Chat, frame+frame+frame+"event: error\n"+frame), 1)
}

func FuzzRepeatedFrames(f *testing.F) {
	for _, c := range repeats {
		f.Add(string(c.seat), c.first, c.frame, c.last, repeatedTexts)
	}
	f.Fuzz(func(t *testing.T, seat, first, frame, last, texts string) {
		for _, d := range standin.Dialects() {
			if string(d) == seat {
				readBothWays(t, d, repeated(first, frame, last, strings.Split(texts, "|")...))
			}
		}
	})
}

// BenchmarkDeltas is the cost of each delta, from the seat's bytes to the client's, with the mends on.
func BenchmarkDeltas(b *testing.B) {
	const deltas = 300
	for _, seat := range standin.Dialects() {
		for _, client := range []standin.Dialect{standin.Messages, standin.Chat} {
			b.Run(fmt.Sprintf("%s-to-%s", seat, client), func(b *testing.B) {
				tr := trip{seat: seat, client: client, seatStream: true, stream: true}
				tr.in.Terms = termsOf(b, `{"model":"m","input":"Hello.","tools":[{"type":"function","name":"f","parameters":{}}]}`)
				tr.in.Judging = Judging{Mend: config.MendOn, Request: new(llm.Request), Caches: new(Caches)}
				body := []byte(tr.says(standin.Text(standin.Words(deltas))))
				var w rawjson.Writer
				for b.Loop() {
					w.Reset()
					r, failure := tr.open(bytes.NewReader(body))
					stream := dialect.Named(string(client)).NewStreamWriter(&w, llm.Head{})
					for ; failure == nil && !r.Ended(); failure = r.Next() {
						r.WriteTo(stream)
					}
					if r.Close(); failure != nil {
						b.Fatal(failure)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*deltas), "ns/delta")
			})
		}
	}
}

func TestABurstIsJoinedWithinItsLines(t *testing.T) {
	texts := []string{"first", "a", `b\"`, `c\n`, "d", `e\nf`, "g", "h"}
	stream := repeated(`{}`, `{"choices":[{"delta":{"content":"@"}}]}`, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, texts...)
	for client, want := range map[standin.Dialect][]string{standin.Chat: texts, standin.Messages: {"first", `ab\"c\n`, "d", `e\nf`, "gh"}} {
		tr := trip{seat: standin.Chat, client: client, seatStream: true, stream: true}
		sent, failure := tr.runFrom(strings.NewReader(stream))
		var got []string
		for _, match := range regexp.MustCompile(`"(?:content|text)":"((?:[^"\\]|\\.)+)"`).FindAllStringSubmatch(sent, -1) {
			got = append(got, match[1])
		}
		equal(t, fmt.Sprint(failure, got), fmt.Sprint(nil, want))
	}
}

func TestABurstPassesAsItsFramesWouldOneByOne(t *testing.T) {
	holdsLater := func() Stage {
		var held Held
		return stageFunc(func(e *llm.Event, out *Out) error {
			if e.Serial > 2 && e.Kind != llm.End {
				held.Add(e, out)
				return nil
			}
			return held.Release(e, out)
		})
	}
	appends := func() Stage {
		return stageFunc(func(e *llm.Event, out *Out) error {
			if e.Kind == llm.End {
				if err := out.SendBlock(llm.Event{Text: rawjson.Str("more")}); err != nil {
					return err
				}
			}
			return out.Send(e)
		})
	}
	for _, d := range standin.Dialects() {
		for name, stage := range map[string]func() Stage{
			"none": func() Stage { return &banner{} }, "banner": func() Stage { return &banner{text: "first"} }, "holds": holdsLater, "appends": appends,
		} {
			tr := same(d, true)
			body := tr.says(standin.Text(standin.Words(700)))
			want, _ := tr.run(body, stage())
			if got, failure := tr.runFrom(strings.NewReader(body), stage()); failure != nil || got != want || strings.Count(got, "word") < 700 {
				t.Errorf("%s, %s: %v, and %d bytes for %d", d, name, failure, len(got), len(want))
			}
		}
	}
}
