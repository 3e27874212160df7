package report

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// wording says what went wrong, and what to change. Either may hold the placeholders that fill knows.
type wording struct{ text, remedy string }

const (
	needsRealCalls = "Give such requests a seat that returns real tool calls: name one, or add one to the fallbacks. If this seat does return them, set host_tools: false on it."
	needsProbe     = "Run `proxyd probe`, and check the seat's dialect and api_base."
)

// reasons has a row for each reason code but those of HTTP errors. One with no remedy takes its cause's.
var reasons = map[string]wording{
	route.ForeignTools: {"It runs tools itself, so it would only pretend to run the caller's own: {detail}.", needsRealCalls},
	route.ToolOwner:    {"It runs tools itself, and the caller said that it runs its own.", needsRealCalls},
	route.CannotCarry:  {"It cannot be given this part of the request: {detail}.", "Add a seat that can take it to the fallbacks, such as one of the client's own dialect."},
	route.Context:      {"Its context window is too small{aside}.", "Shorten the conversation, add a larger seat to the fallbacks, or set trim_history: true."},
	route.Private:      {"The request is private and this seat is not.", "Add a private seat to the ladder, or set private: true on this one if it is on your own machines."},
	route.NotAllowed:   {"It is not among this agent's models.", "Add the seat to this agent's models."},
	route.Budget:       {"It has a price, and {detail}.", "The budget resets at {date}; until then, raise the agent's cap or add a free seat to the fallbacks."},
	route.Cooling:      {"It was cooling until {time} because {cause}.", ""},
	route.Busy:         {"It already had as many requests as its max_concurrency allows.", "Raise the seat's max_concurrency, or put it in a pool with another."},
	route.Quota:        {"Its quota is past quota_ceiling_pct{aside}.", "Wait for the quota to reset{when}, or raise the seat's quota_ceiling_pct."},
	route.Sticky:       {"A failure had moved this task to {detail}, where it stays until the next prompt.", "To send every turn back to the first seat, remove sticky: task."},
	route.NoKey:        {"It has no key{aside}.", "Give the seat a key with api_key, api_key_env, api_key_file or api_key_cmd."},

	llm.ReasonConnect:     {"The connection to it failed{aside}.", "Check that the server is running at the seat's api_base."},
	llm.ReasonTimeout:     {"It took too long{aside}.", "If the seat is only slow, raise its ttfb_timeout_secs or read_timeout_secs."},
	llm.ReasonEmpty:       {"It answered 200 with nothing in it.", needsProbe},
	llm.ReasonBadReply:    {"Its reply could not be trusted{aside}.", needsProbe},
	llm.ReasonNoToolCall:  {"It was told to call a tool and answered only in prose.", "Run `proxyd probe`; if the seat runs tools itself, set host_tools: true on it."},
	llm.ReasonStreamError: {"Its reply broke off{aside}, and {cause}.", ""},
}

const failing = "it was failing or overloaded"

var causes = map[llm.Cause]wording{
	llm.RateLimited:  {"it was rate-limited", "Wait for the limit to pass, or put the seat in a pool with another account."},
	llm.NoCredit:     {"its account was out of credit", "Add credit to the seat's account."},
	llm.BadKey:       {"the credential was refused", "Check the credential; `proxyd check` says whose each seat uses."},
	llm.WrongRegion:  {"its provider does not serve this region", "Use a provider or an api_base that serves the region that proxyd runs in."},
	llm.Redirected:   {"it redirected the request, which proxyd does not follow", "Set the seat's api_base to the address that it redirects to; often that is https in place of http."},
	llm.NoModel:      {"the server has no such model or route", "Check the seat's api_model, api_base and dialect."},
	llm.TooLong:      {"the prompt was too long for it", "Set the seat's context_window, so that it is skipped without being dialled."},
	llm.BadSignature: {"it refused the reasoning in the history", ""},
	llm.Unsupported:  {"it does not support something in the request", "Read what the seat said, which `proxyd why` shows while the daemon runs; then name that in its quirks, or use a seat that supports it."},
	llm.BadRequest:   {"it found the request invalid", "Read what the seat said, which `proxyd why` shows while the daemon runs."},
	llm.Moderated:    {"it refused the request's content", ""},
	llm.Fumbled:      {"the model botched its answer", ""},
	llm.Unavailable:  {failing, "Look at the seat's own log or its provider's status; proxyd keeps trying it."},
}

// Explain says in one sentence why a rung lost. It is empty for one that did not, and may hold a caller's text, unescaped.
func Explain(r route.Rung) string {
	switch flaw, isFlaw := flawOf(r); {
	case r.Reason == "":
		return ""
	case isFlaw:
		return fill(flaw.text, r)
	case r.Limited:
		return fill("Its subscription has met a usage limit, which resets{when}.", r)
	case r.Cause == llm.BadKey && r.Status == http.StatusForbidden:
		return "It answered 403: the credential lacks permission for this, or something on the way blocked the request."
	}
	return fill(cmp.Or(reasons[r.Reason].text, "It answered {status}: {cause}."), r)
}

// Remedy says what to change so that a rung would not lose again, or "" if nothing would help.
func Remedy(r route.Rung) string {
	switch flaw, isFlaw := flawOf(r); {
	case r.Reason == "":
		return ""
	case isFlaw:
		return fill(flaw.remedy, r)
	case r.Limited:
		return "Wait for the reset, or add a seat with another account or an API key to the fallbacks."
	case r.Cause == route.TaskCap:
		return "Send a new prompt, which starts a new task, or raise the agent's task_cap_usd."
	case r.Reason == route.Budget && r.Until.IsZero(): // no cap was reached
		return "Bring the spend store back; /health says what is wrong with it."
	}
	return fill(cmp.Or(reasons[r.Reason].remedy, causes[r.Cause].remedy), r)
}

func fill(text string, r route.Rung) string {
	var aside, when string
	if !r.Until.IsZero() {
		when = " at " + route.ResetTime(r.Until)
	} else if r.Limited {
		when = " at a time that it did not give"
	}
	if r.Detail != "" {
		aside = " (" + r.Detail + ")"
	}
	return strings.NewReplacer(
		"{detail}", r.Detail, "{aside}", aside, "{status}", strconv.Itoa(r.Status), "{cause}", cmp.Or(causes[r.Cause].text, failing),
		"{time}", r.Until.UTC().Format("15:04:05 UTC"), "{date}", route.ResetTime(r.Until), "{when}", when,
	).Replace(text)
}
