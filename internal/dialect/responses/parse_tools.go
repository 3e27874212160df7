package responses

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// declareTools adds every entry of a list of tools to the request, and the members of its namespaces.
func declareTools(r *llm.Request, list rawjson.Value) { declareEntries(r, list, nil, false) }

func declareEntries(r *llm.Request, list rawjson.Value, namespace rawjson.Str, nested bool) {
	for entry := range r.Each(list) {
		kind := entry.Get("type")
		if kind.Is("namespace") && entry.Get("tools").Kind() == rawjson.Array {
			declareNamespace(r, entry, nested)
			continue
		}
		tool := parseTool(entry, kind)
		tool.Namespace = namespace
		if _, searches := tool.Type.CutPrefix(webSearchTool); searches && tool.Kind == llm.Vendor {
			filters := entry.Get("filters")
			tool.Search = r.NewSearch(entry, filters.Get("allowed_domains"), filters.Get("blocked_domains"))
		}
		r.AddTool(tool)
		if tool.Kind <= llm.Custom {
			noteToolExtras(r, entry)
		}
	}
}

// declareNamespace puts the namespace's description on its first tool, as other dialects have no other place for it.
func declareNamespace(r *llm.Request, entry rawjson.Value, nested bool) {
	const longestName = 256 // far more than OpenAI takes
	first, name := len(r.Tools), entry.Get("name").Str()
	if len(name) > longestName { // everything that handles a tool handles this name again
		r.Native.Add("namespace")
		name = rawjson.Str("namespace")
	}
	declareEntries(r, entry.Get("tools"), name, true)
	if about := entry.Get("description").Str(); nested && !about.IsBlank() {
		r.Extras.Add("namespace.description") // each level would copy all those within it
	} else if len(r.Tools) > first && !about.IsBlank() {
		tool := &r.Tools[first]
		tool.Description = slices.Concat(tool.Description, rawjson.Str(`\n\nAbout the `), name, rawjson.Str(" tools: "), about).TrimLeft()
	}
}

func parseTool(entry, kind rawjson.Value) llm.Tool {
	tool := llm.Tool{
		Kind:        llm.Typed,
		Type:        kind.Str(),
		Name:        entry.Get("name").Str(),
		Description: entry.Get("description").Str(),
		Strict:      entry.Get("strict").True(),
		Deferred:    entry.Get("defer_loading").True(),
	}
	if schema := entry.Get("parameters"); schema.Kind() == rawjson.Object {
		tool.Schema = schema.Raw()
	}
	switch named := len(tool.Name) > 0; {
	case named && kind.Is("function"):
		tool.Kind, tool.Type = llm.Function, nil
	case named && kind.Is("custom"):
		tool.Kind, tool.Type, tool.Grammar = llm.Custom, nil, entry.Get("format").Get("definition").Str()
	case kind.Is(searchTool) && entry.Get("execution").Is("client"):
		tool.Kind = llm.Search
	case isHosted(tool.Type):
		tool.Kind = llm.Vendor
	}
	return tool
}

func isHosted(kind rawjson.Str) bool {
	switch string(kind.Bytes()) {
	case searchTool, "file_search", "code_interpreter", "image_generation", "mcp", "programmatic_tool_calling", "x_search":
		return true
	}
	_, webSearch := kind.CutPrefix(webSearchTool) // with its previews and dated versions
	return webSearch
}

func noteToolExtras(r *llm.Request, entry rawjson.Value) {
	for key, value := range entry.Members() {
		switch string(key.Bytes()) {
		case "type", "name", "description", "parameters", "strict", "defer_loading", "format":
		default:
			if value.IsSet() && !value.False() {
				r.Extras.Add("tools." + key.String())
			}
		}
	}
}

// mergeTools leaves one of each tool that was declared more than once, as a search does each time
// it finds it: the latest definition, in the first one's place.
func mergeTools(r *llm.Request) {
	type identity struct {
		kind            llm.ToolKind
		namespace, name string
	}
	places := make(map[identity]int, len(r.Tools))
	merged := r.Tools[:0]
	for _, tool := range r.Tools {
		id := identity{tool.Kind, tool.Namespace.String(), tool.Name.String()}
		if at, again := places[id]; again && tool.Kind <= llm.Custom {
			merged[at] = tool
			continue
		}
		places[id] = len(merged)
		merged = append(merged, tool)
	}
	clear(r.Tools[len(merged):])
	r.Tools = merged
}

func parseChoice(r *llm.Request, choice rawjson.Value) {
	switch {
	case !choice.IsSet():
	case choice.Kind() == rawjson.String:
		r.Choice.Mode = choiceMode(choice)
	case choice.Get("type").Is("allowed_tools"):
		r.Choice.Mode = max(choiceMode(choice.Get("mode")), llm.ChoiceAuto)
		for entry := range r.Each(choice.Get("tools")) {
			r.Choice.Allowed = append(r.Choice.Allowed, label(entry))
		}
		if len(r.Choice.Allowed) == 0 {
			r.Choice.Mode = llm.ChoiceNone
		}
	case len(label(choice)) > 0:
		r.Choice = llm.Choice{Mode: llm.ChoiceNamed, Name: label(choice), Namespace: choice.Get("namespace").Str()}
	}
	if choice.IsSet() && r.Choice.Mode == llm.ChoiceUnset {
		r.Native.Add("tool_choice")
	}
}

func choiceMode(mode rawjson.Value) llm.ChoiceMode {
	switch string(mode.Word()) {
	case "auto":
		return llm.ChoiceAuto
	case "none":
		return llm.ChoiceNone
	case "required":
		return llm.ChoiceRequired
	}
	return llm.ChoiceUnset
}

// label is the llm.Tool.Label of the tool that a choice refers to.
func label(reference rawjson.Value) rawjson.Str {
	kind := reference.Get("type")
	if name := reference.Get("name").Str(); len(name) > 0 && !kind.Is("mcp") { // there, name is one of the server's tools
		return name
	}
	return kind.Str()
}
