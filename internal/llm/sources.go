package llm

import (
	"bytes"
	"slices"

	"proxyd/internal/rawjson"
)

// Source is a page that a vendor's web search found.
type Source struct {
	URL   rawjson.Str
	Title rawjson.Str // may be empty
}

// Cite adds a page to Sources, once. Vendors give titles to the pages that the answer rests on,
// so the others, which come first and can be very many, get only half the room.
func (s *Sequencer) Cite(url, title rawjson.Str) {
	const most, longest = 100, 2048
	if len(url) == 0 || len(url) > longest {
		return
	}
	if len(title) > longest {
		title = nil
	}
	at := slices.IndexFunc(s.Sources, func(known Source) bool { return bytes.Equal(known.URL, url) })
	if at < 0 && (len(s.Sources) < most/2 || len(s.Sources) < most && len(title) > 0) && s.Keep(len(url)) {
		at, s.Sources = len(s.Sources), append(s.Sources, Source{URL: slices.Clone(url)})
	}
	if at >= 0 && len(s.Sources[at].Title) == 0 && s.Keep(len(title)) {
		s.Sources[at].Title = slices.Clone(title)
	}
}
