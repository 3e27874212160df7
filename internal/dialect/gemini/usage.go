package gemini

import "proxyd/internal/rawjson"

// usage reads a chunk's usage. Unless it is final, its counts are running totals.
func (r *reader) usage(chunk rawjson.Value, final bool) {
	v, u := chunk.Get("usageMetadata"), &r.out.Usage
	tokens := func(key string) int64 { return max(v.Get(key).Int(), 0) }
	if prompt := tokens("promptTokenCount"); prompt > 0 {
		u.CacheRead = min(tokens("cachedContentTokenCount"), prompt)
		u.Input = prompt - u.CacheRead + tokens("toolUsePromptTokenCount")
	}
	if thoughts, answer := tokens("thoughtsTokenCount"), tokens("candidatesTokenCount"); thoughts+answer > 0 {
		u.Output, u.Reasoning = thoughts+answer, thoughts
	}
	total := v.Get("totalTokenCount")
	u.ReadTotal(total)
	u.ReadTier(v.Get("serviceTier"), v.Get("trafficType"))
	u.ReadBill(v) // a gateway's, in either place
	u.ReadBill(chunk.Get("usage"))
	r.out.Counted(final && (total.IsSet() || v.Get("candidatesTokenCount").IsSet()))
}

// grounding takes the searches that a candidate made, and the pages that they found. A stream may say them again.
func (r *reader) grounding(v rawjson.Value) {
	var searches int64
	for query := range v.Get("webSearchQueries").Items() {
		if len(query.Str()) > 0 {
			searches++
		}
	}
	r.out.Usage.Searches = max(r.out.Usage.Searches, searches)
	for found := range v.Get("groundingChunks").Items() {
		r.out.Cite(found.Get("web").Get("uri").Str(), found.Get("web").Get("title").Str())
	}
}
