//go:build !race

package proxy_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"proxyd/internal/standin"
)

// swell makes a JSON value about so many bytes larger, in the ways that cost most to read: it may make one string
// huge, and it repeats one item of a list, cut down to its bones.
func swell(t *rapid.T, root any, size int) {
	var lists, texts []func(func(any) any)
	var walk func(v any, set func(any))
	walk = func(v any, set func(any)) {
		edit := func(change func(any) any) { set(change(v)) }
		switch v := v.(type) {
		case string:
			texts = append(texts, edit)
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(v[key], func(to any) { v[key] = to })
			}
		case []any:
			if len(v) > 0 {
				lists = append(lists, edit)
			}
			for i := range v {
				walk(v[i], func(to any) { v[i] = to })
			}
		}
	}
	walk(root, func(any) {})
	var items []any
	at := -1
	if len(lists) > 0 {
		at = rapid.IntRange(0, len(lists)-1).Draw(t, "list")
		lists[at](func(list any) any {
			items = copies(shrunk(t, rapid.SampledFrom(list.([]any)).Draw(t, "item")), size, rapid.Bool().Draw(t, "numbered"))
			return list
		})
	}
	if len(texts) > 0 && rapid.Bool().Draw(t, "huge text") {
		unit := rapid.SampledFrom([]string{"n", `"`, "é", "\n"}).Draw(t, "unit")
		texts[rapid.IntRange(0, len(texts)-1).Draw(t, "text")](func(any) any { return strings.Repeat(unit, size/2) })
	}
	if at >= 0 {
		lists[at](func(list any) any { return slices.Concat(list.([]any), items) })
	}
}

// shrunk is a copy with some members left out, and some strings emptied.
func shrunk(t *rapid.T, v any) any {
	switch v := v.(type) {
	case string:
		return v[:rapid.SampledFrom([]int{len(v), len(v), min(len(v), 1), 0}).Draw(t, "length")]
	case map[string]any:
		less := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key == "type" || key == "role" {
				less[key] = v[key]
			} else if rapid.IntRange(0, 3).Draw(t, "keep "+key) < 3 {
				less[key] = shrunk(t, v[key])
			}
		}
		return less
	case []any:
		if len(v) > 0 {
			return []any{shrunk(t, v[0])}
		}
	}
	return v
}

// copies repeats an item to fill a size. Numbered copies differ in their names, ids and indexes.
func copies(item any, size int, numbered bool) (all []any) {
	text, _ := json.Marshal(item)
	for n := 10; size > 0; n++ {
		one := string(text)
		if numbered {
			one = strings.NewReplacer(`id":"`, fmt.Sprint(`id":"`, n), `"name":"`, fmt.Sprint(`"name":"`, n), `index":`, fmt.Sprint(`index":`, n)).Replace(one)
		}
		all, size = append(all, json.RawMessage(one)), size-len(one)
	}
	return all
}

func swollen(t *rapid.T, text []byte, size int) []byte {
	var root any
	must(t, json.Unmarshal(text, &root))
	swell(t, root, size)
	text, err := json.Marshal(root)
	must(t, err)
	return text
}

// swollenStream swells a list of the stream's events.
func swollenStream(t *rapid.T, stream []byte, size int) []byte {
	var events [][]byte
	for line := range bytes.Lines(stream) {
		if data, ok := bytes.CutPrefix(line, []byte("data: {")); ok {
			events = append(events, append([]byte("{"), data...))
		}
	}
	from := rapid.IntRange(0, len(events)-1).Draw(t, "event")
	var got struct{ Events []json.RawMessage }
	must(t, json.Unmarshal(swollen(t, fmt.Appendf(nil, `{"events":[%s]}`, bytes.Join(events[:from+1], []byte(","))), size), &got))
	var out []byte
	for _, event := range got.Events {
		out = fmt.Appendf(out, "data: %s\n\n", event)
	}
	for _, event := range events[from+1:] {
		out = fmt.Appendf(out, "data: %s\n", event)
	}
	return out
}

