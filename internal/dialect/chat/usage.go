package chat

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func (r *reader) readUsage(v rawjson.Value) {
	if v.Kind() != rawjson.Object {
		return
	}
	usage := &r.out.Usage
	usage.ReadBill(v)
	// Servers that do not count send zeros, which must not pass for a free request.
	if prompt := count(v.Get("prompt_tokens")); prompt > 0 {
		detail := v.Get("prompt_tokens_details")
		usage.CacheRead = min(max(count(detail.Get("cached_tokens")), count(v.Get("prompt_cache_hit_tokens"))), prompt)
		usage.CacheWrite = min(count(detail.Get("cache_write_tokens")), prompt-usage.CacheRead)
		usage.Input = prompt - usage.CacheRead - usage.CacheWrite
		r.out.HasInput = true
	}
	output, reasoning := count(v.Get("completion_tokens")), count(v.Get("completion_tokens_details").Get("reasoning_tokens"))
	if r.quirks.OutputExcludesReasoning {
		output += reasoning
	}
	if output > 0 {
		usage.Output, usage.Reasoning = output, min(reasoning, output)
		r.counted = true
	}
}

func count(v rawjson.Value) int64 { return max(v.Int(), 0) }

func writeUsage(w *rawjson.Writer, u llm.Usage) {
	w.Lit(`"usage":{"prompt_tokens":`).Int(u.Prompt()).Lit(`"completion_tokens":`).Int(u.Output).Lit(`"total_tokens":`).Int(u.Total())
	w.Lit(`"prompt_tokens_details":{"cached_tokens":`).Int(u.CacheRead).Lit(`"cache_write_tokens":`).Int(u.CacheWrite).Lit(`}`)
	w.Lit(`"completion_tokens_details":{"reasoning_tokens":`).Int(u.Reasoning).Lit(`}}`)
}
