// Package probe finds out whether a seat returns tool calls, by a real round trip with a tool whose
// result only the prober knows. A seat that runs its own tools can only invent that result.
package probe

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/proxy"
	"proxyd/internal/rawjson"
	"proxyd/internal/report"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

const (
	toolName = "read_token"
	prompt   = "Call the read_token tool once. When you have its result, reply with that token and nothing else."
	// outputLimit leaves a reasoning model room to think first.
	outputLimit = 2048
)

// Result is what one seat did. Its JSON is a public format.
type Result struct {
	Reachable    bool `json:"reachable"`
	ReturnsCalls bool `json:"returns_tool_calls"`
	ReadsResults bool `json:"reads_tool_results"`
	HostTools    bool `json:"host_tools"` // as the config has it
	// WritesCalls is set if the model writes its calls as text, because its server does not parse them.
	// ReturnsCalls then says whether proxyd makes real calls of them, as the config has it.
	WritesCalls bool `json:"writes_calls_as_text"`
	// Reason is the code of the failure that ended the round trip, if one did.
	Reason  string `json:"reason,omitempty"`
	Finding string `json:"finding"`
	// ConfigLine belongs in the seat's entry, where the config disagrees with what was found.
	ConfigLine string `json:"config_line,omitempty"`
}

// Sound reports whether the seat can be trusted as the config has it.
func (r *Result) Sound() bool { return r.Reachable && (r.ReturnsCalls || r.HostTools) }

// Seat makes the round trip.
func Seat(ctx context.Context, seats *seat.Roster, target config.SeatModel) Result {
	t := trip{seats: seats, target: target, request: firstRequest(target)}
	result := Result{HostTools: target.Seat.HostTools}
	failure := t.run(ctx, &result)
	result.describe(target.Seat, t.needs, failure)
	return result
}

type trip struct {
	seats   *seat.Roster
	target  config.SeatModel
	request *llm.Request
	// needs is the least mend that makes a real call of what the seat wrote. It is off if none does.
	needs config.Mend
}

func firstRequest(target config.SeatModel) *llm.Request {
	r := &llm.Request{
		Model: target.Model, MaxTokens: outputLimit,
		Messages: []llm.Message{{Parts: []llm.Part{{Text: rawjson.Str(prompt)}}}},
		Tools: []llm.Tool{{
			Name: rawjson.Str(toolName), Description: rawjson.Str("Returns a secret token."), Schema: []byte(`{"type":"object","properties":{}}`),
		}},
	}
	if ceiling := target.Seat.MaxTokens; ceiling > 0 {
		r.MaxTokens = min(r.MaxTokens, ceiling)
	}
	return r
}

func (t *trip) run(ctx context.Context, result *Result) *llm.Failure {
	reply, failure := t.ask(ctx)
	if failure != nil {
		result.Reachable = failure.Reason == llm.ReasonBadReply // it answered, perhaps with a call that cannot be run
		return failure
	}
	result.Reachable = true
	result.WritesCalls = t.readMarkup(reply)
	// A weak model may need to be made to. Not every server takes that, so a failure here says nothing.
	if quirks := t.target.Seat.Wire(t.target.Model, "", true).Quirks; !hasCall(reply) && !result.WritesCalls && !quirks.Refused(llm.RefusesForcedTool) {
		t.request.Choice.Mode = llm.ChoiceRequired
		reply, _ = t.ask(ctx)
		t.request.Choice.Mode = llm.ChoiceUnset
		result.WritesCalls = t.readMarkup(reply)
	}
	if result.ReturnsCalls = hasCall(reply); !result.ReturnsCalls {
		return nil
	}
	if slices.ContainsFunc(reply.Blocks, func(e llm.Event) bool { return e.Block == llm.Call && !isTool(e.Call.Name.Bytes()) }) {
		result.ReturnsCalls = false
		return llm.Fumble("it called a tool that was not offered")
	}
	token := rand.Text()[:10]
	t.request.Messages = append(t.request.Messages, answerCalls(reply, token)...)
	if reply, failure = t.ask(ctx); failure == nil {
		result.ReadsResults = slices.ContainsFunc(reply.Blocks, func(e llm.Event) bool { return strings.Contains(e.Text.String(), token) })
	}
	return failure
}

func (t *trip) ask(ctx context.Context) (*llm.Reply, *llm.Failure) {
	reply, failure := proxy.Ask(ctx, t.seats, t.target, t.request)
	if failure != nil && ctx.Err() != nil {
		failure = &llm.Failure{Reason: llm.ReasonTimeout}
	}
	return reply, failure
}

func hasCall(reply *llm.Reply) bool {
	return reply != nil && slices.ContainsFunc(reply.Blocks, func(e llm.Event) bool { return e.Block == llm.Call })
}

// answerCalls replays the reply, as a client would, and gives each of its calls the token.
func answerCalls(reply *llm.Reply, token string) []llm.Message {
	said, results := llm.Message{Role: llm.Assistant}, llm.Message{Role: llm.User}
	for _, block := range reply.Blocks {
		part := llm.Part{Kind: block.Block, Text: block.Text, Signature: block.Signature}
		if block.Block == llm.Call {
			part = llm.Part{Kind: llm.Call, ID: block.Call.ID, Name: block.Call.Name, Args: block.Text.Bytes()}
			results.Parts = append(results.Parts, llm.Part{Kind: llm.Result, ID: part.ID, Content: []llm.Part{{Text: rawjson.Str(token)}}})
		}
		said.Parts = append(said.Parts, part)
	}
	return []llm.Message{said, results}
}

func (r *Result) describe(s *config.Seat, needs config.Mend, failure *llm.Failure) {
	var trouble string
	if failure != nil {
		r.Reason = failure.Reason
		trouble = " " + report.Explain(route.Rung{Seat: s.Name, Reason: failure.Reason, Detail: failure.Detail, Cause: failure.Cause, Status: failure.Status})
	}
	switch {
	case !r.Reachable:
		r.Finding = "Gave no answer." + trouble
	case r.WritesCalls:
		r.describeWritten(needs, trouble)
	case !r.ReturnsCalls && r.HostTools:
		r.Finding = "Returns no tool calls, as the config expects of a host-tools seat." + trouble
	case !r.ReturnsCalls && failure != nil:
		r.Finding = "Returned no call that the caller could run." + trouble
	case !r.ReturnsCalls:
		r.Finding = "Answered in prose, with no call and no markup for one. If it is a bridge, it runs its own tools. " +
			"If it is a model server, it needs tool calling turned on instead, or a model that can call tools."
		r.ConfigLine = "host_tools: true"
	case !r.ReadsResults:
		r.Finding = "Returns tool calls, but did not repeat the tool's result." + trouble
	case r.HostTools:
		r.Finding = "Returns real tool calls and reads their results, yet is skipped as a host-tools seat."
		r.ConfigLine = "host_tools: false"
	default:
		r.Finding = "Returns real tool calls and reads their results."
	}
}
