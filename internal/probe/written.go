package probe

import (
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/markup"
	"proxyd/internal/rawjson"
	"proxyd/internal/report"
)

func isTool(name []byte) bool {
	return strings.EqualFold(strings.NewReplacer("_", "", "-", "").Replace(string(name)), strings.ReplaceAll(toolName, "_", ""))
}

// readMarkup reports whether a reply with no call has one written as text, which a bridge never gives.
// If the seat's config has such calls mended, it puts a real one in the text's place.
func (t *trip) readMarkup(reply *llm.Reply) bool {
	if reply == nil || hasCall(reply) {
		return false
	}
	var text []byte
	for _, block := range reply.Blocks {
		if block.Block == llm.Text {
			text = block.Text.AppendDecoded(text)
		}
	}
	if tags, rest, _ := markup.OpeningTags(text); tags != nil {
		_, text = (&markup.Splitter{Tags: tags}).Write(rest, true)
	}
	scanner := markup.Scanner{Offers: isTool, Bare: true}
	scanner.Write(text)
	found := scanner.Finish(&markup.Sources{})
	if len(found.Calls) == 0 || reply.Stop.Interrupts() {
		return found.Problem != "" || len(found.Calls) > 0 || markup.MayQuote(rawjson.AppendEscaped(nil, text))
	}
	if t.needs = config.MendOn; found.Bare {
		t.needs = config.MendFull
	}
	if s := t.target.Seat; s.Mend >= t.needs && !s.HostTools {
		call := llm.Event{Block: llm.Call, Call: &llm.CallHead{ID: rawjson.Str("call12345"), Name: rawjson.Str(toolName)}, Text: rawjson.Str("{}")}
		reply.Blocks = append(slices.DeleteFunc(reply.Blocks, func(e llm.Event) bool { return e.Block == llm.Text }), call)
	}
	return true
}

func (r *Result) describeWritten(needs config.Mend, trouble string) {
	r.Finding = "Writes its tool calls as text: it is no bridge, but its server does not parse them. " + report.NeedsToolParser
	switch {
	case r.HostTools:
		r.ConfigLine = "host_tools: false"
	case r.ReadsResults:
		r.Finding += " Until then, proxyd makes real calls of them."
	case r.ReturnsCalls:
		r.Finding += " proxyd made a real call of this one, but the seat did not repeat the tool's result." + trouble
	case needs == config.MendOff:
		r.Finding += " What it wrote was not a whole call of the tool at the end of its answer, so proxyd cannot mend it."
	case needs == config.MendOn:
		r.ConfigLine = "mend: true"
	default:
		r.ConfigLine = "mend: full"
	}
}
