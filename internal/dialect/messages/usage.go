package messages

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// readUsage reads a usage object. Unless it is final, its output is a running total.
func (r *reader) readUsage(v rawjson.Value, final bool) {
	if v.Kind() != rawjson.Object {
		return
	}
	u := &r.out.Usage
	if iterations := v.Get("iterations"); iterations.First().IsSet() {
		r.readIterations(iterations, v)
	}
	raise(&r.counted, v)
	sum := r.counted.Plus(r.beside)
	sum.Searches, sum.Tier, sum.Guest, sum.Billed, sum.HasBill = u.Searches, u.Tier, u.Guest, u.Billed, u.HasBill
	*u = sum
	u.ReadTier(v.Get("speed"), v.Get("service_tier"))
	u.ReadSearches(v)
	u.ReadBill(v)
	output := v.Get("output_tokens")
	r.out.Counted(final && output.IsSet() && (output.Int() > 0 || r.out.OutputBytes() == 0))
}

// readIterations counts each entry once. The totals around them repeat some or all of the answering
// turns, and leave out the rest: a compaction, an advisor. Earlier totals may be those of any entry.
func (r *reader) readIterations(iterations, totals rawjson.Value) {
	const most = 1 << 40 // keeps the sums of any list from overflowing
	var turns, beside, guest llm.Usage
	var guestModel rawjson.Value
	for entry := range iterations.Items() {
		var usage llm.Usage
		if raise(&usage, entry); usage.Total() > most {
			continue
		}
		kind, model := entry.Get("type"), entry.Get("model")
		if kind.Is("message") || kind.Is("fallback_message") {
			turns = turns.Plus(usage)
		} else {
			beside = beside.Plus(usage)
		}
		if !kind.Is("message") && llm.IsModelName(model) && (!guestModel.IsSet() || bytes.Equal(model.Str(), guestModel.Str())) {
			guestModel, guest = model, guest.Plus(usage)
		}
	}
	if r.beside = beside; turns.Total() > 0 || totals.Get("input_tokens").Int() > 0 {
		r.counted = turns
	}
	r.out.Usage.Guest = llm.Guest{Model: guestModel.Text(), Input: guest.Input, CacheRead: guest.CacheRead, CacheWrite: guest.CacheWrite, Output: guest.Output}
}

// raise keeps the highest counts seen, since they are cumulative and some servers repeat them as zero.
func raise(usage *llm.Usage, v rawjson.Value) {
	usage.Input = max(usage.Input, v.Get("input_tokens").Int())
	usage.CacheRead = max(usage.CacheRead, v.Get("cache_read_input_tokens").Int())
	usage.CacheWrite = max(usage.CacheWrite, v.Get("cache_creation_input_tokens").Int())
	usage.CacheWriteLong = min(usage.CacheWrite, max(usage.CacheWriteLong, v.Get("cache_creation").Get("ephemeral_1h_input_tokens").Int()))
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
