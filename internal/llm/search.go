package llm

import "proxyd/internal/rawjson"

// WebSearch is how a request limits a vendor's web search.
type WebSearch struct {
	Allowed, Blocked []rawjson.Str // domains
	HasOptions       bool          // it has further options, which no other vendor shares
}

// OnlySearches reports whether the request's one tool is a vendor's web search.
func (r *Request) OnlySearches() bool { return len(r.Tools) == 1 && r.Tools[0].Search != nil }

// NewSearch reads a search's lists of domains, and notes whether the tool says any more.
func (r *Request) NewSearch(tool, allowed, blocked rawjson.Value) *WebSearch {
	search := &WebSearch{Allowed: r.Strings(allowed), Blocked: r.Strings(blocked)}
	for key, value := range tool.Members() {
		switch string(key.Bytes()) {
		case "type", "name", "filters", "allowed_domains", "blocked_domains", "excludeDomains", "exclude_domains":
		default:
			search.HasOptions = search.HasOptions || value.IsSet()
		}
	}
	return search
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