// sink is a client that keeps nothing.
type sink struct{ header http.Header }

func (s sink) Header() http.Header       { return s.header }
func (sink) WriteHeader(int)             {}
func (sink) Flush()                      {}
func (sink) Write(p []byte) (int, error) { return len(p), nil }

// This counts all that a request allocates, freed or not. Tiny items cost more than their bytes, which
// parsers and readers bound by giving up, but none may cost more for the size of anything else.
func TestAllocationIsBoundedBySize(t *testing.T) {
	const size, times, constant = 32 << 10, 20, 1 << 20
	const perRequestItem, perReplyItem = 2 << 10, 8 << 10
	type canned struct {
		contentType string
		body        []byte
	}
	var next atomic.Pointer[canned]
	seat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", next.Load().contentType)
		_, _ = w.Write(next.Load().body)
	}))
	defer seat.Close()
	config := "models:\n"
	for _, d := range standin.Dialects() {
		config += fmt.Sprintf("  - {name: %s, provider: local, dialect: %s, api_base: %q, host_tools: false}\n", d, d, seat.URL)
	}
	r := start(t, config)
	said := standin.Say(standin.Reasoning("Hm.", "c2ln"), standin.Text("Two words."), standin.Call("c2", "look", `{"a":["b"]}`))

	rapid.Check(t, func(t *rapid.T) {
		client, to := rapid.SampledFrom(standin.Dialects()).Draw(t, "client"), rapid.SampledFrom(standin.Dialects()).Draw(t, "seat")
		conv := standin.Prompt(string(to), "Hello.")
		conv.System, conv.Tools, conv.Stream = "Be brief.", standin.Tools("look"), rapid.Bool().Draw(t, "stream")
		conv = conv.Then(&standin.Reply{Blocks: []standin.Block{standin.Reasoning("Hm.", "c2ln"), standin.Text("So."), standin.Call("c1", "look", `{"a":["b"]}`)}},
			standin.Result("c1", "Seen."), standin.Image("image/png", "aGk="))
		path, body := client.Encode(conv)
		switch special := rapid.IntRange(0, 3).Draw(t, "special"); {
		case special == 3 && client == standin.Responses:
			body = fmt.Appendf(nil, `{"model":%q,"input":"hi","tools":[{"type":"namespace","name":"n","description":"d","tools":[{"type":"function","name":"t"}]}]}`, to)
		case special == 3 && client == standin.Chat:
			path, body = "/v1/embeddings", []byte(`{"model":"chat","input":["a"]}`)
		}
		conv.Stream = rapid.Bool().Draw(t, "the seat streams")
		answer := &canned{"application/json", said.Bytes(to, conv)}
		if conv.Stream {
			answer.contentType = "text/event-stream"
		}
		switch {
		case !rapid.Bool().Draw(t, "the reply swells"):
			body = swollen(t, body, size)
		case conv.Stream:
			answer.body = swollenStream(t, answer.body, size)
		default:
			answer.body = swollen(t, answer.body, size)
		}
		next.Store(answer)

		var before, after runtime.MemStats
		request := httptest.NewRequest(http.MethodPost, "http://localhost"+path, bytes.NewReader(body))
		runtime.ReadMemStats(&before)
		r.server.Config.Handler.ServeHTTP(sink{http.Header{}}, request)
		runtime.ReadMemStats(&after)
		rec := receive(t, r.latest)
		comma := []byte(",")
		allowed := times*(len(body)+len(answer.body)) + perRequestItem*bytes.Count(body, comma) + perReplyItem*bytes.Count(answer.body, comma) + constant
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(allowed) {
			t.Fatalf("%d bytes allocated, over %d, for a request of %d and a reply of %d, which ended as %s", allocated, allowed, len(body), len(answer.body), rec.Outcome)
		}
	})
}
