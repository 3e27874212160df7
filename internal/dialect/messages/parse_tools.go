package messages

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func parseTools(r *llm.Request) error {
	tools := r.Root.Get("tools")
	if tools.IsSet() && tools.Kind() != rawjson.Array {
		return llm.Invalid("tools: must be an array")
	}
	for tool := range r.Each(tools) {
		addTool(r, tool)
	}
	return parseChoice(r)
}

func addTool(r *llm.Request, v rawjson.Value) {
	kind := v.Get("type")
	tool := llm.Tool{Name: v.Get("name").Str(), Deferred: v.Get("defer_loading").True()}
	switch {
	case len(tool.Name) > 0 && (!kind.IsSet() || kind.Is("custom")):
		tool.Description, tool.Strict = v.Get("description").Str(), v.Get("strict").True()
		if schema := v.Get("input_schema"); schema.Kind() == rawjson.Object {
			tool.Schema = schema.Raw()
		}
		r.NoteExtras(v, "type", "name", "description", "input_schema", "strict", "defer_loading")
	case runByVendor(kind.Str()):
		tool.Kind, tool.Type = llm.Vendor, kind.Str()
		if _, searches := tool.Type.CutPrefix("web_search_"); searches {
			tool.Search = r.NewSearch(v, v.Get("allowed_domains"), v.Get("blocked_domains"))
		}
	default:
		tool.Kind, tool.Type = llm.Typed, kind.Str()
	}
	r.AddTool(tool)
}

func runByVendor(toolType rawjson.Str) bool {
	for _, family := range []string{"web_search_", "web_fetch_", "code_execution_", "tool_search_tool_", "advisor_", "mcp_toolset"} {
		if _, ok := toolType.CutPrefix(family); ok {
			return true
		}
	}
	return false
}

func parseChoice(r *llm.Request) error {
	choice := r.Root.Get("tool_choice")
	if choice.IsSet() && choice.Kind() != rawjson.Object {
		return llm.Invalid(`tool_choice: must be an object such as {"type":"auto"}`)
	}
	switch string(choice.Get("type").Word()) {
	case "":
	case "auto":
		r.Choice.Mode = llm.ChoiceAuto
	case "none":
		r.Choice.Mode = llm.ChoiceNone
	case "any":
		r.Choice.Mode = llm.ChoiceRequired
	case "tool":
		r.Choice = llm.Choice{Mode: llm.ChoiceNamed, Name: choice.Get("name").Str()}
	default:
		r.Native.Add("tool_choice")
	}
	r.SerialCalls = choice.Get("disable_parallel_tool_use").True()
	return nil
}

// parseToolChange reads a block that adds or removes a tool in mid-conversation. One that brings its
// own definition declares a tool, which the gate must see.
func parseToolChange(r *llm.Request, block rawjson.Value) llm.Part {
	tool := block.Get("tool")
	if definition := tool.Get("definition"); definition.IsSet() {
		addTool(r, definition)
		tool = definition
	}
	name := tool.Get("name").Str()
	switch {
	case len(name) == 0:
		return llm.Part{Kind: llm.Opaque, Name: block.Get("type").Str()}
	case block.Get("type").Is("tool_removal"):
		return llm.Part{Kind: llm.Reference, Name: name, Text: rawjson.Str("is no longer available.")}
	}
	return available(name)
}

func available(name rawjson.Str) llm.Part {
	return llm.Part{Kind: llm.Reference, Name: name, Text: rawjson.Str("is now available.")}
}
