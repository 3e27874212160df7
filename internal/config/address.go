package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/catalogue"
)

// Endpoint is one of a seat's routes.
type Endpoint int

// The routes. Embeddings is OpenAI's, which seats of Chat and Responses have.
const (
	Generate Endpoint = iota
	GenerateStream
	CountTokens
	Embeddings
	Completions // the older route of Chat's servers
	Compact     // of Responses
	numEndpoints
)

// URL returns where to send a request, or nil if the dialect has no such route.
// The URL is shared and read-only. Its query may hold a key.
func (s *Seat) URL(dialect string, e Endpoint, model string) *url.URL {
	if urls := s.urls[dialect]; urls != nil && (model == s.Model || dialect != Gemini && !s.provider.VertexURLs && s.provider.Routes == nil) {
		return urls[e]
	}
	return s.address.url(s.provider, dialect, e, model)
}

// address is an api_base, taken apart.
type address struct {
	base       *url.URL
	query      string
	port       int
	own        bool   // it is one of the provider's own hosts, over TLS
	exact      bool   // base is the API's root as it stands
	endpointOf string // the dialect whose endpoint was cut from its end, if any
	chatOnly   bool
}

// parseAddress never quotes its input, which may hold a key.
func parseAddress(text string, p *catalogue.Provider) (address, error) {
	schemeless := !strings.Contains(text, "://")
	if schemeless {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") || strings.ContainsAny(text, " <>{}") || !isKeyText(u.Host):
		return address{}, errors.New("is not a URL such as http://127.0.0.1:8080")
	case u.Scheme != "http" && u.Scheme != "https":
		return address{}, errors.New("must start with http:// or https://")
	case u.User != nil:
		return address{}, errors.New("holds a user or a password: move it to api_key or headers")
	}
	u.Host = strings.ToLower(u.Host)
	if schemeless && isNearby(u.Hostname()) && u.Port() != "443" {
		u.Scheme = "http"
	}
	a := address{query: u.RawQuery, port: map[string]int{"http": 80, "https": 443}[u.Scheme]}
	if u.Port() != "" {
		if a.port, err = strconv.Atoi(u.Port()); err != nil || a.port < 1 || a.port > 65535 {
			return address{}, errors.New("has a port that is not from 1 to 65535")
		}
	}
	a.own = u.Scheme == "https" && a.port == 443 && catalogue.MatchesAny(p.Hosts, u.Hostname())
	path := a.cutEndpoint(strings.TrimRight(u.EscapedPath(), "/"))
	if p.VertexURLs {
		if path, _, _ = strings.Cut(path, "/publishers/"); a.own && !strings.Contains(path, "/locations/") {
			return address{}, fmt.Errorf("needs a project and a location, as in %s", p.Example)
		}
	}
	if a.chatOnly = strings.Contains(path, "/openai/deployments/"); a.chatOnly { // Azure's older form
		a.exact = true
	}
	a.base = withPath(&url.URL{Scheme: u.Scheme, Host: u.Host}, path)
	return a, nil
}

// cutEndpoint removes the endpoint that people copy along with the base.
func (a *address) cutEndpoint(path string) string {
	for _, end := range []struct{ suffix, dialect string }{
		{"/chat/completions", Chat}, {"/responses", Responses}, {"/messages", Messages}, {"/embeddings", ""}, {"/models", ""},
	} {
		if root, ok := strings.CutSuffix(path, end.suffix); ok {
			a.exact, a.endpointOf = true, end.dialect
			return root
		}
	}
	if at := strings.LastIndex(path, "/models/"); at >= 0 && strings.HasSuffix(path, "enerateContent") {
		a.exact, a.endpointOf = true, Gemini
		a.query = strings.Join(slices.DeleteFunc(strings.Split(a.query, "&"), func(pair string) bool { return pair == "alt=sse" }), "&")
		return path[:at]
	}
	return path
}

// root returns the path to which a dialect's endpoints are added.
func (a *address) root(p *catalogue.Provider, dialect, model string) string {
	path := a.base.EscapedPath()
	if a.exact {
		return path
	}
	if path == "" && (a.own || p.APIBase == "") {
		path = p.Paths[dialect]
		if route := p.RouteOf(catalogue.ParseModel(model)); route.Path != "" && (dialect == Chat || dialect == Responses) {
			path = route.Path
		}
	}
	segments := strings.Split(path, "/")
	versioned := slices.ContainsFunc(segments, isVersion)
	switch {
	case isVersion(segments[len(segments)-1]):
		return path
	case versioned && (dialect == Chat || dialect == Responses || p.VertexURLs):
		return path // such as /v1beta/openai; the SDKs of the other dialects add a version to any base
	case p.VertexURLs:
		return "/v1" + path
	case dialect == Gemini:
		return path + "/v1beta"
	}
	return path + "/v1"
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && segment[1] >= '0' && segment[1] <= '9'
}

func (a *address) url(p *catalogue.Provider, dialect string, e Endpoint, model string) *url.URL {
	end := endpointPath(p, dialect, e, model)
	if end == "" {
		return nil
	}
	u := withPath(a.base, a.root(p, dialect, model)+end)
	u.RawQuery = a.query
	if dialect == Gemini && e == GenerateStream {
		u.RawQuery = strings.TrimSuffix("alt=sse&"+a.query, "&")
	}
	return u
}

func endpointPath(p *catalogue.Provider, dialect string, e Endpoint, model string) string {
	// A verb always follows the id, so not even ".." can leave the segment.
	named := "/models/" + url.PathEscape(strings.TrimPrefix(model, "models/"))
	switch {
	case e == Embeddings:
		return "/embeddings"
	case e == Completions && dialect == Chat:
		return "/completions"
	case e == Compact && dialect == Responses:
		return "/responses/compact"
	case e == Completions || e == Compact:
		return ""
	case dialect == Gemini:
		if p.VertexURLs {
			named = "/publishers/google" + named
		}
		return named + [...]string{":generateContent", ":streamGenerateContent", ":countTokens"}[e]
	case dialect == Messages && p.VertexURLs:
		if e == CountTokens {
			named = "/models/count-tokens"
		}
		return "/publishers/anthropic" + named + [...]string{":rawPredict", ":streamRawPredict", ":rawPredict"}[e]
	case dialect == Messages:
		return [...]string{"/messages", "/messages", "/messages/count_tokens"}[e]
	case e == CountTokens && dialect == Responses:
		return "/responses/input_tokens"
	case e == CountTokens:
		return ""
	case dialect == Responses:
		return "/responses"
	}
	return "/chat/completions"
}

// withPath returns a copy of u with the path, which is validly escaped.
func withPath(u *url.URL, escaped string) *url.URL {
	out := *u
	out.Path, _ = url.PathUnescape(escaped)
	out.RawPath = escaped
	return &out
}
