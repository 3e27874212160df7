package translate

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// How proxyd's two banners start. Each is one line and a blank line, which clients replay as the assistant's words.
const (
	RouteBanner    = "[sanctum-proxy] ROUTE "
	DegradedBanner = "[sanctum-proxy] ⚠ DEGRADED CONTEXT "
)

// withoutBanners returns the end of text: the seat's own words.
func withoutBanners(text rawjson.Str) rawjson.Str {
	for {
		rest, found := text.CutPrefix(RouteBanner)
		if !found {
			rest, found = text.CutPrefix(DegradedBanner)
		}
		if !found {
			return text
		}
		text, _ = rest.CutLine().CutPrefix("\n")
	}
}

// isBillingLine recognises the block that heads Claude Code's system prompt and differs in each request.
func isBillingLine(part *llm.Part) bool {
	rest, found := part.Text.CutPrefix("x-anthropic-billing-header:")
	return found && rest.CutLine().IsBlank()
}
