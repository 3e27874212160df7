package chat

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// readUsage reads the usage of a chunk or a whole reply. Unless it is final, its counts may be running totals.
func (r *reader) readUsage(root rawjson.Value, final bool) {
	v := root.Get("usage")
	if v.Kind() != rawjson.Object {
		if v = root.Get("x_groq").Get("usage"); v.Kind() != rawjson.Object {
			return
		}
	}
	usage := &r.out.Usage
	if prompt := count(v.Get("prompt_tokens")); prompt > 0 {
		detail := v.Get("prompt_tokens_details")
		cached := max(count(detail.Get("cached_tokens")), // and as DeepSeek, Mistral and Moonshot name it
			count(v.Get("prompt_cache_hit_tokens")), count(v.Get("num_cached_tokens")), count(v.Get("cached_tokens")))
		usage.CacheRead = min(cached, prompt)
		usage.CacheWrite = min(count(detail.Get("cache_write_tokens")), prompt-usage.CacheRead)
		usage.CacheWriteLong = min(count(detail.Get("cache_write_tokens_details").Get("ttl_12h_tokens")), usage.CacheWrite)
		usage.Input = prompt - usage.CacheRead - usage.CacheWrite
	}
	output, reasoning := count(v.Get("completion_tokens")), count(v.Get("completion_tokens_details").Get("reasoning_tokens"))
	if r.quirks.OutputExcludesReasoning {
		output += reasoning
	}
	if output > 0 {
		usage.Output, usage.Reasoning = output, min(reasoning, output)
	}
	usage.ReadTotal(v.Get("total_tokens"))
	if reasoning > 0 { // the total may have shown what was named here, and left out of the output
		usage.Reasoning = min(reasoning, usage.Output)
	}
	usage.ReadTier(root.Get("service_tier"))
	usage.ReadSearches(v)
	usage.ReadBill(v)
	r.out.Counted(final)
}

func count(v rawjson.Value) int64 { return max(v.Int(), 0) }

func writeUsage(w *rawjson.Writer, u llm.Usage) {
	w.Lit(`"usage":{"prompt_tokens":`).Int(u.Prompt()).Lit(`"completion_tokens":`).Int(u.Output).Lit(`"total_tokens":`).Int(u.Total())
	w.Lit(`"prompt_tokens_details":{"cached_tokens":`).Int(u.CacheRead).Lit(`"cache_write_tokens":`).Int(u.CacheWrite).Lit(`}`)
	w.Lit(`"completion_tokens_details":{"reasoning_tokens":`).Int(u.Reasoning).Lit(`}}`)
}
