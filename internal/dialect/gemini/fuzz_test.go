package gemini

import (
	"encoding/json"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func FuzzRequest(f *testing.F) {
	f.Add(`{"model":"a","contents":[{"role":"model","parts":[{"text":"hm","thought":true},{"functionCall":{"name":"f"},"thoughtSignature":"s"}]},` +
		`{"parts":{"functionResponse":{"name":"f","response":{"a":1},"parts":[{"inlineData":{"data":"a-"}}]}}}],"generation_config":null}`)
	f.Add(`{"contents":[],"tools":{"functionDeclarations":[{"name":"f","parameters":{"type":"INTEGER","nullable":true,"enum":["1"],"any_of":[{}]}},` +
		`{"name":"g","parametersJsonSchema":{"type":["a","null"],"allOf":[{"$ref":"#/a"}],"a":{"properties":{"b":{"const":"c"}},"required":["b"]}}}]},` +
		`"generationConfig":{"topK":"1.0","stopSequences":["a"],"responseJsonSchema":{},"thinkingConfig":{"thinkingBudget":0}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		r, err := tryParse(body, Dialect{}.ParseRequest)
		if err != nil {
			return
		}
		for i := range r.Tools {
			if r.Tools[i].Schema == nil {
				r.Tools[i].Schema = []byte(`{}`)
			}
		}
		for _, target := range []llm.Fit{
			{Quirks: &llm.Quirks{}},
			{MaxTokens: 5, Disowned: func(*llm.Part) bool { return true }, Quirks: &llm.Quirks{SchemaField: "parameters", Refuses: []string{"top_k", "stop"}, Thinking: []string{"level"}, Efforts: []string{"low"}}},
		} {
			for _, out := range []string{patched(r, &target), written(r, &target)} {
				if !json.Valid([]byte(out)) {
					t.Fatalf("not JSON: %s", out)
				}
			}
		}
	})
}

func FuzzStream(f *testing.F) {
	f.Add(chunkOf(`{"text":"hm","thought":true},{"text":"a","thoughtSignature":"S"}`, "") + "\n" +
		chunkOf(`{"functionCall":{"name":"f","args":{"a":1}},"thoughtSignature":"S"},{"inlineData":{}}`, "STOP") + "\n" + `{"usageMetadata":{"promptTokenCount":1}}`)
	f.Add(chunkOf(`{"functionCall":{"name":"f","willContinue":true}}`, "MAX_TOKENS"))
	f.Fuzz(func(t *testing.T, stream string) {
		var w rawjson.Writer
		s := Dialect{}.NewStreamWriter(&w, llm.Head{})
		open, ended := false, false
		_, _ = readStream(strings.Split(stream, "\n"), func(e *llm.Event) {
			if ended || e.Kind != llm.End && open == (e.Kind == llm.Open) {
				t.Fatalf("event %d is out of order", e.Kind)
			}
			open, ended = e.Kind <= llm.Delta, e.Kind == llm.End
			if e.Form == llm.Function { // calls in pieces are never translated
				s.Write(e)
			}
		})
		for line := range strings.Lines(string(w.Buf)) {
			if line != "\n" && !json.Valid([]byte(strings.TrimPrefix(line, "data: "))) {
				t.Fatalf("not JSON: %s", line)
			}
		}
	})
}
