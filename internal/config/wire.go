package config

import (
	"net/url"
	"slices"

	"proxyd/internal/catalogue"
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

// Wire says how to ask the seat for an upstream model. It allocates only for a * seat.
func (s *Seat) Wire(model, clientDialect string, hasTools bool) Wire {
	switch {
	case s.Model == "":
		return s.wireFor(model, clientDialect, hasTools)
	case clientDialect != Chat:
		return s.wires.usual
	case hasTools:
		return s.wires.chatWithTools
	}
	return s.wires.chat
}

// prepare works out, once, all that does not depend on the request.
func (s *Seat) prepare() {
	s.wires.usual, s.wires.chat, s.wires.chatWithTools = s.wireFor(s.Model, "", false), s.wireFor(s.Model, Chat, false), s.wireFor(s.Model, Chat, true)
	s.urls = map[string][]*url.URL{}
	for _, dialect := range Dialects() {
		for e := Generate; e < numEndpoints && s.maySpeak(dialect); e++ {
			s.urls[dialect] = append(s.urls[dialect], s.address.url(s.provider, dialect, e, s.Model))
		}
	}
}

func (s *Seat) maySpeak(dialect string) bool {
	routed := s.Model == "" && s.dialect == "" && slices.ContainsFunc(s.provider.Routes, func(r catalogue.Route) bool { return r.Dialect == dialect })
	return dialect == s.wires.usual.Dialect || dialect == s.wires.chat.Dialect || routed
}

func (s *Seat) wireFor(id, clientDialect string, hasTools bool) Wire {
	model, dialect := catalogue.ParseModel(id), s.provider.Dialect
	switch route := s.provider.RouteOf(model); {
	case s.dialect != "":
		dialect = s.dialect
	case route.Dialect != "":
		dialect = route.Dialect
	case dialect == Responses && clientDialect == Chat && !catalogue.BuiltIn().Models.NeedResponses(model, hasTools):
		dialect = Chat
	}
	return s.wireIn(dialect, model)
}

// SearchWire returns the wire for a request that is only a web search: the usual one, unless the
// provider searches in another dialect and the seat leaves the choice open.
func (s *Seat) SearchWire(model string, usual Wire) Wire {
	if s.provider.SearchesIn == "" || s.dialect != "" || s.address.endpointOf != "" {
		return usual
	}
	return s.wireIn(s.provider.SearchesIn, catalogue.ParseModel(model))
}

func (s *Seat) wireIn(dialect string, model catalogue.Model) Wire {
	q := s.quirksFor(dialect, model)
	w := Wire{Dialect: dialect, Quirks: q, KeyHeader: q.KeyHeader, Overridden: s.quirks != nil}
	if w.KeyHeader == bearerHeader {
		w.KeyPrefix = "Bearer "
	}
	return w
}

// quirksFor lays the quirks over each other: the dialect's, the provider's, the model's, the server's and the seat's.
func (s *Seat) quirksFor(dialect string, model catalogue.Model) *llm.Quirks {
	known, q := catalogue.BuiltIn(), new(llm.Quirks)
	known.Dialects.Apply(q, dialect, model)
	s.provider.Quirks.Apply(q, dialect, model)
	// Of a model that the catalogue does not know, the operator knows best which level it takes.
	if s.Effort != "" && (dialect == Chat || dialect == Responses) {
		q.Efforts = append(slices.Clip(q.Efforts), s.Effort)
		if len(q.Thinking) == 0 {
			q.Thinking = []string{llm.ThinkingEffort}
		}
	}
	if slices.Contains(s.provider.Adapts, dialect) {
		known.Models.ApplyAdapted(q, dialect, model)
	} else {
		known.Models.Apply(q, dialect, model)
	}
	s.provider.OverModels.Apply(q, dialect, model)
	// Anthropic reads the line, and so may whatever is sent the caller's login, such as another proxyd.
	if dialect == Messages && !slices.Contains(s.provider.OwnClients, Messages) && !s.ForwardsAuth(Messages) {
		q.Refuses = append(q.Refuses, llm.RefusesBillingLine)
	}
	s.quirks.Apply(q)
	return q
}
