package config

import (
	"cmp"
	"net/http"
	"slices"

	"proxyd/internal/llm"
)

const bearerHeader = "Authorization"

// Wire is how to speak to a seat for one request.
type Wire struct {
	Dialect string
	Quirks  *llm.Quirks // shared and read-only
	// The key goes in the header KeyHeader, after KeyPrefix.
	KeyHeader, KeyPrefix string
	// Overridden is set when the seat has quirks of its own.
	Overridden bool
}

// wiring is the ways to speak to one model.
type wiring struct {
	usual Wire
	// chat serves Chat clients, where the provider has both of OpenAI's dialects.
	chat               Wire
	toolsNeedResponses bool
}

// Wire says how to ask the seat for an upstream model. It allocates only for a * seat.
func (s *Seat) Wire(model, clientDialect string, hasTools bool) Wire {
	w := s.fixed
	if s.Model == "" {
		w = s.wiringFor(model)
	}
	if clientDialect == Chat && w.chat.Dialect != "" && (!hasTools || !w.toolsNeedResponses) {
		return w.chat
	}
	return w.usual
}

// prepare works out, once, all that does not depend on the request.
func (s *Seat) prepare() {
	s.fixed = s.wiringFor(s.Model)
	s.urls = map[string]*endpointURLs{}
	for _, dialect := range Dialects() {
		if s.maySpeak(dialect) {
			s.urls[dialect] = s.address.urls(s.preset, dialect, s.Model)
		}
	}
}

func (s *Seat) maySpeak(dialect string) bool {
	eitherWay := s.Model == "" && s.dialect == "" && s.preset.claudeAsMessages
	return dialect == s.fixed.usual.Dialect || dialect == s.fixed.chat.Dialect || dialect == Messages && eitherWay
}

func (s *Seat) wiringFor(model string) wiring {
	id, p := parseModelID(model), s.preset
	dialect := cmp.Or(s.dialect, p.dialect)
	if s.dialect == "" && p.claudeAsMessages && Glob("claude-*").Match(id.name) {
		dialect = Messages
	}
	w := wiring{usual: s.wireIn(dialect, id)}
	if s.dialect != "" || dialect != Responses {
		return w
	}
	needs := chatServesAll
	for i := range s.catalogue {
		if rule := &s.catalogue[i]; rule.covers(id) {
			needs = max(needs, rule.needs)
		}
	}
	if needs != responsesAlways {
		w.chat, w.toolsNeedResponses = s.wireIn(Chat, id), needs == responsesForTools
	}
	return w
}

// wireIn lays the quirks over each other: the dialect's, the provider's, the model's, the server's and the seat's.
func (s *Seat) wireIn(dialect string, id modelID) Wire {
	q, keyHeader := dialectDefaults(dialect)
	lay := func(layers ...layer) {
		for i := range layers {
			layers[i].over(&q, &keyHeader, dialect)
		}
	}
	lay(s.preset.quirks...)
	for i := range s.catalogue {
		if rule := &s.catalogue[i]; rule.covers(id) && (dialect == Messages || !s.preset.adaptsRequests) {
			lay(rule.layer)
		}
	}
	// Anthropic reads the line, and so may whatever is sent the caller's login, such as another proxyd.
	if dialect == Messages && !slices.Contains(s.preset.ownDialects, Messages) && !s.ForwardsAuth(Messages) {
		q.Refuses = append(q.Refuses, llm.RefusesBillingLine)
	}
	lay(s.server...)
	if s.quirks != nil {
		s.quirks.over(&q)
		keyHeader = http.CanonicalHeaderKey(s.quirks.KeyHeader.or(keyHeader))
	}
	w := Wire{Dialect: dialect, Quirks: &q, KeyHeader: keyHeader, Overridden: s.quirks != nil}
	if keyHeader == bearerHeader {
		w.KeyPrefix = "Bearer "
	}
	return w
}
