package config

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"proxyd/internal/catalogue"
	"proxyd/internal/llm"
)

const (
	defaultReadTimeout = seconds(300 * time.Second)
	commitEnd          = "end"
)

func (l *loader) seats(entries opt[list[seatFile]]) {
	c := l.config
	c.seats = make(map[string]*Seat, len(entries.value))
	if len(entries.value) == 0 && entries.valid == entries.written() {
		l.fail(max(entries.line, 1), "there are no seats: list at least one under models")
	}
	for i := range entries.value {
		f, line := &entries.value[i].value, entries.value[i].line
		if !f.Name.written() {
			l.fail(line, "this seat needs a name")
		}
		s := l.seat(f)
		if s.provider = l.provider(f, line); s.provider != nil {
			l.connect(s, f, line)
		}
		if !f.Name.valid {
			continue
		}
		l.checkName("a seat", s.Name, f.Name.line)
		if c.seats[s.Name] != nil {
			l.fail(line, "two seats are named %s: to spread one name over several seats, use pools", quote(s.Name))
			continue
		}
		c.Seats, c.seats[s.Name] = append(c.Seats, s), s
	}
}

// checkName refuses names that could not be shown in a header or on a line of a log.
func (l *loader) checkName(of, name string, line int) {
	const longest = 200
	if name == "" || len(name) > longest || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("“”‘’\ufffd", r) }) {
		l.fail(line, "the name of %s must be 1 to %d bytes of printable UTF-8, with no curly quotes", of, longest)
	}
}

// seat reads the keys that do not depend on the provider.
func (l *loader) seat(f *seatFile) *Seat {
	s := &Seat{
		Name:            f.Name.value,
		Model:           f.APIModel.value,
		Headers:         l.headers(f.Headers),
		Private:         f.Private.value,
		Vision:          f.Vision.or(true),
		TrimHistory:     f.TrimHistory.value,
		MTLS:            f.MTLS.value,
		ContextWindow:   int64(f.ContextWindow.value),
		MaxTokens:       int64(f.MaxTokens.value),
		MaxConcurrency:  int(f.MaxConcurrency.value),
		TTFBTimeout:     time.Duration(f.TTFBTimeout.value),
		ReadTimeout:     time.Duration(f.ReadTimeout.or(defaultReadTimeout)),
		Price:           l.price(&f.Price.value),
		CommitAtEnd:     l.commitsAtEnd(f.Commit),
		Effort:          l.oneOf(f.Effort, "effort", llm.Efforts()...),
		ExtraBody:       f.ExtraBody.value,
		RetryFor:        time.Duration(f.Retry.value),
		QuotaCeilingPct: float64(f.QuotaCeiling.value),
		DailyCap:        capOf(f.DailyCap),
		MonthlyCap:      capOf(f.MonthlyCap),
		HideSecrets:     f.HideSecrets.value,
		Auth:            l.oneOf(f.Auth, "auth", AuthAWS, AuthGoogle),
		dialect:         l.oneOf(f.Dialect, "dialect", Dialects()...),
	}
	if f.APIModel.valid {
		l.checkName("a model", s.Model, f.APIModel.line)
	}
	if isGlob(s.Model) {
		l.fail(f.APIModel.line, "api_model cannot hold *: leave it out, and a seat with * in its name is asked for the id that the caller sent")
	}
	if s.Model == "" && !isGlob(s.Name) {
		s.Model = s.Name
	}
	if f.Quirks.valid {
		s.quirks = l.quirks(f.Quirks.value)
	}
	l.seatKeys(s, f)
	return s
}

func (l *loader) headers(entries table[string]) http.Header {
	headers := http.Header{}
	for _, e := range entries {
		switch name := http.CanonicalHeaderKey(e.name); {
		case !isHeaderName(name):
			l.fail(e.line, badHeaderName)
		case slices.Contains([]string{"Host", "Connection", "Content-Length", "Transfer-Encoding", "Accept-Encoding"}, name):
			l.fail(e.line, "the header %s cannot be set", name)
		case strings.ContainsFunc(e.value, unicode.IsControl):
			l.fail(e.line, "a header's value must be one line of text")
		case refersToVariable(e.value):
			l.fail(e.line, "headers are sent as they are written: to read a key from a variable, use api_key_env, with quirks: {key_header: NAME}")
		default:
			headers.Add(name, e.value)
		}
	}
	return headers
}

const badHeaderName = "a header's name may hold only letters, digits, - and _, and needs a space after its colon"

func isHeaderName(name string) bool { return madeOf(name, "-_.") }

func (l *loader) provider(f *seatFile, line int) *catalogue.Provider {
	names := catalogue.BuiltIn().ProviderNames()
	if !f.Provider.written() {
		l.fail(line, "this seat needs a provider: one of %s", strings.Join(names, ", "))
	}
	return catalogue.BuiltIn().Provider(l.oneOf(f.Provider, "provider", names...))
}

// connect works out where the seat is and how to speak to it.
func (l *loader) connect(s *Seat, f *seatFile, line int) {
	p := s.provider
	s.Provider, s.Bills = p.Name, !p.Free
	if p.Truncates && !f.ContextWindow.written() {
		l.fail(line, "provider %s needs context_window, since it silently drops what does not fit: give the size that the server runs with", p.Name)
	}
	if p.APIBase == "" && !f.APIBase.written() {
		l.fail(line, "provider %s needs api_base, such as %s", p.Name, p.Example)
	}
	base := f.APIBase.or(p.APIBase)
	if base == "" {
		return
	}
	var err error
	if s.address, err = parseAddress(base, p); err != nil {
		l.fail(f.APIBase.line, "api_base %v", err)
		return
	}
	s.BaseURL = s.address.base
	if s.address.chatOnly {
		s.dialect = cmp.Or(s.dialect, Chat)
	}
	l.credential(s, f, line)
	s.prepare()
	if named := s.address.endpointOf; named != "" && !s.maySpeak(named) {
		l.fail(f.APIBase.line, "api_base ends in an endpoint of the %s dialect, which this seat does not speak: set dialect: %s", named, named)
	}
	if s.MTLS && (l.config.MTLSCert == "" || s.BaseURL.Scheme != "https") {
		l.fail(f.MTLS.line, "mtls: true needs an https api_base, and mtls_cert and mtls_key at the top level")
	}

	bridgePort := isBridgePort(s.address.port)
	s.HostTools, s.HostToolsByPort = f.HostTools.or(bridgePort), bridgePort && !f.HostTools.written()
	s.Mend = f.Mend.or(defaultMend(s))
}

// defaultMend leaves alone the answers of bridges, and of the vendors who serve their own models.
func defaultMend(s *Seat) Mend {
	if s.HostTools || slices.Contains([]string{"anthropic", "openai", "gemini", "azure", "bedrock", "vertex"}, s.Provider) {
		return MendOff
	}
	return MendOn
}

func (l *loader) commitsAtEnd(o opt[string]) bool { return l.oneOf(o, "commit", commitEnd) != "" }

// isBridgePort reports whether the port is the default of a well-known host-tools bridge.
func isBridgePort(port int) bool { return port == 3456 || port == 6543 }
