package demo

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"proxyd/internal/standin"
)

// configText takes the port and the entries of the seats.
const configText = `# Every seat is a stand-in inside the demo, and no price is really paid.
# Edits apply within two seconds. The file is removed when the demo ends.
port: %d
models:
%smodel_aliases:
  "claude-fable-*": claude-fable-5
fallbacks:
  claude-fable-5: [claude-best-pro, gemini-best-pro, grok-best]
  gpt-team: [glm, grok-best]
  gemini-flash: [glm, grok-best]
  glm: [workstation]
  qwen-small: [glm]
agents:
  claude-code: {daily_cap_usd: 5}
  codex: {daily_cap_usd: 2, monthly_cap_usd: 40}
  gemini-cli: {daily_cap_usd: 1}
  nightly-job: {daily_cap_usd: 0.05}
  notebook: {}
`

// A cue is text in a prompt that makes a seat misbehave, if its script looks for it.
const (
	cueOverload = "(overloaded)"
	cueEmpty    = "(empty)"
	cueBreakOff = "(breaks off)"
	cueTextCall = "(writes its call as text)"
	cueCutCall  = "(cuts its call short)"
)

// seatSpec is a seat of the demo.
type seatSpec struct {
	name     string
	dialect  standin.Dialect
	bridge   bool
	settings string
	script   standin.Script
}

func seatSpecs() []seatSpec {
	const ms = time.Millisecond
	overloaded := standin.Status(529, "").Delay(40 * ms)
	glm := answer("glm", 90*ms)
	return []seatSpec{
		{name: Model, dialect: standin.Chat, bridge: true, script: onCue(cueOverload, overloaded, answer(Model, 45*ms))},
		{name: "claude-best-pro", dialect: standin.Messages, bridge: true, script: answer("claude-best-pro", 70*ms)},
		{name: "gemini-best-pro", dialect: standin.Chat, bridge: true, script: answer("gemini-best-pro", 60*ms)},
		{name: "grok-best", dialect: standin.Chat, script: answer("grok-best", 55*ms)},
		{name: "gpt-team", dialect: standin.Responses, settings: "price: {input: 2, output: 10}", script: rateLimited(answer("gpt-team", 80*ms))},
		{
			name: "gemini-flash", dialect: standin.Gemini, settings: "price: {input: 0.5, output: 3}",
			script: onCue(cueEmpty, standin.Empty().Delay(30*ms), answer("gemini-flash", 35*ms)),
		},
		{
			name: "glm", dialect: standin.Chat, settings: "price: {input: 1, output: 4}",
			script: onCue(cueOverload, overloaded, onCue(cueBreakOff, glm.Unfinished(), onCue(cueCutCall, standin.Say(standin.Call("call_1", "Bash", arguments)), glm))),
		},
		{name: "workstation", dialect: standin.Chat, settings: "private: true", script: answer("workstation", 110*ms)},
		{
			name: WeakModel, dialect: standin.Chat, settings: "context_window: 16000",
			script: onCue(cueTextCall, writes(wholeCall), onCue(cueCutCall, writes(cutCall), answer(WeakModel, 25*ms))),
		},
	}
}

func (s seatSpec) entry(url string) string {
	text := fmt.Sprintf("name: %s, provider: local, dialect: %s, api_base: %q, host_tools: %t", s.name, s.dialect, url, s.bridge)
	if s.settings != "" {
		text += ", " + s.settings
	}
	return "  - {" + text + "}\n"
}

// answer names the seat that gives it, and reports a usage that follows the request's size.
func answer(seat string, delay time.Duration) standin.Script {
	return standin.Func(func(r *standin.Request) standin.Script {
		text := "Hello from the stand-in for " + seat + "."
		usage := standin.Usage{Input: len(r.Body) / 4, Output: len(text) / 4}
		return standin.Answer{Blocks: []standin.Block{standin.Text(text)}, Usage: usage}.Script().Delay(delay)
	})
}

func onCue(cue string, cued, otherwise standin.Script) standin.Script {
	return standin.Func(func(r *standin.Request) standin.Script {
		if strings.Contains(r.Text(), cue) {
			return cued
		}
		return otherwise
	})
}

// rateLimited hits a rate limit at its second request and at every twelfth after that, so that
// the seat is cooling from the start, and answers for a while once the cooldown has been ended.
func rateLimited(serve standin.Script) standin.Script {
	var requests atomic.Int64
	return standin.Func(func(*standin.Request) standin.Script {
		if requests.Add(1)%12 == 2 {
			return standin.Status(http.StatusTooManyRequests, "").Header("Retry-After", "240").Delay(25 * time.Millisecond)
		}
		return serve
	})
}
