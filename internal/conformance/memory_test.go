package conformance

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"proxyd/internal/dialect"
	"proxyd/internal/dialect/chat"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/reply"
	si "proxyd/internal/standin"
	"proxyd/internal/translate"
)

// pieces lists what a seat of each dialect can send again and again. # stands for a number that grows, and @ for some text.
// Each has frames for a stream, and items to put between the two ends of a whole body.
func pieces(d si.Dialect) (frames []string, ends [2]string, items []string) {
	wrap := func(before, after string, inner ...string) (wrapped []string) {
		for _, text := range inner {
			wrapped = append(wrapped, before+text+after)
		}
		return wrapped
	}
	switch d {
	case si.Messages:
		items = []string{`{"type":"text","text":"@"}`, `{"type":"text","text":" "}`, `{"type":"thinking","thinking":"@","signature":"@"}`,
			`{"type":"redacted_thinking","data":"@"}`, `{"type":"tool_use","id":"#@","name":"f","input":{"p":"@"}}`, `{"type":"novel"}`}
		frames = wrap(`{"type":"content_block_start","index":#,"content_block":`, `}`, items...)
		frames = append(frames, wrap("", "\n\ndata: "+`{"type":"content_block_stop","index":#}`, frames...)...)
		return frames, [2]string{`{"stop_reason":"end_turn","content":[`, `]}`}, items
	case si.Chat:
		items = []string{`{"index":#,"id":"#@","function":{"name":"f","arguments":"{\"p\":\"@\"}"}}`, `{"index":#,"function":{"arguments":"@"}}`,
			`{"id":"#","function":{"arguments":"@"}}`, `{"function":{"name":"f","arguments":"{\"@\":{}"}}`}
		deltas := append(wrap(`"tool_calls":[`, `]`, items...), `"content":"#@"`, `"content":" "`, `"reasoning":"#@"`,
			`"reasoning_details":[{"type":"t","data":"@"}]`, `"annotations":[{"url_citation":{"url":"#@"}}]`)
		return wrap(`{"choices":[{"delta":{`, `}}]}`, deltas...), [2]string{`{"choices":[{"finish_reason":"stop","message":{"tool_calls":[`, `]}}]}`}, items
	case si.Responses:
		items = []string{`{"type":"message","id":"#","content":[{"text":"@"}]}`, `{"type":"reasoning","id":"#","encrypted_content":"@"}`,
			`{"type":"function_call","call_id":"#@","name":"f","arguments":"{}"}`, `{"type":"web_search_call","id":"#"}`}
		frames = append(wrap(`{"type":"response.output_item.added","output_index":#,"item":`, `}`, items...),
			wrap(`{"type":"response.output_item.done","output_index":#,"item":`, `}`, items...)...)
		return append(frames, `{"type":"response.output_text.delta","delta":"#@"}`, `{"type":"response.function_call_arguments.delta","delta":"\"@"}`,
			`{"type":"response.function_call_arguments.done","arguments":"x"}`), [2]string{`{"status":"completed","output":[`, `]}`}, items
	}
	items = []string{`{"text":"#@"}`, `{"text":" "}`, `{"text":"#@","thought":true}`, `{"text":"#","thoughtSignature":"@"}`,
		`{"functionCall":{"name":"f","args":{"p":"@"}},"thoughtSignature":"@"}`, `{"inlineData":{"data":"@"}}`}
	const before = `"content":{"parts":[`
	return wrap(`{"candidates":[{`+before, `]}}]}`, items...), [2]string{`{"candidates":[{"finishReason":"STOP",` + before, `]}}]}`}, items
}

// generate joins a few of the pieces, in turn, until they fill the size.
func generate(random *rand.Rand, from []string, joint string, size int) string {
	chosen := make([]string, 1+random.IntN(3))
	for i := range chosen {
		chosen[i] = strings.ReplaceAll(from[random.IntN(len(from))], "@", strings.Repeat("a", []int{1, 30, 3000}[random.IntN(3)]))
	}
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		text.WriteString(joint + strings.ReplaceAll(chosen[n%len(chosen)], "#", strconv.Itoa(n)))
	}
	return text.String()[len(joint):]
}

