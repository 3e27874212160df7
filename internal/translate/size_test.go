//go:build !race

// The race detector adds allocations of its own.

package translate

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// shapes are requests that are cheap to send and dear to hold. Each … is filled with many of one of the
// items, in which # counts up. LONG is a long word, and DEEP nests the items within themselves.
var shapes = []struct{ dialect, body, items string }{
	{"chat", `"messages":[…]`, `{} {"role":"tool"} {"role":"user","content":"a"} {"role":"assistant","content":"a"},{"role":"system","content":"a"}`},
	{"chat", `"messages":[{"role":"user","content":[…]}]`, `"" {"type":"text","text":"a"} {"type":"image_url","image_url":"a"}`},
	{"chat", `"messages":[{"role":"assistant","tool_calls":[…]}]`, `{} {"function":{"name":"#"}} {"function":{"name":"f","arguments":"["}}`},
	{"chat", `"messages":[{"role":"assistant","reasoning_details":[…]}]`, `{} {"id":"after_content"}`},
	{"chat", `"messages":[],"tool_choice":{"function":{"name":"LONG"}},"tools":[…]`, `{} {"function":{"name":"#"}} {"custom":{"name":"#"}}`},
	{"chat", `"messages":[],"stop":[…]`, `"a"`},
	{"chat", `"messages":[],"tools":[…]`, `{"function":{"name":"#","parameters":{"$ref":"#/a","a":{"items":{"$ref":"#/b"}},"b":{"anyOf":[{"$ref":"#/c"},{"$ref":"#/c"},{"$ref":"#/c"}]},"c":{"type":["a","b"]}}}}`},
	{"chat", `"messages":[],"tools":[{"function":{"name":"f","parameters":{"a":{"title":"LONG"},"anyOf":[…]}}}]`, `{"$ref":"#/a"} {"properties":{"#":{}}} {"required":["#"]}`},
	{"chat", `"messages":[],"response_format":{"type":"json_schema","json_schema":{"schema":{"anyOf":[…]}}}`, `{"minimum":1} {"properties":{}}`},
	{"messages", `"messages":[…]`, `{"role":"user"} {"role":"system","content":"a"} {"role":"user","content":"a"},{"role":"assistant","content":"a"}`},
	{"messages", `"messages":[{"role":"user","content":[…]}]`, `{} {"type":"tool_result","content":"a"} {"type":"search_result","title":"a","source":"a"} {"type":"fallback"}`},
	{"messages", `"messages":[{"role":"user","content":[DEEP{"type":"search_result","content":[|…|]}DEEP]}]`, `{"type":"text","text":"a"}`},
	{"messages", `"messages":[],"tools":[…]`, `{} {"name":"#"} {"type":"web_search_"}`},
	{"responses", `"input":[…]`, `{} {"role":"user","content":"a"} {"type":"function_call","name":"#"} {"type":"function_call_output"}`},
	{"responses", `"input":"a","tools":[{"type":"namespace","name":"LONG","tools":[…]}]`, `{} {"type":"function","name":"#"}`},
	{"responses", `"input":[{"type":"tool_search_output","tools":[{"type":"namespace","name":"` + strings.Repeat("n", 250) + `","tools":[…]}]}]`, `{} {"type":"custom","name":"#"}`},
	{"responses", `"input":"a","tools":[DEEP{"type":"namespace","name":"n","description":"LONG","tools":[|…|]}DEEP]`, `{"type":"function","name":"#"}`},
	{"responses", `"input":"a","tool_choice":{"type":"allowed_tools","tools":[…]},"tools":[…]`, `{"type":"function","name":"#"}`},
	{"gemini", `"contents":[…]`, `{} {"parts":{"text":"a"}}`},
	{"gemini", `"contents":{"role":"model","parts":[…]}`, `{} {"text":"a"} {"functionCall":{"name":"#"}} {"thoughtSignature":"BUNDLE"}`},
	{"gemini", `"contents":[],"tools":{"functionDeclarations":[…]}`, `{} {"name":"#","parameters":{"nullable":true,"type":1}}`},
}

