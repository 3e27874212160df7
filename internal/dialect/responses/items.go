package responses

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Items look the same in a request's history and in a reply's output. This file reads what both need.

// paragraph separates the parts of a reasoning summary.
const paragraph = `\n\n`

// classify says what an item of the given type is and, for a call or its result, of which kind of tool.
// A message is Text.
func classify(item, kind rawjson.Value) (llm.PartKind, llm.ToolKind) {
	switch string(kind.Word()) {
	case "message":
		return llm.Text, 0
	case "reasoning":
		return llm.Reasoning, 0
	case "function_call":
		return llm.Call, llm.Function
	case "function_call_output":
		return llm.Result, llm.Function
	case "custom_tool_call":
		return llm.Call, llm.Custom
	case "custom_tool_call_output":
		return llm.Result, llm.Custom
	case "shell_call", "local_shell_call", "apply_patch_call", "computer_call":
		return llm.Call, llm.Typed
	case "shell_call_output", "local_shell_call_output", "apply_patch_call_output", "computer_call_output":
		return llm.Result, llm.Typed
	case "tool_search_call":
		return searchKind(item, llm.Call), llm.Search
	case "tool_search_output":
		return searchKind(item, llm.Result), llm.Search
	case "web_search_call", "file_search_call", "code_interpreter_call", "mcp_call", "mcp_list_tools", "x_search_call", "image_generation_call":
		return llm.Record, llm.Vendor
	}
	return llm.Opaque, 0
}

// searchKind is kind for a search that the client runs, and Record for one that the vendor ran.
func searchKind(item rawjson.Value, kind llm.PartKind) llm.PartKind {
	if item.Get("execution").Is("server") || !item.Get("call_id").IsSet() {
		return llm.Record
	}
	return kind
}

// callHead identifies a call. A tool that has no name goes by its type.
func callHead(item rawjson.Value, form llm.ToolKind) llm.CallHead {
	head := llm.CallHead{ID: callID(item), Name: item.Get("name").Str(), Namespace: item.Get("namespace").Str()}
	if len(head.Name) == 0 && form >= llm.Search {
		head.Name = bytes.TrimSuffix(item.Get("type").Word(), []byte("_call"))
	}
	return head
}

// callID pairs a call with its result. A local shell's result has it under id.
func callID(item rawjson.Value) rawjson.Str {
	if id := item.Get("call_id").Str(); len(id) > 0 {
		return id
	}
	return item.Get("id").Str()
}

// callArgs finds what a call passes to its tool.
func callArgs(item rawjson.Value, form llm.ToolKind) rawjson.Value {
	switch form {
	case llm.Custom:
		return item.Get("input")
	case llm.Typed:
		for _, field := range []string{"action", "operation"} {
			if args := item.Get(field); args.Kind() == rawjson.Object {
				return args
			}
		}
		return item
	}
	return item.Get("arguments")
}

// asText returns a string's contents, and the JSON text of any other value.
func asText(v rawjson.Value) rawjson.Str {
	if v.Kind() == rawjson.String || !v.IsSet() {
		return v.Str()
	}
	return rawjson.AppendEscaped(nil, v.Raw())
}

// reasoningText is a reasoning item's own text or, where the vendor shows none, its summary.
func reasoningText(item rawjson.Value) rawjson.Str {
	if text := joinText(item.Get("content")); len(text) > 0 {
		return text
	}
	return joinText(item.Get("summary"))
}

// joinText copies nothing for a single part. Appending cannot touch the source, whose slices have no spare capacity.
func joinText(parts rawjson.Value) rawjson.Str {
	var joined rawjson.Str
	for part := range parts.Items() {
		if text := part.Get("text").Str(); len(joined) == 0 {
			joined = text
		} else if len(text) > 0 {
			joined = append(append(joined, paragraph...), text...)
		}
	}
	return joined
}