func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// relay takes a reply all the way to the client's bytes, or to its failure.
func relay(seat, client si.Dialect, contentType, body string) {
	var r reply.Reply
	defer r.Close()
	in := reply.Input{Codec: codecOf(seat), Quirks: &llm.Quirks{}, Stream: contentType != "json", MaxBytes: 64 << 20}
	in.Rewritten = seat != client
	if r.Open(in, http.Header{"Content-Type": {contentType}}, -1, strings.NewReader(body)) != nil {
		return
	}
	to, head := dialect.Named(string(client)), llm.Head{ID: "x", Model: "m"}
	if !in.Stream {
		r.Body(to, head)
		return
	}
	var w rawjson.Writer
	for writer := to.NewStreamWriter(&w, head); !r.Ended() && r.Next() == nil; w.Buf = w.Buf[:0] {
		r.WriteTo(writer)
	}
}

// This counts all that is ever allocated, which is several times the peak: a slice that grows leaves its old arrays behind.
func TestRepliesAllocateInProportionToTheirSize(t *testing.T) {
	const size, factor, constant = 128 << 10, 200, 1 << 20
	eachDialect(t, func(t *testing.T, seat si.Dialect) {
		frames, ends, items := pieces(seat)
		for seed := range uint64(40) {
			random := rand.New(rand.NewPCG(seed, 14))
			client := si.Dialects()[random.IntN(4)]
			contentType, body := "event-stream", "data: "+generate(random, frames, "\n\ndata: ", size)+"\n\n"
			if seed%4 == 0 {
				contentType, body = "json", ends[0]+generate(random, items, ",", size)+ends[1]
			}
			got := allocated(func() { relay(seat, client, contentType, body) })
			if got > factor*len(body)+constant {
				t.Errorf("seed %d, to %s: %d bytes allocated for %d, which begin %.300s", seed, client, got, len(body), body)
			}
		}
	})
}

func TestAllThatAReaderKeepsMeetsOneBound(t *testing.T) {
	const messagesStart, responsesItem = `{"type":"content_block_start","index":#,"content_block":`, `{"type":"response.output_item.done","output_index":#,"item":`
	const room = 1 << 20 // the rest is taken beforehand, which keeps the test quick
	big := strings.Repeat("a", room/16)
	for d, c := range map[si.Dialect]struct {
		first   string // leaves a block open, for the rest to wait behind
		endless []string
	}{
		si.Messages: {messagesStart + `{"type":"thinking"}}`, []string{
			messagesStart + `{"type":"thinking","signature":"@"}}`, messagesStart + `{"type":"redacted_thinking","data":"@"}}`,
			messagesStart + `{"type":"tool_use","name":"f","input":{"p":"@"}}}`, messagesStart + `{"type":"tool_use","name":"f","id":"@"}}`,
			`{"type":"content_block_delta","delta":{"type":"signature_delta","signature":"@"}}`,
		}},
		si.Chat: {`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"f"}}]}}]}`, []string{
			`{"choices":[{"delta":{"tool_calls":[{"index":#,"extra":"@","function":{"name":"f"}}]}}]}`,
			`{"choices":[{"delta":{"content":"a","reasoning_details":[{"type":"t","data":"@"}]}}]}`,
		}},
		si.Responses: {`{"type":"response.output_item.added","output_index":0,"item":{"type":"message"}}`, []string{
			responsesItem + `{"type":"reasoning","id":"r#","encrypted_content":"@"}}`, responsesItem + `{"type":"function_call","name":"f","namespace":"@"}}`,
		}},
		si.Gemini: {`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","willContinue":true}}]}}]}`, []string{
			`{"candidates":[{"content":{"parts":[{"thought":true,"thoughtSignature":"@"}]}}]}`, `{"candidates":[{"content":{"parts":[{"text":"a","thoughtSignature":"@"}]}}]}`,
		}},
	} {
		for _, frame := range c.endless {
			frames := []string{strings.ReplaceAll(c.first, "#", "0")}
			for n := range room/len(big) + 1 {
				frames = append(frames, strings.Replace(strings.ReplaceAll(frame, "#", strconv.Itoa(n+1)), "@", big, 1))
			}
			r := &reading{}
			r.Keep(llm.MaxHeld - room)
			holds(t, fmt.Sprint(frame, " ", r.frames(codecOf(d), frames).failure.Detail), "more than 32 MiB")
		}
	}
}

func TestTinyInputsToEmbedTakeNoMemoryOfTheirOwn(t *testing.T) {
	root, err := new(rawjson.Doc).Parse([]byte(`{"model":"m","input":[` + strings.Repeat(`"a",`, 100_000) + `""]}`))
	must(t, err)
	r := &llm.Request{Root: root}
	if got := allocated(func() { must(t, chat.Embeddings{}.ParseRequest(r)) }); got > len(root.Raw()) {
		t.Errorf("%d bytes allocated", got)
	}
	same(t, "about a token each", translate.SurveyOf(r).Tokens/1000, 100)
}
