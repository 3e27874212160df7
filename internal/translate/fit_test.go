package translate

import (
	"bytes"
	"fmt"
	"testing"

	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func parsed(t *testing.T, client, members string) *llm.Request {
	t.Helper()
	root, err := new(rawjson.Doc).ParseStrict([]byte(`{"model":"m",` + members + `}`))
	r := &llm.Request{Root: root}
	if err == nil {
		err = dialect.Named(client).ParseRequest(r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func forwarded(t *testing.T, client, members string, fit llm.Fit) string {
	t.Helper()
	fit.Model = "m"
	job := Job{Request: parsed(t, client, members), Seat: dialect.Named(client), Fit: &fit}
	pieces, _ := job.Forward(job.Seat)
	body := bytes.Join(pieces, nil)
	return string(body[len(`{"model":"m",`) : len(body)-1])
}

func TestWhatARefusalTeachesIsLeftOutUntranslated(t *testing.T) {
	const marker = `,"cache_control":{"type":"ephemeral"}`
	taught := &llm.Quirks{CacheMarkers: true, Refuses: []string{"temperature", llm.RefusesCacheMarkers}}
	for client, c := range map[string][2]string{
		"messages": {
			`"system":[{"type":"text","text":"s"` + marker + `}],"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"text"` + marker + `}]}]}],` +
				`"thinking":{"type":"adaptive"},"output_config":{"effort":"low"},"temperature":1` + marker,
			`"system":[{"type":"text","text":"s"}],"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"text"}]}]}]`,
		},
		"chat":      {`"messages":[],"reasoning_effort":"low","temperature":1,"tools":[{"name":"f"` + marker + `}]`, `"messages":[],"tools":[{"name":"f"}]`},
		"responses": {`"input":"a","reasoning":{"effort":"low","summary":"auto"},"temperature":1`, `"input":"a"`},
		"gemini":    {`"contents":[],"generationConfig":{"temperature":1,"thinkingConfig":{"includeThoughts":true}}`, `"contents":[],"generationConfig":{}`},
	} {
		same(t, forwarded(t, client, c[0], llm.Fit{Quirks: taught}), c[1])
		same(t, forwarded(t, client, c[0], llm.Fit{Quirks: taught, Verbatim: true}), c[0])
	}
}

func TestOnlyTheDisownedReasoningIsLeftOut(t *testing.T) {
	const own, other = `{"type":"thinking","signature":"own"},`, `{"type":"thinking","signature":"other"},`
	history := func(blocks string) string {
		return `"messages":[{"role":"assistant","content":[` + blocks + `{"type":"text","text":"a"}]}]`
	}
	fit := llm.Fit{Quirks: new(llm.Quirks), Disowned: func(p *llm.Part) bool { return p.Signature.Is("other") }}
	same(t, forwarded(t, "messages", history(other+own), fit), history(own))
}

func TestBothOutputLimitsAreLoweredAndNeitherRaised(t *testing.T) {
	for asked, want := range map[[2]int][2]int{{30000, 1}: {2000, 1}, {1, 30000}: {1, 2000}, {9000, 30000}: {2000, 2000}} {
		const form = `"messages":[],"max_tokens":%d,"max_completion_tokens":%d`
		members := fmt.Sprintf(form, asked[0], asked[1])
		same(t, fmt.Sprint(parsed(t, "chat", members).MaxTokens), "30000")
		same(t, forwarded(t, "chat", members, llm.Fit{Quirks: new(llm.Quirks), MaxTokens: 2000}), fmt.Sprintf(form, want[0], want[1]))
	}
}

func TestExtraBodyIsMergedDeeply(t *testing.T) {
	fit := llm.Fit{Quirks: new(llm.Quirks), ExtraBody: []byte(`{"a":{"b":null,"c":[2],"d":{"e":null}},"f":{"g":1},"h":null}`)}
	same(t, forwarded(t, "chat", `"messages":[],"a":{"b":1,"c":[1],"k":1},"f":1`, fit), `"messages":[],"a":{"c":[2],"k":1,"d":{}},"f":{"g":1}`)
}

func TestARootUnionBecomesOneObject(t *testing.T) {
	const union = `"oneOf":[{"$ref":"#/$defs/a"},{"properties":{"k":{"const":2}},"required":["k"]}],"allOf":[{"required":["z"]}]`
	const defs = `"$defs":{"a":{"properties":{"k":{"const":1}}}}`
	tool := func(schema string) string {
		return `"messages":[],"tools":[{"name":"t","input_schema":{` + schema + `}}]`
	}
	same(t, forwarded(t, "messages", tool(defs+","+union), llm.Fit{Quirks: &llm.Quirks{Refuses: []string{llm.RefusesRootUnion}}}),
		tool(`"type":"object",`+defs+`,"description":"It must also fit {`+string(rawjson.Quote(union))+`}","properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},"required":["z"]`))
}

func TestWhatARequestSaysOfItsCost(t *testing.T) {
	const chat, blocks = `"messages":[{"role":"user","content":[%s]}]`, `"input":[{"role":"user","content":[%s]}]`
	for _, c := range [][3]string{
		{"chat", fmt.Sprintf(chat, `{"type":"file","file":{"file_id":"f"}}`), "true false false "},
		{"chat", fmt.Sprintf(chat, `{"type":"image_url","image_url":"https://a/b"}`) + `,"service_tier":"Priority"`, "false false false priority"},
		{"messages", fmt.Sprintf(chat, `{"type":"document","source":{"type":"url","url":"https://a/b"}}`), "true false false "},
		{"messages", fmt.Sprintf(chat, `{"type":"text","cache_control":{"ttl":"1h"}}`) + `,"speed":"fast"`, "false false true fast"},
		{"responses", fmt.Sprintf(blocks, `{"type":"input_file","file_id":"f"}`), "true false false "},
		{"responses", `"input":[{"id":"msg_1"}]`, "true false false "},
		{"responses", `"previous_response_id":"r","background":true`, "true true false "},
		{"gemini", `"contents":{"parts":{"fileData":{"fileUri":"gs://a/b"}}}`, "true false false "},
	} {
		r := parsed(t, c[0], c[1])
		same(t, fmt.Sprintf("%t %t %t %s", r.RefersToInput(), r.Background, r.WantsLongCache(), r.ServiceTier()), c[2])
	}
}

func TestMistralsRulesHoldUntranslated(t *testing.T) {
	const said = `"role":"assistant","content":"I have the results."}`
	fit := llm.Fit{Verbatim: true, Quirks: &llm.Quirks{Refuses: []string{llm.RefusesUserAfterTool, llm.RefusesFreeCallID}}}
	id := string(legalID(str("call_1"), llm.Naming{NineCharIDs: true}, 0))
	for client, c := range map[string][2]string{
		"messages": {
			`"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"call_1"},{"type":"text","text":"a"}]}]`,
			`"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"` + id + `"}]},{` + said + `,{"role":"user","content":[{"type":"text","text":"a"}]}]`,
		},
		"responses": {
			`"input":[{"type":"function_call_output","call_id":"call_1"},{"role":"user","content":"a"}]`,
			`"input":[{"type":"function_call_output","call_id":"` + id + `"},{"type":"message",` + said + `,{"role":"user","content":"a"}]`,
		},
	} {
		same(t, forwarded(t, client, c[0], fit), c[1])
	}
}
