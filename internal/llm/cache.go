package llm

import (
	"iter"
	"strings"

	"proxyd/internal/rawjson"
)

// CacheMarkers yields each cache_control of the request. Messages has the field, and gateways take it in other dialects too.
func (r *Request) CacheMarkers() iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		markersIn(r.Root, yield, "system", "tools", "messages", "input")
	}
}

func markersIn(holder rawjson.Value, yield func(rawjson.Value) bool, lists ...string) bool {
	if marker := holder.Lookup(RefusesCacheMarkers); marker.IsSet() && !yield(marker) {
		return false
	}
	for _, key := range lists {
		for item := range holder.Lookup(key).Items() {
			if !markersIn(item, yield, "content") {
				return false
			}
		}
	}
	return true
}

// WantsLongCache reports whether the request asks for its prompt to be cached for an hour or more.
func (r *Request) WantsLongCache() bool {
	if !r.Root.MayHoldKey("ttl") {
		return false
	}
	inHours := func(ttl rawjson.Value) bool { return strings.HasSuffix(ttl.Text(), "h") }
	for marker := range r.CacheMarkers() {
		if inHours(marker.Lookup("ttl")) {
			return true
		}
	}
	return inHours(r.Root.Lookup("prompt_cache_options").Lookup("ttl"))
}

// WriteCacheHints writes the top-level members with which a gateway, in Chat or Responses, caches a
// prompt and keeps a conversation on one host. What the request already says is left to it.
func WriteCacheHints(w *rawjson.Writer, r *Request, t *Fit) {
	const longestSession = 256
	if t.Quirks.Caches() && !r.hasCacheMarker() {
		w.Lit(`"cache_control":{"type":"ephemeral"}`)
	}
	if field := t.Quirks.SessionField; field != "" && t.Session != "" && len(t.Session) <= longestSession && r.Root.Lookup(field).Kind() == rawjson.Absent {
		w.Key(field).String(strings.ToValidUTF8(t.Session, ""))
	}
}

// AddCacheHints is WriteCacheHints for a request that passes untranslated.
func AddCacheHints(edit *rawjson.Splice, r *Request, t *Fit) {
	if !t.Quirks.CacheMarkers && t.Quirks.SessionField == "" {
		return
	}
	var w rawjson.Writer
	if WriteCacheHints(&w, r, t); len(w.Buf) > 0 {
		edit.Append(r.Root, w.Buf)
	}
}

func (r *Request) hasCacheMarker() bool {
	for range r.CacheMarkers() {
		return true
	}
	return r.Root.Lookup(RefusesCacheMarkers).Kind() == rawjson.Null
}
