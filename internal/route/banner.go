package route

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// Banner is the text that would open the candidate's answer, after the rungs that have lost, or "".
func (p *Plan) Banner(c *Candidate, lost []Rung) string {
	r := p.Request
	if p.Operation != llm.Generate || r.Format.Kind != llm.FormatText || r.Choice.Forced() {
		return ""
	}
	var banner string
	if !c.Home && !p.Caller.NoBanner && !p.Kind.IsSide() && p.Fresh {
		banner = fmt.Sprintf("%s%s → %s (%s · %s) · via %s\n\n", translate.RouteBanner,
			Printable(r.Model), Printable(c.Seat.Name), c.Seat.Provider, Printable(c.Model), losses(lost, true))
	}
	if trim := c.Trim; trim != nil {
		banner += fmt.Sprintf("%s· %d→%d tok (cap %d) · actions=[cut %d middle messages] · double-check facts\n\n",
			translate.DegradedBanner, trim.Before, trim.After, trim.Cap, trim.Messages)
	}
	return banner
}

// IsFreshPrompt reports whether the request ends on something that a person has just typed.
func IsFreshPrompt(r *llm.Request) bool {
	onlyVendorTools := len(r.Tools) > 0 && !slices.ContainsFunc(r.Tools, func(t llm.Tool) bool { return t.Kind != llm.Vendor })
	if onlyVendorTools || r.MaxTokens == 1 { // Claude Code's web search, and its test of a model
		return false
	}
	last := lastTurn(r)
	return last != nil && last.Role == llm.User && !llm.Has(last.Parts, llm.Result) && isTypedByPerson(last.Parts)
}

// lastTurn returns the last message that is not a system one, or nil.
func lastTurn(r *llm.Request) *llm.Message {
	for i := range slices.Backward(r.Messages) {
		if r.Messages[i].Role != llm.System {
			return &r.Messages[i]
		}
	}
	return nil
}

const compactionOrder = "CRITICAL: Respond with TEXT ONLY"

// isTypedByPerson tells a prompt from what Claude Code writes in the user's name: its order to
// compact, the summary that follows, and notices.
func isTypedByPerson(parts []llm.Part) bool {
	for _, part := range slices.Backward(parts) {
		if part.Kind != llm.Text {
			return true
		}
		text := strings.TrimSpace(string(withoutReminders(part.Text.Bytes())))
		if text != "" {
			return !strings.HasPrefix(text, compactionOrder) && !strings.HasPrefix(text, "This session is being continued")
		}
	}
	return false
}

func withoutReminders(text []byte) []byte {
	for {
		rest, found := bytes.CutPrefix(bytes.TrimSpace(text), []byte("<system-reminder>"))
		if !found {
			return text
		}
		_, text, _ = bytes.Cut(rest, []byte("</system-reminder>"))
	}
}
