package translate

import (
	"bytes"
	"testing"

	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// FuzzJob sends any request that some dialect accepts to every seat, whole and trimmed.
func FuzzJob(f *testing.F) {
	const banner = RouteBanner + `a\n\n`
	f.Add(`{"model":"m","system":[{"type":"text","text":"x-anthropic-billing-header: a"},{"type":"text","text":"b"}],"tools":[{"name":"a.b"}],"messages":[` +
		`{"role":"user","content":"a"},{"role":"system","content":"b"},{"role":"assistant","content":[{"type":"text","text":"` + banner + `"},{"type":"thinking"}]},` +
		`{"role":"user","content":"c"},{"role":"assistant","content":[{"type":"server_tool_use"},{"type":"tool_use","id":"a.1","name":"a.b"}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a.1"}]}]}`)
	f.Add(`{"model":"m","functions":[{"name":"f"}],"function_call":{"name":"f"},"messages":[{"role":"user","content":"a"},` +
		`{"role":"assistant","content":"` + banner + `","reasoning":"hm","function_call":{"name":"f","arguments":"{"}},{"role":"function","name":"f"}]}`)
	f.Add(`{"model":"m","tools":[{"type":"namespace","name":"n","tools":[{"type":"custom","name":"c"}]}],"input":[{"role":"user","content":"a"},` +
		`{"role":"assistant","content":[{"type":"output_text","text":"` + banner + `"}]},{"type":"custom_tool_call","call_id":"1","name":"c","input":"x"},` +
		`{"type":"custom_tool_call_output","call_id":"1","output":[{"type":"input_file","file_data":"data:text/plain;base64,YQ=="}]}]}`)
	f.Add(`{"tools":[{"functionDeclarations":[{"name":"f","parameters":{"type":"OBJECT"}}]}],"contents":[{"parts":[{"text":"a"}]},{"role":"model","parts":[` +
		`{"text":"hm","thought":true},{"functionCall":{"name":"f"},"thoughtSignature":"` + string(llm.Seal(llm.Issuer{}, []byte(`{"signature":"S"}`))) + `"}]},` +
		`{"parts":[{"functionResponse":{"name":"f","response":{}}}]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, client := range dialect.All() {
			var doc rawjson.Doc
			root, err := doc.ParseStrict([]byte(body))
			r := &llm.Request{Root: root}
			if err != nil || client.ParseRequest(r) != nil || doc.Err() != nil {
				continue
			}
			cut, _, _ := Trim(r.Messages, 1)
			for _, seat := range dialect.All() {
				checkJob(t, Job{Request: r, Seat: seat}, seat == client)
				checkJob(t, Job{Request: r, Seat: seat, Cut: cut}, seat == client)
			}
		}
	})
}

func checkJob(t *testing.T, job Job, forwards bool) {
	quirks := &llm.Quirks{Media: llm.MediaKinds(), CacheMarkers: true, Refuses: []string{llm.RefusesBillingLine}}
	job.Fit = &llm.Fit{Model: "n", Quirks: quirks}
	check := func(how string, body []byte) {
		if _, err := new(rawjson.Doc).ParseStrict(body); err != nil {
			t.Fatalf("%s for %s: %v\n%s", how, job.Seat.Name(), err, body)
		}
	}
	if forwards {
		pieces, _ := job.Forward(job.Seat)
		check("forwarded", bytes.Join(pieces, nil))
	}
	if survey := SurveyOf(job.Request); Obstacle(job.Request, &survey, quirks, false) != "" {
		return
	}
	var first, second rawjson.Writer
	job.Rewrite(&first)
	job.Rewrite(&second)
	if !bytes.Equal(first.Buf, second.Buf) {
		t.Fatalf("rewritten in two ways:\n%s\n%s", first.Buf, second.Buf)
	}
	if _, err := new(rawjson.Doc).Parse(first.Buf); err != nil { // a key may repeat inside arguments that came as a string
		t.Fatalf("rewritten for %s: %v\n%s", job.Seat.Name(), err, first.Buf)
	}
}
