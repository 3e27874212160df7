package report

import (
	"proxyd/internal/llm"
	"proxyd/internal/reply"
	"proxyd/internal/route"
)

// NeedsToolParser is the remedy for calls that are written as text.
const NeedsToolParser = "Turn on the server's tool parser (llama-server: --jinja; vLLM: --enable-auto-tool-choice with --tool-call-parser)."

const (
	needsProbedParser = NeedsToolParser + " `proxyd probe` shows whether it works."
	needsBetter       = "If this happens often, put a stronger model ahead of this seat."
	needsEndCommit    = " With commit: end, proxyd can turn to another seat even after an answer has begun."
)

// flaws has a row for each reason for which a whole answer can be found wanting.
var flaws = map[string]wording{
	reply.TextCall:     {"It wrote a tool call as text, which could not safely be made a real one{aside}.", needsProbedParser},
	llm.ReasonLoop:     {"It kept repeating itself{aside}.", "Check the server's sampling settings and context size, or use a stronger model." + needsEndCommit},
	llm.ReasonEmpty:    {"It gave no answer{aside}.", "Check that the server's chat template and its parsers suit the model. " + needsBetter},
	llm.ReasonBadReply: {"Its model botched the answer{aside}.", needsBetter},
	reply.BadArguments: {"It called a tool with arguments that break the tool's schema.", "Set mend: true in place of full to let the agent correct such calls, or use a stronger model."},
	reply.BadOutput:    {"Its structured output was not what was asked for{aside}.", "Use a server that enforces the schema, or a stronger model."},
}

var mends = map[string]wording{
	reply.TextCall:     {"It wrote a tool call as text, and proxyd made a real call of it.", needsProbedParser},
	reply.ThinkTags:    {"It wrote its reasoning into the answer, and proxyd set it apart.", "Turn on the server's reasoning parser (llama-server: --reasoning-format; vLLM: --reasoning-parser)."},
	reply.ToolName:     {"It misspelt a tool's name, and proxyd put in the only one that fits.", needsBetter},
	reply.Arguments:    {"A call's arguments were in the wrong form, and proxyd put them in the right one.", "Check that the server's tool parser suits the model."},
	reply.FencedOutput: {"Its structured output came in a code fence, which proxyd took off.", "Use a server that enforces the schema."},
}

var doubts = map[string]wording{
	llm.ReasonEmpty:    {"It stopped with no text and no call, and that was passed on.", "After a tool's result this may be meant. Otherwise, add a fallback."},
	llm.ReasonBadReply: {"It called a tool that it was not offered. The call was passed on, for the agent to object to.", needsBetter + needsEndCommit},
	reply.BadArguments: {"A call's arguments break the tool's schema. The call was passed on, for the agent to object to.", "With mend: full and a fallback, such a call goes to the next seat instead."},
	reply.BadOutput:    {"Its structured output does not parse or fit its schema, and was passed on.", "With mend: full and a fallback, the next seat answers instead."},
	reply.UnreadPrompt: {"It reported reading under a third of the prompt, so the server may have cut the rest.", "Raise the server's context size, and set the seat's context_window to match."},
	reply.UnknownStop:  {"It gave no stop reason that proxyd knows, so the answer may not be finished.", "Check the end of the answer, and the server's log."},
}

// flawOf returns the wording for a rung whose answer was flawed.
func flawOf(r route.Rung) (wording, bool) {
	w, found := flaws[r.Reason]
	return w, found && r.Cause == llm.Fumbled
}

// Remark is a mend or a doubt, in words.
type Remark struct {
	Code   string `json:"code"`
	Doubt  bool   `json:"doubt,omitempty"`
	Text   string `json:"text"`
	Remedy string `json:"remedy"`
}

// Remarks lists the mends of a record's answer, and then the doubts.
func Remarks(rec *route.Record) (remarks []Remark) {
	for _, code := range rec.Mended {
		remarks = append(remarks, Remark{code, false, mends[code].text, mends[code].remedy})
	}
	for _, code := range rec.Doubts {
		remarks = append(remarks, Remark{code, true, doubts[code].text, doubts[code].remedy})
	}
	return remarks
}
