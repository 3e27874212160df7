package conformance

import (
	"strings"
	"testing"

	"proxyd/internal/dialect/chat"
	"proxyd/internal/dialect/messages"
	"proxyd/internal/llm"
	si "proxyd/internal/standin"
)

// wordWith is a whole answer of one word, with the given members.
func wordWith(d si.Dialect, members string) string {
	return map[si.Dialect]string{
		si.Messages:  `{"content":[{"type":"text","text":"a"}],"stop_reason":"end_turn",`,
		si.Chat:      `{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}],`,
		si.Responses: `{"output":[{"type":"message","content":[{"text":"a"}]}],"status":"completed",`,
		si.Gemini:    `{"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"STOP"}],`,
	}[d] + members + `}`
}

// counts is a dialect's usage member, for IN and OUT tokens and MORE members.
func counts(d si.Dialect, in, out, more string) string {
	return strings.NewReplacer("IN", in, "OUT", out, "MORE", more).Replace(map[si.Dialect]string{
		si.Messages:  `"usage":{"input_tokens":IN,"output_tokens":OUTMORE}`,
		si.Chat:      `"usage":{"prompt_tokens":IN,"completion_tokens":OUTMORE}`,
		si.Responses: `"usage":{"input_tokens":IN,"output_tokens":OUTMORE}`,
		si.Gemini:    `"usageMetadata":{"promptTokenCount":IN,"candidatesTokenCount":OUTMORE}`,
	}[d])
}

func TestAllThatPricesAReplyIsRead(t *testing.T) {
	const twelveHours = `"cache_write_tokens":6,"cache_write_tokens_details":{"ttl_12h_tokens":4,"ttl_30m_tokens":2}`
	hidden := llm.Usage{Input: 10, Output: 90, Reasoning: 88}
	for _, c := range []struct {
		d             si.Dialect
		outer, inside string
		want          llm.Usage
	}{
		{si.Messages, ``, `"service_tier":"standard","speed":"fast"`, llm.Usage{Input: 10, Output: 2, Tier: "fast"}},
		{si.Messages, ``, `"service_tier":"priority","speed":"standard"`, llm.Usage{Input: 10, Output: 2, Tier: "priority"}},
		{si.Chat, `"service_tier":"flex",`, `"n":0`, llm.Usage{Input: 10, Output: 2, Tier: "flex"}},
		{si.Responses, `"service_tier":"priority",`, `"n":0`, llm.Usage{Input: 10, Output: 2, Tier: "priority"}},
		{si.Responses, `"service_tier":"default",`, `"n":0`, llm.Usage{Input: 10, Output: 2}},
		{si.Gemini, ``, `"trafficType":"ON_DEMAND_FLEX"`, llm.Usage{Input: 10, Output: 2, Tier: "flex"}},

		{si.Messages, ``, `"cache_creation_input_tokens":6,"cache_creation":{"ephemeral_1h_input_tokens":4}`, llm.Usage{Input: 10, CacheWrite: 6, CacheWriteLong: 4, Output: 2}},
		{si.Responses, ``, `"input_tokens_details":{` + twelveHours + `}`, llm.Usage{Input: 4, CacheWrite: 6, CacheWriteLong: 4, Output: 2}},
		{si.Chat, ``, `"prompt_tokens_details":{` + twelveHours + `}`, llm.Usage{Input: 4, CacheWrite: 6, CacheWriteLong: 4, Output: 2}},

		{si.Chat, ``, `"total_tokens":100`, hidden},
		{si.Responses, ``, `"total_tokens":100`, hidden},
		{si.Gemini, ``, `"totalTokenCount":100`, hidden},

		{si.Messages, ``, `"iterations":[{"type":"message","input_tokens":4,"output_tokens":1},{"type":"advisor_message","model":"sage","input_tokens":100,"output_tokens":20},` +
			`{"type":"message","input_tokens":6,"output_tokens":1}]`, llm.Usage{Input: 110, Output: 22, Guest: llm.Guest{Model: "sage", Input: 100, Output: 20}}},
		{si.Messages, ``, `"iterations":[{"type":"message","model":"first","input_tokens":9,"output_tokens":5},{"type":"fallback_message","model":"second","input_tokens":10,"output_tokens":2}]`,
			llm.Usage{Input: 19, Output: 7, Guest: llm.Guest{Model: "second", Input: 10, Output: 2}}},
		{si.Messages, ``, `"iterations":[{"type":"compaction","input_tokens":500,"output_tokens":50}]`, llm.Usage{Input: 510, Output: 52}},
	} {
		got := readBody(t, codecOf(c.d), wordWith(c.d, c.outer+counts(c.d, "10", "2", ","+c.inside)))
		same(t, string(c.d)+" "+c.outer+c.inside, got.Ending.Usage, c.want)
	}
}

func TestCostCountsBesideAnAnswerOrAnError(t *testing.T) {
	eachDialect(t, func(t *testing.T, d si.Dialect) {
		usage, want := counts(d, "10", "2", `,"cost":0.25`), llm.Usage{Input: 10, Output: 2, Billed: 250_000, HasBill: true}
		failed := `{"error":{"code":502},` + usage + `}`
		for name, got := range map[string]*reading{
			"answer": readBody(t, codecOf(d), wordWith(d, usage)), "error": readBody(t, codecOf(d), failed), "error event": readFrames(codecOf(d), failed),
		} {
			same(t, name, got.Usage, want)
			same(t, name+" is counted", got.HasInput && got.HasOutput, true)
			same(t, name+" failed", got.failure.Reason != "", name != "answer")
		}
	})
}

func TestUsageThatIsAllZeroIsMissing(t *testing.T) {
	eachDialect(t, func(t *testing.T, d si.Dialect) {
		got := readBody(t, codecOf(d), wordWith(d, counts(d, "0", "0", `,"cost":0`)))
		same(t, "input, output and bill", [3]bool{got.HasInput, got.HasOutput, got.Ending.Usage.HasBill}, [3]bool{})
		got = readBody(t, codecOf(d), wordWith(d, counts(d, "10", "0", "")))
		same(t, "input, and no output for an answer that has some", [2]bool{got.HasInput, got.HasOutput}, [2]bool{true, false})
	})
}

func TestStreamedCompactionCountsOnce(t *testing.T) {
	for _, totals := range []string{`"input_tokens":7,`, ``} {
		got := readFrames(messages.Dialect{}, `{"type":"message_start","message":{"usage":{"input_tokens":900,"output_tokens":1}}}`,
			`{"type":"message_delta","usage":{`+totals+`"output_tokens":3,"iterations":[{"type":"compaction","input_tokens":900,"output_tokens":40},`+
				`{"type":"message","input_tokens":7,"output_tokens":3}]}}`)
		same(t, "usage", got.Usage, llm.Usage{Input: 907, Output: 43})
	}
}

func TestUsageUnderGroqsOwnKey(t *testing.T) {
	got := readFrames(chat.Dialect{}, `{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}],"x_groq":{"usage":{"prompt_tokens":9,"completion_tokens":4}}}`)
	same(t, "usage", got.Ending.Usage, llm.Usage{Input: 9, Output: 4})
}
