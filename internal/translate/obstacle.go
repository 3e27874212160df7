package translate

import (
	"slices"
	"strings"

	"proxyd/internal/llm"
)

// NeedsRewrite reports whether a request must be rewritten even for a seat of its own dialect.
func NeedsRewrite(r *llm.Request, q *llm.Quirks) bool {
	return q.FunctionToolsOnly && slices.ContainsFunc(r.Tools, func(t llm.Tool) bool {
		return t.Kind == llm.Custom || t.Kind == llm.Search || len(t.Namespace) > 0
	})
}

// Obstacle names what the request holds that a rewrite for the seat would lose and an answer cannot
// do without, or returns "".
func Obstacle(r *llm.Request, s *Survey, q *llm.Quirks, hostTools bool) string {
	searches := r.OnlySearches() && q.WebSearch
	switch {
	case r.Stateful != "":
		return r.Stateful
	case len(r.Native) > 0:
		return r.Native[0]
	case s.Opaque != "":
		return s.Opaque
	case r.Choice.Forced() && q.Refused(llm.RefusesForcedTool) && !searches:
		return "tool_choice"
	}
	for _, kind := range s.Media {
		if !slices.Contains(q.Media, kind) {
			return string(kind)
		}
	}
	if tool := essentialTool(r, hostTools); tool != nil && !searches {
		return "tool " + tool.Label().String()
	}
	return ""
}

// essentialTool finds a tool that cannot be rewritten and may not be dropped. One that the vendor runs
// may go if it is merely offered beside others, and a host-tools seat has a shell and an editor of its own.
func essentialTool(r *llm.Request, hostTools bool) *llm.Tool {
	if tool := chosen(r); tool != nil && tool.Kind >= llm.Typed {
		return tool
	}
	var offered *llm.Tool
	others, allowed := false, setOf(r.Choice.Allowed)
	for i := range r.Tools {
		tool := &r.Tools[i]
		switch {
		case tool.Kind == llm.Typed && (!hostTools || !IsHostTool(tool.Type.String()) || r.Choice.Forced()):
			return tool
		case tool.Kind == llm.Vendor:
			offered = tool
		default:
			others = others || allowed == nil || allowed[fingerprintOf(tool.Label())]
		}
	}
	if others {
		return nil
	}
	return offered
}

// IsHostTool reports whether a name or type is that of a tool which a host-tools seat has itself:
// bash, text_editor or computer, alone or followed by _ and more.
func IsHostTool(name string) bool {
	for _, family := range [...]string{"bash", "text_editor", "computer"} {
		if rest, found := strings.CutPrefix(name, family); found {
			return rest == "" || len(rest) > 1 && rest[0] == '_'
		}
	}
	return false
}
