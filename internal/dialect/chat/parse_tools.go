package chat

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func parseTools(r *llm.Request) error {
	if err := addTools(r, r.Root.Get("tools")); err != nil {
		return err
	}
	functions := r.Root.Get("functions")
	if functions.IsSet() && functions.Kind() != rawjson.Array {
		return llm.Invalid("functions must be an array")
	}
	r.SoleCall = len(r.Tools) == 0 && functions.First().IsSet()
	for function := range r.Each(functions) {
		r.AddTool(functionTool(function))
	}
	if options := r.Root.Get("web_search_options"); options.IsSet() {
		r.AddTool(llm.Tool{Kind: llm.Vendor, Type: rawjson.Str("web_search"), Search: r.NewSearch(options, rawjson.Value{}, rawjson.Value{})})
	}
	return nil
}

func addTools(r *llm.Request, tools rawjson.Value) error {
	if tools.IsSet() && tools.Kind() != rawjson.Array {
		return llm.Invalid("tools must be an array")
	}
	for entry := range r.Each(tools) {
		addTool(r, entry)
	}
	return nil
}

// addTool adds every tool that some server could read in the entry, whatever its type says.
func addTool(r *llm.Request, entry rawjson.Value) {
	first := len(r.Tools)
	if function := entry.Get("function"); function.IsSet() {
		r.AddTool(functionTool(function))
	}
	if custom := entry.Get("custom"); custom.IsSet() {
		r.AddTool(customTool(custom))
	}
	kind, name := entry.Get("type").Str(), entry.Get("name").Str()
	if len(r.Tools) > first {
		noteExtras(r, entry, "type", "function", "custom", "name")
		usual := len(kind) == 0 || kind.Is("function") || kind.Is("custom")
		if usual && (len(name) == 0 || bytes.Equal(name, r.Tools[first].Name)) {
			return
		}
	}
	r.AddTool(llm.Tool{Kind: llm.Typed, Type: kind, Name: name})
}

func functionTool(v rawjson.Value) llm.Tool {
	tool := llm.Tool{Name: v.Get("name").Str(), Description: v.Get("description").Str(), Strict: v.Get("strict").True()}
	schema := v.Get("parameters")
	if schema.Kind() == rawjson.Object {
		tool.Schema = schema.Raw()
	}
	if len(tool.Name) == 0 || schema.IsSet() && tool.Schema == nil {
		tool.Kind, tool.Type = llm.Typed, rawjson.Str("function")
	}
	return tool
}

func customTool(v rawjson.Value) llm.Tool {
	tool := llm.Tool{
		Kind: llm.Custom, Name: v.Get("name").Str(), Description: v.Get("description").Str(),
		Grammar: v.Get("format").Get("grammar").Get("definition").Str(),
	}
	if len(tool.Name) == 0 {
		tool.Kind, tool.Type = llm.Typed, rawjson.Str("custom")
	}
	return tool
}

func parseChoice(r *llm.Request) {
	r.SerialCalls = r.Root.Get("parallel_tool_calls").False()
	choice := r.Root.Get("tool_choice")
	if old := r.Root.Get("function_call"); !choice.IsSet() {
		choice = old
	}
	switch name := toolName(choice); {
	case len(name) > 0:
		r.Choice = llm.Choice{Mode: llm.ChoiceNamed, Name: name}
	case choice.Get("type").Is("allowed_tools"):
		allowed := choice.Get("allowed_tools")
		r.Choice.Mode = choiceMode(allowed.Get("mode"))
		for tool := range r.Each(allowed.Get("tools")) {
			r.Choice.Allowed = append(r.Choice.Allowed, toolName(tool))
		}
		if len(r.Choice.Allowed) == 0 {
			r.Choice.Mode = llm.ChoiceUnset
		}
	default:
		r.Choice.Mode = choiceMode(choice)
	}
	if choice.IsSet() && r.Choice.Mode == llm.ChoiceUnset {
		r.Native.Add("tool_choice")
	}
}

func choiceMode(v rawjson.Value) llm.ChoiceMode {
	switch string(v.Word()) {
	case "auto":
		return llm.ChoiceAuto
	case "none":
		return llm.ChoiceNone
	case "required", "any": // the second is Mistral's word
		return llm.ChoiceRequired
	}
	return llm.ChoiceUnset
}

// toolName returns the name in a tool, or in a reference to one.
func toolName(v rawjson.Value) rawjson.Str {
	return firstText(v.Get("function").Get("name"), v.Get("custom").Get("name"), v.Get("name")).Str()
}

// firstText returns the first value that is a string with something in it.
func firstText(values ...rawjson.Value) rawjson.Value {
	for _, v := range values {
		if len(v.Str()) > 0 {
			return v
		}
	}
	return rawjson.Value{}
}
