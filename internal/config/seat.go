package config

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"proxyd/internal/catalogue"
	"proxyd/internal/llm"
)

// The dialects, as the config names them.
const (
	Messages  = "messages"
	Chat      = "chat"
	Responses = "responses"
	Gemini    = "gemini"
)

// Dialects lists them all.
func Dialects() []string { return []string{Messages, Chat, Responses, Gemini} }

// The values of Seat.Auth.
const (
	AuthAWS    = "aws"
	AuthGoogle = "google"
)

// Mend is how far a seat's answers are mended and checked.
type Mend int

// The values of mend: false, true and full.
const (
	MendOff Mend = iota
	MendOn
	MendFull
)

// Seat is one backend model: an entry of models.
type Seat struct {
	Name, Provider string
	// Model is the upstream id. It is empty for a * seat, which is asked for the id that the caller sent.
	Model string
	// BaseURL is api_base without any endpoint or query, so it is safe to show. To dial, use URL.
	BaseURL *url.URL
	Headers http.Header
	// Keys is never empty: a seat with no key has one entry that is not set.
	Keys []KeySource
	// Auth is AuthAWS or AuthGoogle if the machine's cloud credentials stand in for a key.
	Auth string
	// NeedsKey is set when the seat is not worth dialling with neither its own credential nor the caller's.
	NeedsKey bool

	HostTools, Private, Vision, TrimHistory, MTLS bool
	// HostToolsByPort is set when only the port says that the seat is host-tools.
	HostToolsByPort bool

	ContextWindow, MaxTokens int64         // 0 if unset
	MaxConcurrency           int           // 0 if unset
	TTFBTimeout              time.Duration // 0 if unset, since the default depends on the request
	ReadTimeout              time.Duration

	Mend                     Mend
	CommitAtEnd, HideSecrets bool
	Effort                   string // one of llm.Efforts, or "" to leave it to the request
	ExtraBody                []byte // a JSON object, or nil
	RetryFor                 time.Duration
	QuotaCeilingPct          float64 // 0 if unset

	DailyCap, MonthlyCap llm.Micros // or llm.NoCap

	Price *Price // nil if the seat is free
	Bills bool   // the provider charges for use

	facts      seatFacts
	provider   *catalogue.Provider
	dialect    string          // "" leaves it to the provider
	quirks     catalogue.Layer // its server's, then its own; nil only if it has no quirks key
	forwardFor []string        // client dialects
	address    address
	wires      struct{ usual, chat, chatWithTools Wire } // for Model, by the kind of client
	urls       map[string][]*url.URL                     // for Model, by dialect and Endpoint
}

// Priced reports whether the config says that the seat costs anything.
func (s *Seat) Priced() bool { return s.Price != nil }

// Capped reports whether the seat has a daily or a monthly cap.
func (s *Seat) Capped() bool { return s.DailyCap != llm.NoCap || s.MonthlyCap != llm.NoCap }

// Secrets returns the values in the seat's headers and URL that are named like credentials.
func (s *Seat) Secrets() (secrets []string) {
	query, _ := url.ParseQuery(s.address.query) // it returns all that it could read
	for _, named := range []map[string][]string{s.Headers, query} {
		for name, values := range named {
			if NamesCredential(name) {
				secrets = append(secrets, values...)
			}
		}
	}
	return secrets
}

// NamesCredential reports whether a header or a field is named like one that holds a credential.
func NamesCredential(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"key", "token", "auth", "secret", "sig", "code", "cookie"}, func(word string) bool { return strings.Contains(name, word) })
}

// ForwardsAuth reports whether a caller of the dialect has its own credential sent to the seat.
func (s *Seat) ForwardsAuth(clientDialect string) bool {
	return slices.Contains(s.forwardFor, clientDialect)
}

// HasKeyHeader reports whether the seat's headers hold a credential.
func (s *Seat) HasKeyHeader() bool {
	return slices.ContainsFunc([]string{bearerHeader, "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}, func(name string) bool { return s.Headers.Get(name) != "" })
}