func fill(body, item string, size int) string {
	const depth = 60
	bundle := "cHJveHlkL20x" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("a,", 300)))
	item = strings.ReplaceAll(item, "BUNDLE", bundle)
	var items []string
	for n := 0; n < size; n += len(items[len(items)-1]) + 1 {
		items = append(items, strings.ReplaceAll(item, `"#"`, `"`+strconv.Itoa(len(items))+`"`))
	}
	if pieces := strings.Split(body, "DEEP"); len(pieces) == 3 {
		level := strings.Split(pieces[1], "|")
		body, size = pieces[0]+strings.Repeat(level[0], depth)+level[1]+strings.Repeat(level[2], depth)+pieces[2], size/depth
	}
	return strings.NewReplacer("…", strings.Join(items, ","), "LONG", strings.Repeat("n", size/2)).Replace(body)
}

// allocated counts all that f allocates, which its peak cannot pass.
func allocated(f func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

// Each request is padded until it is no longer refused, which is where it is dearest for its size.
func TestMemoryIsInProportionToTheRequest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range shapes {
		for item := range strings.FieldsSeq(shape.items) {
			members := fill(shape.body, item, 16<<10+random.IntN(16<<10))
			for padding := 0; ; padding += len(members) + padding/2 {
				body := `{"model":"m","padding":"` + strings.Repeat("p", padding) + `",` + members + `}`
				if checkMemory(t, fmt.Sprintf("%.80s of %.60s", shape.body, item), dialect.Named(shape.dialect), []byte(body)) {
					break
				}
			}
		}
	}
}

// checkMemory reports whether the request had room.
func checkMemory(t *testing.T, name string, client llm.Dialect, body []byte) bool {
	const perByte, constant, forSchemas = 20, 256 << 10, 8 << 20
	var r llm.Request
	var err error
	r.Take(20 << 20) // what any request may take, so that small ones show the proportion
	parsing := allocated(func() {
		if r.Root, err = new(rawjson.Doc).ParseStrict(body); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		err = client.ParseRequest(&r)
	})
	if r.Held() > parsing {
		t.Errorf("%s: said to hold %d bytes, of %d allocated", name, r.Held(), parsing)
	}
	if err != nil {
		if parsing > perByte*int64(len(body))+constant {
			t.Errorf("%s: %d KiB took %d KiB to refuse", name, len(body)>>10, parsing>>10)
		}
		return r.SizeError() == nil
	}
	quirks := &llm.Quirks{
		SchemaField: "parameters", Media: llm.MediaKinds(), CacheMarkers: true,
		Refuses: []string{llm.RefusesFreeCallID, llm.RefusesUserAfterTool, llm.RefusesSystemMessage, llm.RefusesRootUnion, llm.RefusesUnsignedCall},
	}
	for _, seat := range dialect.All() {
		job, survey := Job{Request: &r, Seat: seat, Fit: &llm.Fit{Quirks: quirks}}, SurveyOf(&r)
		var w rawjson.Writer
		var pieces [][]byte
		total := parsing + allocated(func() {
			switch {
			case seat == client:
				pieces, _ = job.Forward(seat)
			case Obstacle(&r, &survey, quirks, false) == "":
				w.Buf = make([]byte, 0, len(body)+len(body)/8)
				job.Rewrite(&w)
			}
		})
		if seat.Name() == "gemini" && bytes.Contains(body, []byte("$ref")) || seat.Name() == "messages" && r.Format.Schema != nil {
			total -= forSchemas // these rewrites have fixed bounds of their own
		}
		if total > perByte*int64(len(body))+constant {
			t.Errorf("%s for %s: %d KiB took %d KiB, %d to parse", name, seat.Name(), len(body)>>10, total>>10, parsing>>10)
		}
		if sent := bytes.Join(append(pieces, w.Buf), nil); len(sent) > 0 && !json.Valid(sent) {
			t.Errorf("%s for %s: not JSON", name, seat.Name())
		}
	}
	return true
}

func TestTheLongestHistoryThatAVendorTakesFits(t *testing.T) {
	body := `{"model":"m","messages":[` + strings.Repeat(`{"role":"user","content":"a"},`, 99_999) + `{"role":"user","content":"a"}]}`
	var r llm.Request
	r.Root, _ = new(rawjson.Doc).Parse([]byte(body))
	same(t, fmt.Sprint(dialect.Named("messages").ParseRequest(&r), len(r.Messages), r.Held() > 100_000*250), "<nil> 100000 true")
}
