package chat

import (
	"cmp"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func patched(d llm.Codec, r *llm.Request, target *llm.Fit) string {
	edit := rawjson.NewSplice(r.Root)
	d.Patch(&edit, r, target)
	return string(edit.AppendTo(nil))
}

func TestPatchQuirks(t *testing.T) {
	for _, c := range append(sharedCases(), optionCase{
		`"temperature":1,"top_p":1,"stop":"a","parallel_tool_calls":true,"stream_options":{}`,
		llm.Quirks{Refuses: []string{"temperature", "top_k", llm.RefusesStop, llm.RefusesSerialCalls, llm.RefusesUsageRequest}},
		`"top_p":1`, "temperature,stop,parallel_tool_calls,stream_options",
	}, optionCase{
		named, llm.Quirks{Refuses: []string{llm.RefusesNamedTool}}, `"tools":[` + toolG + `],"tool_choice":"required"`, "tool_choice(named->required)",
	}) {
		r := parse(t, with(c.members))
		target := &llm.Fit{Model: "m", Quirks: &c.quirks}
		same(t, patched(Dialect{}, r, target), with(c.want))
		same(t, strings.Join(target.Dropped, ","), c.dropped)
		same(t, patched(Dialect{}, r, &llm.Fit{Model: "m", Quirks: &c.quirks, Verbatim: true}), with(c.members))
	}
}

func TestPatch(t *testing.T) {
	sealed := `"reasoning_details":[{"type":"reasoning.encrypted","data":"` + string(llm.Seal(llm.IssuerOf("other"), nil)) + `"}]`
	const own = `"reasoning":"hm","reasoning_details":[{"type":"reasoning.text","text":"hm","signature":"S"}]`
	said := func(members string) string { return history(`{"role":"assistant","content":"a"` + members + `}`) }
	replay := &llm.Quirks{ReasoningReplay: "reasoning_content"}
	for name, c := range map[string]struct {
		body   string
		target llm.Fit
		want   string // empty when nothing changes
	}{
		"nothing to edit": {body: `{ "model" : "\u006d", "messages":[], "novel":1e400, "max_tokens":9, "reasoning_effort":null }`, target: llm.Fit{MaxTokens: 9}},
		"model":           {with(``), llm.Fit{Model: `a"b`}, `{"model":"a\"b","messages":[]}`},
		"limit lowered":   {with(`"max_completion_tokens":9`), llm.Fit{MaxTokens: 5}, with(`"max_completion_tokens":5`)},
		"limit added":     {with(`"max_tokens":null`), llm.Fit{MaxTokens: 5}, with(`"max_tokens":5`)},
		"usage":           {with(`"stream":true`), llm.Fit{NeedsUsage: true}, with(`"stream":true,"stream_options":{"include_usage":true}`)},
		"usage beside other options": {with(`"stream":true,"stream_options":{"a":1}`), llm.Fit{NeedsUsage: true},
			with(`"stream":true,"stream_options":{"a":1,"include_usage":true}`)},
		"usage unstreamed":            {body: with(``), target: llm.Fit{NeedsUsage: true}},
		"usage refused":               {body: with(`"stream":true`), target: llm.Fit{NeedsUsage: true, Quirks: &llm.Quirks{Refuses: []string{llm.RefusesUsageRequest}}}},
		"own reasoning":               {body: said("," + own)},
		"reasoning refused":           {said("," + own), llm.Fit{Disowned: func(*llm.Part) bool { return true }}, said("")},
		"another's reasoning":         {said(`,"reasoning_content":"hm",` + sealed), llm.Fit{}, said("")},
		"emptied message":             {history(`{"role":"assistant","content":"",` + sealed + `},{"role":"user"}`), llm.Fit{}, history(`{"role":"user"}`)},
		"replay present":              {body: said(`,"reasoning_content":"hm"`), target: llm.Fit{Quirks: replay}},
		"replay missing":              {said(`,"reasoning_content":null`), llm.Fit{Quirks: replay}, said(`,"reasoning_content":""`)},
		"replay under the other name": {said(`,"reasoning":"hm"`), llm.Fit{Quirks: replay}, said(`,"reasoning":"hm","reasoning_content":"hm"`)},
		"replay of another's":         {said(`,"reasoning_content":"hm",` + sealed), llm.Fit{Quirks: replay}, said(`,"reasoning_content":""`)},
	} {
		t.Run(name, func(t *testing.T) {
			c.target.Model, c.target.Quirks = cmp.Or(c.target.Model, "m"), cmp.Or(c.target.Quirks, &llm.Quirks{})
			same(t, patched(Dialect{}, parse(t, c.body), &c.target), cmp.Or(c.want, c.body))
		})
	}
}
