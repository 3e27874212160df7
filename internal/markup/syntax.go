// Package markup reads what models write into their text when a server fails to parse it: tool calls
// and reasoning. None of it is XML, so values stay as they are written. Time and memory are linear in the text.
package markup

import (
	"regexp"
	"strings"
	"sync"
)

// syntax is one way to write a call. A wrapper may stand around one or more calls, and must be closed if it is opened.
type syntax struct {
	begin, end *regexp.Regexp
	mayNotEnd  bool // the wrapper need not be closed
	call       []step
}

// step reads one part of a call, and reports whether it was there and whole.
type step func(*cursor) bool

// pattern compiles a tag, which must come next. NAME is a tool's name, KEY an argument's, and ¦ one of DeepSeek's bars, which get damaged.
func pattern(text string) *regexp.Regexp {
	text = strings.NewReplacer("NAME", `([\w.-]+)`, "KEY", `(?P<key>[^\s<>"]+)`, "¦", `[｜|]{1,2}`).Replace(text)
	return regexp.MustCompile(`^(?:` + text + `)`)
}

const (
	family    = `(?:seed:|longcat_)?`
	namespace = `(?:antml:|minimax:)?`
	dsml      = `¦(?:DSML¦)? ?`
	minimax   = `]<]minimax[>[`
)

var syntaxes = sync.OnceValue(func() []syntax {
	m3 := regexp.QuoteMeta(minimax)
	toolCall, toolCallEnd := `<`+family+`tool_call>`, `</`+family+`tool_call>`
	deepSeek, deepSeekEnd := pattern(`<¦tool▁calls▁begin¦>`), pattern(`<¦tool▁calls▁end¦>`)
	return []syntax{
		// Hermes, Qwen2.5 and Qwen3
		{call: []step{tag(toolCall), jsonCalls, tag(toolCallEnd)}},
		// Qwen3-Coder, Nemotron and Seed-OSS
		{begin: pattern(toolCall), end: pattern(toolCallEnd), call: []step{
			tag(`<function=NAME`), tag(`>`), pairs(`<parameter=KEY>\n?`, `</parameter>`, withoutLastNewline), tag(`</function>`),
		}},
		// GLM and LongCat
		{call: []step{
			tag(toolCall + `\n?NAME`),
			pairs(`<`+family+`arg_key>KEY</`+family+`arg_key>\s*<`+family+`arg_value>`, `</`+family+`arg_value>`, asWritten), tag(toolCallEnd),
		}},
		// Kimi K2
		{begin: pattern(`<\|tool_calls_section_begin\|>`), end: pattern(`<\|tool_calls_section_end\|>`), call: []step{
			tag(`<\|tool_call_begin\|>\s*(?:functions\.)?NAME`), tag(`(?::\d+)?\s*<\|tool_call_argument_begin\|>`), jsonArguments, tag(`<\|tool_call_end\|>`),
		}},
		// Kimi K3
		{
			begin: pattern(`(?:<\|close\|>response<\|sep\|>)?<\|open\|>tools<\|sep\|>`), end: pattern(`<\|close\|>tools<\|sep\|>(?:<\|close\|>message<\|sep\|>)?`),
			call: []step{
				tag(`<\|open\|>call tool="NAME`), tag(`"(?: index="\d+")?<\|sep\|>`),
				pairs(`<\|open\|>argument key="KEY"(?: type="(?:(?P<string>string)|(?P<json>\w+))")?<\|sep\|>`, `<\|close\|>argument<\|sep\|>`, asWritten),
				tag(`<\|close\|>call<\|sep\|>`),
			},
		},
		// DeepSeek V3 and R1
		{begin: deepSeek, end: deepSeekEnd, call: []step{
			tag(`<¦tool▁call▁begin¦>function<¦tool▁sep¦>NAME`), tag("```(?:json)?"), jsonArguments, tag("```\\s*<¦tool▁call▁end¦>"),
		}},
		// DeepSeek V3.1
		{begin: deepSeek, end: deepSeekEnd, call: []step{tag(`<¦tool▁call▁begin¦>NAME`), tag(`<¦tool▁sep¦>`), jsonArguments, tag(`<¦tool▁call▁end¦>`)}},
		// DeepSeek V3.2, V4 and V4.1
		{begin: pattern(`<` + dsml + `(?:tool_|function_)?calls>`), end: pattern(`</` + dsml + `(?:tool_|function_)?calls>`), call: []step{
			tag(`<` + dsml + `invoke name="NAME`), tag(`"\s*>`),
			pairs(`<`+dsml+`parameter name="KEY"(?: string="(?:(?P<string>true)|(?P<json>false))")?>`, `</`+dsml+`parameter>`, asWritten),
			tag(`</` + dsml + `invoke>`),
		}},
		// MiniMax M2
		{begin: pattern(`<minimax:tool_call>`), end: pattern(`</minimax:tool_call>`), call: invoke(tag(`</invoke>`))},
		// Anthropic's style. The end of the wrapper shows as well as the end of the call that no argument is missing.
		{
			begin: pattern(`<` + namespace + `function_calls>`), end: pattern(`</` + namespace + `function_calls>`), mayNotEnd: true,
			call: invoke(either(tag(`</`+namespace+`invoke>`), ahead(`</`+namespace+`function_calls>`))),
		},
		// MiniMax M3
		{begin: pattern(m3 + `<tool_call>`), end: pattern(m3 + `</tool_call>`), call: []step{
			tag(m3 + `<invoke name="NAME`), tag(`">`), elements(minimax), tag(m3 + `</invoke>`),
		}},
		// Mistral, new and old
		{call: []step{tag(`\[TOOL_CALLS\] ?NAME`), tag(`(?:\[CALL_ID\]\w+)?\[ARGS\]`), jsonArguments, tag(`(?:</s>)?`)}},
		{call: []step{tag(`\[TOOL_CALLS\]`), jsonCalls, tag(`(?:</s>)?`)}},
		// Llama
		{call: []step{tag(`<\|python_tag\|>`), jsonCalls, tag(`(?:<\|eo[mt]_id\|>)?`)}},
		{call: []step{tag(`<function=NAME`), tag(`>`), jsonArguments, tag(`</function>(?:<\|eo[mt]_id\|>)?`)}},
		{call: []step{tag(`(?:<\|python_(?:tag|start)\|>)?\[`), pythonCalls, tag(`\](?:<\|python_end\|>)?(?:<\|eo[mt](?:_id)?\|>)?`)}},
		// gpt-oss
		{call: []step{
			tag(`(?:<\|start\|>assistant)?(?:<\|channel\|>(?:commentary|analysis))? ?to=functions\.NAME`),
			tag(`(?:<\|channel\|>(?:commentary|analysis))? ?(?:<\|constrain\|>)? ?(?:json|code)?<\|message\|>`), jsonArguments, tag(`(?:<\|call\|>)?`),
		}},
		// Gemma 4 and FunctionGemma
		{call: []step{tag(`<\|tool_call>call:NAME`), gemmaArguments(`<|"|>`), tag(`<tool_call\|>(?:<\|tool_response>)?`)}},
		{call: []step{tag(`<start_function_call>call:NAME`), gemmaArguments(`<escape>`), tag(`<end_function_call>(?:<start_function_response>)?`)}},
		// What is left when a server strips the special tokens. It shows that a call was meant, and is never read as one.
		{call: []step{tag(`functions\.NAME:\d+\s*[{<]`), never}},
		{call: []step{tag(`(?:assistant)?commentary to=functions\.NAME`), never}},
		{call: []step{tag(`call:NAME\{`), never}},
		{call: []step{tag(`function<¦tool▁sep¦>NAME`), never}},
	}
})

