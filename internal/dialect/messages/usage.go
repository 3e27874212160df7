package messages

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func (r *reader) readUsage(v rawjson.Value, final bool) {
	raise(&r.counted, v)
	if iterations := v.Get("iterations"); iterations.IsSet() {
		r.compacted = llm.Usage{}
		for iteration := range iterations.Items() {
			if iteration.Get("type").Is("compaction") { // billed, and not among the other counts
				var usage llm.Usage
				raise(&usage, iteration)
				r.compacted = r.compacted.Plus(usage)
			}
		}
	}
	r.out.Usage = r.counted.Plus(r.compacted)
	r.out.HasInput = r.counted.Prompt() > 0
	r.out.HasOutput = r.out.HasOutput || final && v.Get("output_tokens").IsSet()
}

// raise keeps the highest counts seen, since they are cumulative and some servers repeat them as zero.
func raise(usage *llm.Usage, v rawjson.Value) {
	usage.Input = max(usage.Input, v.Get("input_tokens").Int())
	usage.CacheRead = max(usage.CacheRead, v.Get("cache_read_input_tokens").Int())
	usage.CacheWrite = max(usage.CacheWrite, v.Get("cache_creation_input_tokens").Int())
	usage.Output = max(usage.Output, v.Get("output_tokens").Int())
	usage.Reasoning = min(usage.Output, max(usage.Reasoning, v.Get("output_tokens_details").Get("thinking_tokens").Int()))
}

func writeUsage(w *rawjson.Writer, usage llm.Usage) {
	w.Lit(`"usage":{"input_tokens":`).Int(usage.Input)
	w.Lit(`"cache_creation_input_tokens":`).Int(usage.CacheWrite).Lit(`"cache_read_input_tokens":`).Int(usage.CacheRead)
	w.Lit(`"output_tokens":`).Int(usage.Output)
	if usage.Reasoning > 0 {
		w.Lit(`"output_tokens_details":{"thinking_tokens":`).Int(usage.Reasoning).Lit(`}`)
	}
	w.Lit(`}`)
}
