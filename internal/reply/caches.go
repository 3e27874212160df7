package reply

import (
	"sync/atomic"

	"proxyd/internal/markup"
	"proxyd/internal/rawjson"
	"proxyd/internal/schema"
)

// Caches is what replies share, since an agent sends the same tools and history every turn. It is bounded, and ready to use.
type Caches struct {
	schemas schema.Cache

	// quotes holds the hashes of texts, each with markup.MayQuote's verdict as its lowest bit.
	quotes [1 << 16]atomic.Uint64
}

// mayQuote searches a text only the first time that it comes. On later turns it costs a look-up.
func (c *Caches) mayQuote(request rawjson.Value, text rawjson.Str) bool {
	hash := request.Hash(text) &^ 1
	slot := &c.quotes[hash>>1%uint64(len(c.quotes))]
	if known := slot.Load(); known&^1 == hash {
		return known&1 == 1
	}
	if markup.MayQuote(text) {
		hash |= 1
	}
	slot.Store(hash)
	return hash&1 == 1
}
