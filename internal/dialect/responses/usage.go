package responses

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// readUsage reads what a response, or an error in its place, says of the model and the bill.
func readUsage(out *llm.Sequencer, response rawjson.Value) {
	count := func(v rawjson.Value) int64 { return max(v.Int(), 0) }
	u, usage := &out.Usage, response.Get("usage")
	out.ServedBy(response.Get("model"))
	u.ReadTier(response.Get("service_tier"))
	u.Searches = max(u.Searches, response.Get("tool_usage").Get("web_search").Get("num_requests").Int())
	if usage.Kind() != rawjson.Object {
		return
	}
	if input := count(usage.Get("input_tokens")); input > 0 {
		details := usage.Get("input_tokens_details")
		u.CacheRead, u.CacheWrite = count(details.Get("cached_tokens")), count(details.Get("cache_write_tokens"))
		u.CacheWriteLong = min(count(details.Get("cache_write_tokens_details").Get("ttl_12h_tokens")), u.CacheWrite)
		u.Input = max(input-u.CacheRead-u.CacheWrite, 0)
	}
	if output := count(usage.Get("output_tokens")); output > 0 {
		u.Output, u.Reasoning = output, min(count(usage.Get("output_tokens_details").Get("reasoning_tokens")), output)
	}
	u.ReadTotal(usage.Get("total_tokens"))
	u.ReadSearches(usage)
	u.ReadBill(usage)
	out.Counted(usage.Get("output_tokens").IsSet() && !isRunning(response.Get("status")))
}

// readSearch takes from a finished item the web search that it made, or the pages that it cites.
func (r *reader) readSearch(item rawjson.Value) {
	for part := range item.Get("content").Items() {
		for note := range part.Get("annotations").Items() {
			r.cite(note)
		}
	}
	if !item.Get("type").Is("web_search_call") {
		return
	}
	action := item.Get("action")
	for source := range action.Get("sources").Items() {
		r.cite(source)
	}
	// Opening a page, or looking in one, has no fee.
	if kind := action.Get("type"); (kind.Is("search") || !kind.IsSet()) && !item.Get("status").Is("failed") {
		r.searches++
		r.out.Usage.Searches = max(r.out.Usage.Searches, r.searches)
	}
}

func (r *reader) cite(page rawjson.Value) { r.out.Cite(page.Get("url").Str(), page.Get("title").Str()) }
