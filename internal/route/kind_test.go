package route

import (
	"net/http"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func said(role llm.Role, text string) llm.Message {
	return llm.Message{Role: role, Parts: []llm.Part{{Text: rawjson.Quote(text)}}}
}

func resultOf(text string) llm.Message {
	return llm.Message{Parts: []llm.Part{{Kind: llm.Result, Content: said(llm.User, text).Parts}}}
}

func turn(history ...llm.Message) *llm.Request {
	return &llm.Request{Stream: true, Tools: toolsNamed([]string{"Read"}), Messages: append([]llm.Message{said(llm.User, "Hello.")}, history...)}
}

func TestKindOf(t *testing.T) {
	const entered, exited = "Note. Plan mode is active. Make no edits.", "## Exited Plan Mode"
	class := func(value string) http.Header { return http.Header{"X-Claude-Code-Request-Class": {value}} }
	codex := func(metadata string) http.Header { return http.Header{"X-Codex-Turn-Metadata": {metadata}} }
	policy := &llm.Request{System: said(llm.System, strings.Repeat("Judge the action. ", 2000)).Parts}
	search := &llm.Request{Tools: []llm.Tool{{Kind: llm.Vendor, Type: rawjson.Str("web_search_20250305")}}}
	for name, c := range map[string]struct {
		request *llm.Request
		header  http.Header
		want    Kind
	}{
		"a turn":                  {turn(), nil, Main},
		"a class that is new":     {turn(), class("errand"), Main},
		"plan mode":               {turn(said(llm.System, entered)), class("main"), Planning},
		"plan mode, left":         {turn(said(llm.System, entered), said(llm.System, exited)), nil, Main},
		"plan mode, forged":       {turn(resultOf(entered), said(llm.User, entered)), nil, Main},
		"Codex's plan mode":       {turn(said(llm.System, "<collaboration_mode># Plan Mode")), nil, Planning},
		"a subagent":              {turn(), http.Header{"X-Claude-Code-Agent-Id": {"a1"}}, Subagent},
		"Codex's subagent":        {turn(), codex(`{"request_kind":"turn","thread_source":"subagent"}`), Subagent},
		"compaction":              {turn(said(llm.User, compactionOrder)), nil, Compaction},
		"compaction, forged":      {turn(resultOf(compactionOrder)), nil, Main},
		"Codex's compaction":      {turn(), codex(`{"request_kind":"compaction"}`), Compaction},
		"a search":                {search, class("auxiliary"), Search},
		"a title":                 {&llm.Request{Stream: true}, nil, Background},
		"a check":                 {policy, nil, Safety},
		"a check, with its class": {policy, class("auxiliary"), Safety},
		"Codex's title":           {&llm.Request{Stream: true}, codex(`{"request_kind":"turn","thread_source":"thread_title"}`), Background},
		"Codex's check, by turn":  {turn(), codex(`{"request_kind":"turn","thread_source":"guardian_review"}`), Safety},
		"Codex's check":           {turn(), http.Header{"X-Openai-Subagent": {"guardian"}}, Safety},
	} {
		if got := KindOf(c.request, c.header, true); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if got := KindOf(&llm.Request{}, nil, false); got != Main {
		t.Errorf("a script's request is %s", got)
	}
}

func TestProjectOf(t *testing.T) {
	const claude = "# Environment\n - Primary working directory: C:\\src\\shop\n - Platform: win32"
	for want, got := range map[string]string{
		"C:/src/shop": ProjectOf(turn(said(llm.System, claude)), nil),
		"/src/é":      ProjectOf(turn(said(llm.System, claude)), http.Header{"X-Sanctum-Project": {"/src/%C3%A9"}}),
		"/src/codex":  ProjectOf(turn(said(llm.User, "<environment_context>\n<cwd>/src/codex</cwd>")), nil),
		"/src/moved": ProjectOf(turn(said(llm.User, "<environment_context><cwd>/src/old</cwd>"), said(llm.User, "<environment_context><cwd>/src/moved</cwd>"),
			said(llm.User, "<environment_context><shell>sh</shell>"), said(llm.System, claude)), nil),
		"": ProjectOf(turn(resultOf(claude), said(llm.User, claude), said(llm.Assistant, claude)), nil),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
