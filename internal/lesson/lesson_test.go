package lesson

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"proxyd/internal/llm"
)

func refusal(message string) *llm.Failure {
	return llm.Classify(400, nil, fmt.Appendf(nil, `{"error":{"message":%q}}`, message), time.Time{})
}

func sent(change ...func(*llm.Request)) *Sent {
	r := &llm.Request{MaxTokens: 64000, Stream: true, Reasoning: llm.ReasoningRequest{Mode: llm.ReasoningOn, Effort: "high"}}
	r.Params[llm.Temperature], r.Params[llm.TopP] = []byte("0.5"), []byte("0.9")
	for _, c := range change {
		c(r)
	}
	quirks := &llm.Quirks{MaxTokensField: "max_tokens", Thinking: []string{llm.ThinkingEffort}, Efforts: llm.Efforts()}
	return &Sent{Request: r, Fit: &llm.Fit{Quirks: quirks}, Prompt: 10000, Betas: []string{"oauth-1", "fast-2", "wide-3"}}
}

func TestWhatARefusalTeaches(t *testing.T) {
	for message, want := range map[string]string{
		"Unknown argument: temperature":                                    "quirks: {refuses: [temperature]}",
		"`temperature` and `top_p` cannot both be given":                   "quirks: {refuses: [top_p_with_temperature]}",
		"stream_options: Extra inputs are not permitted":                   "quirks: {refuses: [stream_options]}",
		"system.0.cache_control: Extra inputs are not permitted":           "quirks: {refuses: [cache_control]}",
		"Unexpected value `fast-2` for the anthropic-beta header":          "quirks: {refused_betas: [fast-2]}",
		"invalid beta flag":                                                "quirks: {refused_betas: [fast-2, wide-3]}",
		"tiny does not support thinking":                                   "quirks: {thinking: [], efforts: []}",
		"reasoning_effort is not allowed":                                  "quirks: {efforts: []}",
		"Unexpected reasoning effort high. Use xhigh, medium or low.":      "quirks: {efforts: [low, medium]}",
		"max_tokens is at most 16,384":                                     "max_tokens: 16384",
		"maxOutputTokens must be from 1 (inclusive) to 8193 exclusive":     "max_tokens: 8192",
		"max_tokens is out of range":                                       "max_tokens: 8192",
		"Unsupported: 'max_tokens'. Use the other one instead.":            "quirks: {max_tokens_field: max_completion_tokens}",
		"Unrecognized request arguments: temperature, top_p":               "quirks: {refuses: [temperature, top_p]}",
		"These parameters are gone: temperature. Use top_p instead":        "quirks: {refuses: [temperature]}",
		"The maximum tokens you requested exceeds the model limit of 4096": "max_tokens: 4096",
		"Error code: 400 - max_tokens is too large for gpt-4o-2024-08-06":  "max_tokens: 8192",
		"Error code: 400 - 'max_tokens' is unsupported by o3-2025-04-16":   "quirks: {max_tokens_field: max_completion_tokens}",
		"max_tokens must be in the range 1-16,400":                         "max_tokens: 16400",
		"output_config: Extra inputs are not permitted":                    "quirks: {efforts: []}",
		"output_config.format: Extra inputs are not permitted":             "",
		"Unknown argument: seed":                                           "",
		"max_tokens: too small":                                            "",
		"tools.0.name is invalid":                                          "",
	} {
		got := ""
		if l, _ := Learn(refusal(message), sent()); l != nil {
			got = l.Config
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}

func TestARefusalNeedNotUseTheFieldsName(t *testing.T) {
	s := sent(func(r *llm.Request) { r.Params[llm.PresencePenalty] = []byte("1") })
	for message, want := range map[string]string{"Penalty is not enabled here": "presence_penalty", "Encrypted content is not supported here": "thinking"} {
		if l, _ := Learn(refusal(message), s); l == nil || l.What != want {
			t.Errorf("%s: got %+v, want %s", message, l, want)
		}
	}
}

func TestAnOverflowLowersTheOutputOnlyWhereThatCuresIt(t *testing.T) {
	for message, room := range map[string]int64{
		"The maximum context length is 65536 tokens, but you requested 76000 (12000 in the messages, 64000 in the completion)":                           53536,
		"input length and max_tokens exceed context limit: 190000 + 64000 > 200000":                                                                      10000,
		"'max_tokens' is too large: 64000. The maximum context length is 32768 and your request has 12000 input tokens":                                  20768,
		"Requested 76000 tokens, which exceeds the context window of 65536":                                                                              53536,
		"The maximum context length is 8192 tokens, but you requested 76000 (12000 in the messages, 64000 in the completion)":                            0,
		"The maximum context length is 65536 tokens. You requested about 76000 (9000 of text input, 3000 of tool input, 64000 in the output)":            53536,
		"The maximum context length is 65536 tokens. You requested 64000 output tokens and your prompt has at least 1537, for a total of at least 65537": 53036,
		"You passed 1537 input tokens and requested 64000. The context length is only 65536 tokens, so the maximum input length is 1536":                 53036,
		"The maximum context length is 65536 tokens. You requested 64000 output tokens and your prompt has 90000 characters, over 1536 input tokens":     53036,
		"Input of 9000 tokens is longer than the context length of 4096":                                                                                 0,
		"prompt is too long: 210000 tokens > 200000 maximum":                                                                                             0,
	} {
		s := sent()
		if l, _ := Learn(refusal(message), s); l != nil {
			l.Apply(s)
		}
		if got := s.Fit.MaxTokens; got > room || got < room*9/10 {
			t.Errorf("%s: the limit is %d, with room for %d", message, got, room)
		}
	}
}

func TestALessonCoversOnlyWhatWasRefused(t *testing.T) {
	temperature := func(value string) func(*llm.Request) {
		return func(r *llm.Request) { r.Params[llm.Temperature] = []byte(value) }
	}
	effort := func(level string) func(*llm.Request) { return func(r *llm.Request) { r.Reasoning.Effort = level } }
	for _, c := range []struct {
		message string
		later   func(*llm.Request)
		covered bool
	}{
		{"Unknown argument: temperature", temperature("1"), true},
		{"temperature must be 1", temperature("1"), false},
		{"temperature must be 1", temperature("0.5"), true},
		{"temperature 0.5 is too low", temperature("1"), false},
		{"thinking is not allowed unless tool_choice forces a call", effort("high"), true},
		{"thinking is not allowed unless tool_choice forces a call", func(r *llm.Request) { r.Choice.Mode = llm.ChoiceRequired }, false},
		{"temperature cannot be set when thinking is enabled", effort("none"), false},
		{"max_tokens over 4096 cannot stream", func(r *llm.Request) { r.Stream = false }, false},
		{"tiny does not support thinking", effort("low"), true},
		{"tiny does not support thinking", effort("none"), false},
		{"the effort high is not available", effort("low"), false},
		{"max_tokens is at most 16384", func(r *llm.Request) { r.MaxTokens = 100 }, false},
	} {
		l, _ := Learn(refusal(c.message), sent())
		if got := l.Apply(sent(c.later)); got != c.covered {
			t.Errorf("%s: covered is %t", c.message, got)
		}
	}
}

func TestACallerSeesTheRefusalOfItsOwnWords(t *testing.T) {
	own := sent()
	own.OwnWords = true
	if l, callers := Learn(refusal("Unknown argument: temperature"), own); l != nil || !callers {
		t.Errorf("got %+v, %t", l, callers)
	}
	if l, _ := Learn(refusal("Unknown argument: temperature"), sent()); l.Apply(own) {
		t.Error("another request's lesson changed them")
	}
	if l, _ := Learn(refusal("Unknown argument: stream_options"), own); l == nil {
		t.Error("the caller was blamed for what proxyd adds")
	}
}

func TestTheBookKeepsALessonForItsKeyAndAnHour(t *testing.T) {
	var book Book
	now, key := time.Unix(1e9, 0), Key{Agent: "ann", Seat: "a"}
	in := func(name string) func() [sha256.Size]byte {
		return func() [sha256.Size]byte { return sha256.Sum256([]byte(name)) }
	}
	for _, message := range []string{"Unknown argument: temperature", "cache_control is not allowed"} {
		l, _ := Learn(refusal(message), sent())
		book.Remember(key, in("one"), l, now)
	}
	got := fmt.Sprint(len(book.Recall(key, in("one"), now)), len(book.Recall(key, in("two"), now)),
		len(book.Recall(Key{Agent: "bo", Seat: "a"}, in("one"), now)), len(book.Recall(key, in("one"), now.Add(time.Hour))))
	if got != "2 1 0 0" {
		t.Errorf("got %s", got)
	}
	for i := range 2 * mostKeys {
		book.Remember(Key{Agent: fmt.Sprint(i)}, nil, new(Lesson), now)
	}
	if len(book.pages) > mostKeys {
		t.Errorf("it holds %d keys", len(book.pages))
	}
}

func TestAHistoryThatLacksReasoningTurnsThinkingOffOnlyInItsConversation(t *testing.T) {
	l, _ := Learn(refusal("messages.1.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`"), sent())
	if l == nil || l.What != "thinking" || !l.conversation {
		t.Errorf("got %+v", l)
	}
}
