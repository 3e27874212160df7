package config

import (
	"cmp"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"proxyd/internal/catalogue"
)

// DefaultPort is where a config with no port listens.
const DefaultPort = 4040

const (
	defaultHost = "127.0.0.1"
	stickyTask  = "task"
)

// settings reads the top-level keys that stand alone.
func (l *loader) settings(f *configFile) {
	c := l.config
	c.Host = strings.Trim(f.Host.or(defaultHost), "[]")
	if _, err := netip.ParseAddr(c.Host); err != nil && !madeOf(c.Host, ".-_") {
		l.fail(f.Host.line, "host must be an address or a host name alone, with no scheme or port")
		c.Host = defaultHost // so that it is not also called exposed
	}
	c.Port = int(f.Port.or(DefaultPort))
	c.StateDir = cmp.Or(l.path(f.StateDir), filepath.Join(l.dir, "state"))
	c.Banner, c.AllowAnonymous = f.Banner.or(true), f.AllowAnonymous.value
	c.ForeignTools = texts[Glob](f.ForeignTools)

	c.StickyTask, c.Tracing = l.oneOf(f.Sticky, "sticky", stickyTask) != "", f.Tracing.value
	c.CatalogueFile = l.watchedPath(f.Catalogue)
	l.store(f)

	c.TLSCert, c.TLSKey, c.TLSClientCA = l.watchedPath(f.TLSCert), l.watchedPath(f.TLSKey), l.watchedPath(f.TLSClientCA)
	c.MTLSCert, c.MTLSKey, c.MTLSCA = l.watchedPath(f.MTLSCert), l.watchedPath(f.MTLSKey), l.watchedPath(f.MTLSCA)
	c.certificateLines = certificateLines{f.TLSCert.line, f.TLSClientCA.line, f.MTLSCert.line, f.MTLSCA.line}
	if f.TLSCert.written() != f.TLSKey.written() {
		l.fail(max(f.TLSCert.line, f.TLSKey.line), "tls_cert and tls_key go together")
	}
	if f.MTLSCert.written() != f.MTLSKey.written() {
		l.fail(max(f.MTLSCert.line, f.MTLSKey.line), "mtls_cert and mtls_key go together")
	}
	if f.TLSClientCA.written() && !f.TLSCert.written() {
		l.fail(f.TLSClientCA.line, "tls_client_ca needs tls_cert and tls_key")
	}
}

// store fails on a variable that is not set: a node that went on alone would not share the caps.
func (l *loader) store(f *configFile) {
	text, label, line := l.secretURL("store", f.Store, f.StoreEnv)
	switch {
	case text == "" && label != "":
		l.fail(line, "store_env: %s is not set", label)
	case text != "" && !isURL(text, "redis", "rediss"):
		l.fail(line, "%s must be a URL such as redis://host:6379 or rediss://:password@host:6379, with any password percent-encoded", label)
	}
	l.config.Store = text
}

// secretURL reads a URL given under key or key_env. Label names its source in messages, which must
// not show the URL, and is empty if there is no source.
func (l *loader) secretURL(key string, literal, variable opt[string]) (text Secret, label string, line int) {
	l.atMostOne(key+" and "+key+"_env", literal.line, variable.line)
	if name := l.variableName(variable, key+"_env"); name != "" {
		return Secret(strings.TrimSpace(l.getenv(name))), "$" + name, variable.line
	}
	if refersToVariable(literal.value) {
		l.failNotExpanded(literal.line, key)
	} else if literal.valid {
		return Secret(literal.value), key, literal.line
	}
	return "", "", 0
}

func isURL(text Secret, schemes ...string) bool {
	u, err := url.Parse(text.Reveal())
	return err == nil && u.Hostname() != "" && slices.Contains(schemes, u.Scheme)
}

// guardListener refuses to let the network spend the operator's money unasked.
func (l *loader) guardListener(f *configFile) {
	c := l.config
	switch {
	case isLoopback(c.Host):
	case !c.Authenticates() && !c.AllowAnonymous:
		l.fail(f.Host.line, "host is not loopback, so anyone who reaches it could use every seat: give an agent a key (proxyd keys add NAME), set tls_client_ca, or set allow_anonymous: true")
	case c.HasKeys() && c.TLSCert == "":
		l.warn(f.Host.line, "agents' keys and prompts cross the network in the clear: set tls_cert and tls_key, unless TLS ends in front of proxyd")
	}
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// isNearby reports whether a host is on this machine or a private network, going by its name alone.
func isNearby(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		carrierGrade := netip.MustParsePrefix("100.64.0.0/10") // as Tailscale uses
		return !addr.IsGlobalUnicast() || addr.IsPrivate() || carrierGrade.Contains(addr)
	}
	return !strings.Contains(host, ".") || catalogue.MatchesAny([]Glob{"*.localhost", "*.local", "*.lan", "*.internal", "*.home.arpa"}, host)
}

// madeOf reports whether text is not empty, and holds only ASCII letters, digits and the extras.
func madeOf(text, extras string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(extras, r)
	})
}
