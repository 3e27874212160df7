package llm

import (
	"slices"
	"strings"

	"proxyd/internal/rawjson"
)

// sign is wording or a code that tells a cause better than the status does.
type sign struct {
	cause    Cause
	statuses []int // the statuses under which it counts
	phrases  []string
	// codes could be part of a tool's or a field's name. The message of a 400 quotes those, so there they count only as the error's code.
	codes []string
}

// signs are tried in order.
func signs() []sign {
	invalid := []int{400, 413, 422}
	return []sign{
		{NoCredit, []int{400, 402, 403, 429}, []string{"credit balance is too low", "usage limits", "insufficient_quota", "credit_balance_exhausted",
			"available credits", "insufficient balance"}, []string{"spend_limit", "usage_limit_exceeded"}},
		{BadKey, invalid, []string{"api_key_invalid", "api key not valid", "incorrect api key", "failed_precondition", "organization_on_hold"}, nil},
		{TooLong, []int{400, 413, 422, 500}, []string{"prompt is too long", "context_length_exceeded", "maximum context length", "maximum prompt length",
			"input token count", "exceed_context_size", "exceeds the context window", "exceed context limit", "input is too long"}, nil},
		{BadSignature, []int{400, 404, 422}, []string{"`signature`", ".signature", "thinking signature", "thought signature", "thought_signature",
			"encrypted_content", "encrypted content", "bound to a different conversation", "redacted_thinking", "item with id 'rs_"}, nil},
		{Moderated, []int{400, 403}, []string{"was flagged", "content management policy"},
			[]string{"moderation", "content_policy", "content_filter", "bio_policy", "policy_violation"}},
		{Unsupported, invalid, []string{"unsupported", "not supported", "does not support", "doesn't support", "enable-auto-tool-choice",
			"previous_response_not_found", "data_residency_mismatch"}, nil},
		// llama.cpp answers 500 to what it cannot do.
		{Unsupported, []int{500}, []string{"image input is not supported", "unsupported tool type", "failed to parse tool call arguments",
			"failed to parse tools"}, nil},
	}
}

// wording is what an error says, in lower case: its codes, and those with all the rest.
type wording struct{ codes, all string }

func wordingOf(e rawjson.Value, said string) wording {
	details, metadata := e.Get("details"), e.Get("metadata")
	codes := strings.Join([]string{e.Get("type").Text(), e.Get("code").Text(), e.Get("status").Text(),
		details.Get("error_code").Text(), metadata.Get("error_type").Text()}, " ")
	// OpenRouter's message is often only "Provider returned error", and the provider's own is in raw.
	all := strings.Join([]string{codes, beforeEcho(said), clip(string(details.Raw())), beforeEcho(clip(metadata.Get("raw").Text()))}, " ")
	return wording{strings.ToLower(codes), strings.ToLower(all)}
}

// beforeEcho cuts a message where a validator starts to quote the request, since a prompt may hold any of the phrases.
func beforeEcho(said string) string {
	for _, mark := range []string{"input_value", "'input':", `"input":`, `\"input\":`, "'content':", `"content":`, `\"content\":`} {
		said, _, _ = strings.Cut(said, mark)
	}
	return said
}

func (s *sign) fits(status int, w wording) bool {
	if causeOfStatus(status) != BadRequest {
		w.codes = w.all
	}
	return slices.Contains(s.statuses, status) && (containsAny(w.all, s.phrases) || containsAny(w.codes, s.codes))
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func clip(text string) string {
	const longest = 2000
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}
