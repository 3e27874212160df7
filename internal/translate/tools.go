package translate

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

const (
	noArguments = `{"type":"object","properties":{}}`
	// A Custom tool becomes a function of one string.
	customField  = "input"
	customSchema = `{"type":"object","properties":{"input":{"type":"string","description":"The tool's whole input, as raw text."}},"required":["input"],"additionalProperties":false}`
)

// copyTools makes every tool that the seat is to see a plain function.
func (j *Job) copyTools(plain *llm.Request, names *namer) {
	r, choice := j.Request, j.Request.Choice
	if r.OnlySearches() && j.Fit.Quirks.WebSearch {
		if plain.SerialCalls = false; choice.Mode != llm.ChoiceNone {
			plain.Tools = append(plain.Tools, r.Tools[0])
		}
		if r.Tools[0].Search.HasOptions {
			j.Fit.Dropped.Add("web_search(options)")
		}
		if choice.Forced() {
			plain.Choice.Mode = llm.ChoiceRequired
		}
		return
	}
	if choice.Mode == llm.ChoiceNamed && j.Fit.Quirks.Refused(llm.RefusesNamedTool) {
		choice = llm.Choice{Mode: llm.ChoiceRequired, Allowed: []rawjson.Str{choice.Name}}
		j.Fit.Dropped.Add(llm.NamedChoiceNote)
	}
	allowed := setOf(choice.Allowed)
	plain.Tools = slices.Grow(plain.Tools, len(r.Tools))
	places := make(map[fingerprint]int, len(r.Tools))
	for i := range r.Tools {
		tool := &r.Tools[i]
		if tool.Kind >= llm.Typed {
			j.Fit.Dropped.Add("tool(" + tool.Label().String() + ")")
			continue
		}
		if len(allowed) > 0 && !allowed[fingerprintOf(tool.Label())] {
			continue
		}
		if tool.Deferred {
			j.Fit.Dropped.Add("defer_loading")
		}
		function := asFunction(tool, names.declare(tool))
		if place, again := places[fingerprintOf(function.Name)]; again {
			plain.Tools[place] = function // a later definition replaces an earlier one
			continue
		}
		places[fingerprintOf(function.Name)] = len(plain.Tools)
		plain.Tools = append(plain.Tools, function)
	}
	if len(plain.Tools) == 0 {
		plain.SerialCalls = false
		return
	}
	plain.Choice.Mode = choice.Mode
	if choice.Mode == llm.ChoiceNamed {
		plain.Choice.Name = choice.Name
		if tool := chosen(r); tool != nil {
			plain.Choice.Name = names.tool(tool.Namespace, tool.Label())
		}
	}
}

func setOf(names []rawjson.Str) map[fingerprint]bool {
	if len(names) == 0 {
		return nil
	}
	set := map[fingerprint]bool{}
	for _, name := range names {
		set[fingerprintOf(name)] = true
	}
	return set
}

func asFunction(tool *llm.Tool, name rawjson.Str) llm.Tool {
	function := llm.Tool{Name: name, Description: tool.Description, Schema: tool.Schema, Strict: tool.Strict}
	switch {
	case tool.Kind == llm.Custom:
		function.Schema = []byte(customSchema)
		if len(tool.Grammar) > 0 {
			function.Description = slices.Concat(tool.Description, rawjson.Str(`\n\nThe input must follow this grammar:\n`), tool.Grammar)
		}
	case len(tool.Schema) <= len("{}"):
		function.Schema = []byte(noArguments)
	}
	return function
}

// chosen returns the tool that a named choice forces, or nil.
func chosen(r *llm.Request) *llm.Tool {
	if r.Choice.Mode != llm.ChoiceNamed {
		return nil
	}
	namespace, name := r.Choice.Namespace.String(), r.Choice.Name.String()
	for i := range r.Tools {
		if tool := &r.Tools[i]; (namespace == "" || tool.Namespace.Is(namespace)) && tool.Label().Is(name) {
			return tool
		}
	}
	return nil
}
