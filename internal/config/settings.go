package config

import (
	"cmp"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"

	"proxyd/internal/catalogue"
)

const (
	defaultHost = "127.0.0.1"
	defaultPort = 4040
)

// settings reads the top-level keys that stand alone.
func (l *loader) settings(f *configFile) {
	c := l.config
	c.Host = strings.Trim(f.Host.or(defaultHost), "[]")
	if _, err := netip.ParseAddr(c.Host); err != nil && !madeOf(c.Host, ".-_") {
		l.fail(f.Host.line, "host must be an address or a host name alone, with no scheme or port")
		c.Host = defaultHost // so that it is not also called exposed
	}
	c.Port = int(f.Port.or(defaultPort))
	c.StateDir = cmp.Or(l.path(f.StateDir), filepath.Join(l.dir, "state"))
	c.Banner, c.AllowAnonymous = f.Banner.or(true), f.AllowAnonymous.value
	c.ForeignTools = texts[Glob](f.ForeignTools)

	c.Store = Secret(f.Store.value)
	if u, err := url.Parse(f.Store.value); f.Store.valid && (err != nil || u.Hostname() == "" || u.Scheme != "redis" && u.Scheme != "rediss") {
		l.fail(f.Store.line, "store must be a URL such as redis://host:6379 or rediss://:password@host:6379, with any password percent-encoded")
	}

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

// guardListener refuses to let the network spend the operator's money unasked.
func (l *loader) guardListener(f *configFile) {
	c := l.config
	switch guarded := c.HasKeys() || c.TLSClientCA != ""; {
	case isLoopback(c.Host):
	case !guarded && !c.AllowAnonymous:
		l.fail(f.Host.line, "host is not loopback, so anyone who reaches it could use every seat: give an agent a key, set tls_client_ca, or set allow_anonymous: true")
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
