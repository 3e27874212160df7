package llm

import "proxyd/internal/rawjson"

// WebSearch is how a request limits a vendor's web search.
type WebSearch struct {
	Allowed, Blocked []rawjson.Str // domains
}

// OnlySearches reports whether the request's one tool is a vendor's web search.
func (r *Request) OnlySearches() bool { return len(r.Tools) == 1 && r.Tools[0].Search != nil }

// NewSearch reads a search's lists of domains.
func (r *Request) NewSearch(allowed, blocked rawjson.Value) *WebSearch {
	return &WebSearch{Allowed: r.Strings(allowed), Blocked: r.Strings(blocked)}
}

// WriteList writes a member that lists the texts, if there are any.
func WriteList(w *rawjson.Writer, key string, texts []rawjson.Str) {
	if len(texts) == 0 {
		return
	}
	w.Key(key).Lit(`[`)
	for _, text := range texts {
		w.Str(text)
	}
	w.Lit(`]`)
}
