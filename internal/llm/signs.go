package llm

import (
	"net/http"
	"slices"
	"strings"
)

// sign is wording or a code that tells a cause better than the status does. No answer hangs on one:
// an error that shows none still moves the ladder on.
type sign struct {
	cause    Cause
	statuses []int // the statuses under which it counts
	phrases  []string
	// codes could be part of a tool's or a field's name. The message of a 400 quotes those, so there they count only as the error's code.
	codes []string
	sense func(*Complaint) bool
}

// signs are tried in order.
func signs() []sign {
	invalid := []int{400, 413, 422}
	return []sign{
		{cause: Unsupported, statuses: []int{402}, phrases: []string{"fewer max_tokens"}}, // OpenRouter: a smaller request would pass
		{cause: NoCredit, statuses: []int{400, 402, 403, 429},
			phrases: []string{"credit balance is too low", "usage limits", "out of extra usage", "available credits", "insufficient balance",
				"insufficient credit", "budget has been exceeded"},
			codes: []string{"insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit_exceeded"}},
		{cause: WrongRegion, statuses: []int{403}, phrases: []string{"region", "country", "territory", "your location", "user location"}},
		{cause: WrongRegion, statuses: []int{400}, phrases: []string{"location is not supported", "unsupported countries"}},
		{cause: BadKey, statuses: invalid, phrases: []string{"api key not valid", "incorrect api key", "invalid api key", "api key expired", "organization has been disabled"},
			codes: []string{"api_key_invalid", "failed_precondition", "organization_on_hold"}},
		{cause: BadKey, statuses: []int{400, 403}, phrases: []string{"account was flagged", "key was flagged", "organization was flagged"}},
		// An error inside a 200 stands for a 502 if it has no code, as LM Studio's have none.
		{cause: TooLong, statuses: []int{400, 413, 422, 500, 502}, sense: isOverflow, phrases: []string{"context_length_exceeded", "exceed_context_size", "input token count"}},
		{cause: BadSignature, statuses: []int{400, 404, 422}, sense: isAboutReplayedReasoning,
			phrases: []string{"`signature`", ".signature", "encrypted_content", "encrypted content", "bound to a different conversation", "item with id 'rs_"}},
		{cause: Moderated, statuses: []int{400, 403},
			phrases: []string{"was flagged", "content management policy", "content filtering policy", "content exists risk", "unsafe or sensitive content",
				"content violates"},
			codes: []string{"moderation", "content_filter", "content_policy", "policy_violation", "data_inspection_failed"}},
		{cause: Moderated, statuses: []int{400}, codes: []string{"_policy "}}, // under a 403, a policy may as well be one of access
		{cause: Unsupported, statuses: invalid, phrases: []string{"unsupported", "not supported", "does not support", "doesn't support", "enable-auto-tool-choice"},
			codes: []string{"previous_response_not_found", "data_residency_mismatch"}},
		// llama.cpp answers 500 to what it cannot do.
		{cause: Unsupported, statuses: []int{500}, phrases: []string{"image input is not supported", "unsupported tool type", "failed to parse tool call arguments",
			"failed to parse tools", "jinja exception"}},
	}
}

func (c *Complaint) cause(status int) Cause {
	codes := c.Codes
	if causeOfStatus(status) != BadRequest && status != http.StatusRequestEntityTooLarge {
		codes += c.Text
	}
	for _, s := range signs() {
		if slices.Contains(s.statuses, status) && (containsAny(c.Codes+c.Text, s.phrases...) || containsAny(codes, s.codes...) || s.sense != nil && s.sense(c)) {
			return s.cause
		}
	}
	return causeOfStatus(status)
}

// isOverflow knows an overflow by its sense: a prompt, or a count of tokens, that is too much for a context, window or length.
func isOverflow(c *Complaint) bool {
	words := slices.Concat(c.words(), strings.FieldsFunc(c.Codes, func(r rune) bool { return r == '_' || r == ' ' }))
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	prompt := has("prompt", "prompts", "input", "inputs", "conversation", "history", "messages")
	tokens := has("tokens", "token") && (prompt || !containsAny(c.Text, "output", "completion", "max_tokens", "max tokens", "maximum tokens", "budget"))
	bound := has("context", "window", "length", "max_model_len", "max_seq_len", "n_ctx")
	excess := containsAny(c.Codes+c.Text, "exceed", "too long", "longer than", "too large", "too big", "too many", "greater", "larger", "more than", "less than",
		"at most", ">", "<=", "overflow", "not fit", "'t fit") || has("over", "maximum", "max", "limit", "full", "beyond", "past", "only", "reduce", "range")
	if has("context") { // that word leaves less doubt, so two sizes side by side are enough
		excess = excess || has("reached", "above", "outgrown", "outgrew", "insufficient", "exhausted", "surpasses") || tokens && countSizes(words) > 1
	}
	switch {
	case has("deadline") || isAboutRate(c):
		return false
	case has("context") && has("window", "length", "size", "limit", "overflow", "overflows"), (prompt || tokens) && bound, prompt && tokens:
		return excess
	case (prompt || has("context")) && containsAny(c.Text, "is too long", "are too long", "prompt too long", "input too long", "context too long"):
		return true
	}
	return tokens && containsAny(c.Text, "too many", " > ", "model token limit", "model's token limit")
}

func countSizes(words []string) (n int) {
	for _, word := range words {
		if len(word) >= len("1024") && strings.Trim(word, "0123456789") == "" {
			n++
		}
	}
	return n
}

// isAboutRate tells tokens in a span of time from tokens in a window.
func isAboutRate(c *Complaint) bool {
	return containsAny(c.Codes+c.Text, "per min", "per hour", "per day", "daily ", "monthly ", "rate limit", "rate_limit")
}

// isAboutReplayedReasoning tells reasoning in the history from the request to reason.
func isAboutReplayedReasoning(c *Complaint) bool {
	text := c.Param + " " + c.Text
	return containsAny(text, "redacted_thinking", "reasoning_content", "reasoning_details") ||
		containsAny(text, "thinking", "thought", "reasoning") && containsAny(text, "signature", " block", "item ", "encrypted", "messages.", "messages[", "input[")
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