func invoke(end step) []step {
	return []step{
		tag(`<` + namespace + `invoke name="NAME`), tag(`"\s*>`),
		pairs(`<`+namespace+`parameter name="KEY"(?: string="(?:(?P<string>true)|(?P<json>false))")?>`, `</`+namespace+`parameter>`, asWritten), end,
	}
}

// lead is how a line starts if it may hold a call. A space stands for any white space, or none.
type lead struct {
	text string
	// afterName, if set, says that an offered name comes next, and then this byte.
	afterName byte
}

// leads covers the start of every syntax.
var leads = [...]lead{
	{text: "<tool_call>"}, {text: "<seed:tool_call>"}, {text: "<longcat_tool_call>"}, {text: "<minimax:tool_call>"}, {text: "<start_function_call>"},
	{text: "<function="}, {text: "<function_calls>"}, {text: "<invoke name="}, {text: "<" + "antml:"}, {text: "<|"}, {text: "<｜"},
	{text: minimax}, {text: "[TOOL_CALLS]"}, {text: "[ ", afterName: '('},
	{text: "to=functions."}, {text: "commentary to="}, {text: "assistantcommentary"}, {text: "function<"},
	{text: "functions.", afterName: ':'}, {text: "call:", afterName: '{'},
}

// jsonLeads is how an answer starts, perhaps inside a fence, if it may be all one JSON call or a list of them.
var jsonLeads = [...]string{`{ "name"`, `[ { "name"`, `{ "type" : "function"`, `{ "function"`, `{ "arguments"`, `{ "parameters"`}
