package demo

import (
	"context"
	"fmt"
	"strings"
	"time"

	"proxyd/internal/standin"
)

// caller is an agent, in the dialect and with the tools of the client that it stands for.
type caller struct {
	agent   string
	dialect standin.Dialect
	tools   []string
}

// request is one request of the traffic.
type request struct {
	caller
	model  string
	tokens int // about how long the prompt is
	cue    string
	header string // sent with the value 1
}

// roundRequests is a round of traffic. The comments say what happens in the first.
func roundRequests() []request {
	var (
		claude   = caller{"claude-code", standin.Messages, []string{"Bash", "Read", "Edit", "TaskCreate", "mcp__docs__search"}}
		codex    = caller{"codex", standin.Responses, []string{"shell", "apply_patch"}}
		gemini   = caller{"gemini-cli", standin.Gemini, []string{"read_file", "run_shell_command"}}
		notebook = caller{"notebook", standin.Chat, []string{"Bash", "ipython"}}
		job      = caller{agent: "nightly-job", dialect: standin.Chat}
	)
	return []request{
		{caller: codex, model: "gpt-team", tokens: 60_000},
		{caller: job, model: "glm", tokens: 55_000}, // spends its cap
		{caller: gemini, model: "gemini-flash", tokens: 70_000},
		{caller: claude, model: "qwen-small", tokens: 45_000}, // context
		{caller: claude, model: Model, tokens: 30_000},
		{caller: codex, model: "gpt-team", tokens: 40_000}, // http_429, which cools the seat
		{caller: gemini, model: "glm", tokens: 9_000, cue: cueBreakOff},
		{caller: job, model: "qwen-small", tokens: 3_000},
		{caller: notebook, model: Model, tokens: 2_000, header: "x-sanctum-private"}, // no seat may take it
		{caller: claude, model: "claude-fable-5[1m]", tokens: 35_000},
		{caller: gemini, model: "gemini-flash", tokens: 20_000, cue: cueEmpty},
		{caller: claude, model: Model, tokens: 25_000, cue: cueOverload},
		{caller: gemini, model: "gemini-flash", tokens: 50_000},
		{caller: codex, model: "glm", tokens: 8_000, cue: cueOverload, header: "x-sanctum-no-fallback"},
		{caller: job, model: "glm", tokens: 4_000}, // budget
		{caller: claude, model: Model, tokens: 40_000},
		{caller: codex, model: "gpt-team", tokens: 45_000}, // cooling
		{caller: claude, model: Model, tokens: 42_000},
		{caller: notebook, model: Model, tokens: 6_000}, // foreign_tools
	}
}

// Round sends one round of traffic: several agents and dialects, and seats that lose in many ways.
// It rests before each request. Some are meant to be refused, so that is no error.
func (d *Demo) Round(ctx context.Context, rest time.Duration) error {
	for _, r := range roundRequests() {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := d.send(ctx, r); err != nil {
			return fmt.Errorf("the demo's request as %s: %w", r.agent, err)
		}
	}
	return nil
}

func (d *Demo) send(ctx context.Context, r request) error {
	client := d.client(r.agent, r.dialect)
	if r.header != "" {
		client = client.With(r.header, "1")
	}
	conversation := standin.Prompt(r.model, strings.Repeat("and ", r.tokens)+r.cue)
	conversation.Tools, conversation.MaxTokens, conversation.Stream = standin.Tools(r.tools...), 2048, true
	_, err := client.Send(ctx, conversation)
	return err
}
