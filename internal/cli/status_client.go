package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/console"
	"proxyd/internal/launch"
	"proxyd/internal/route"
)

var errNoDaemon = errors.New("no daemon answers")

// statusClient asks a daemon for its status.
type statusClient struct{ url, caFile, certFile, keyFile string }

func (c *statusClient) ask(ctx context.Context, cfg *config.Config) (*console.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	resp, err := c.get(ctx, cfg, console.StatusPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	return c.read(resp)
}

// get asks the daemon for a path, as an admin if it can. The context bounds the wait.
func (c *statusClient) get(ctx context.Context, cfg *config.Config, path string) (*http.Response, error) {
	if !strings.HasPrefix(c.url, "http://") && !strings.HasPrefix(c.url, "https://") {
		return nil, fmt.Errorf("--url %q must start with http:// or https://", c.url)
	}
	c.url = strings.TrimSuffix(strings.TrimRight(c.url, "/"), "/ui")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+path, nil)
	if err != nil {
		return nil, err
	}
	if key := statusKey(cfg); key != "" {
		req.Header.Set("X-Sanctum-Key", key)
	}
	tlsConfig, err := c.tls(cfg, req.URL.Hostname())
	if err != nil {
		return nil, err
	}
	// A bare transport follows no redirect, which would carry the key elsewhere.
	resp, err := (&http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true}).RoundTrip(req)
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return nil, fmt.Errorf("%w at %s: %w", errNoDaemon, c.url, op.Err)
	}
	if lacksTLS(err) && cfg.TLSCert != "" {
		return nil, fmt.Errorf("the config has tls_cert, but the daemon at %s answers without TLS: %s", req.URL.Host, restartForTLS)
	}
	if lacksTLS(err) {
		return nil, fmt.Errorf("ask %s: %w", c.url, errLacksTLS)
	}
	if err != nil {
		return nil, fmt.Errorf("ask %s: %w%s", c.url, err, tlsHint(req.URL.Scheme))
	}
	return resp, nil
}

func tlsHint(scheme string) string {
	if scheme == "https" {
		return " (see --ca, --cert and --cert-key)"
	}
	return ""
}

func (c *statusClient) read(resp *http.Response) (*console.Status, error) {
	var body struct {
		console.Status
		console.Refusal
	}
	err := json.NewDecoder(io.LimitReader(resp.Body, maxJSONBytes)).Decode(&body)
	said := route.Printable(body.Error.Message)
	switch {
	case err == nil && resp.StatusCode == http.StatusOK && body.Seats != nil:
		return &body.Status, nil
	case needsTLS(resp):
		return nil, fmt.Errorf("ask %s: %w", c.url, errNeedsTLS)
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("%s refused (%s): put the key of an agent with `admin: true` in $%s", c.url, said, launch.KeyVariable)
	}
	return nil, fmt.Errorf("what listens at %s does not answer like proxyd: %s", c.url, dotted(fmt.Sprintf("HTTP %d", resp.StatusCode), said))
}

func statusKey(cfg *config.Config) string {
	if key := keyInEnvironment(); key != "" {
		return key
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		if agent := cfg.Agents[name]; agent.Admin && agent.Key != "" {
			return agent.Key.Reveal()
		}
	}
	return ""
}

// tls trusts --ca, else the very certificate that the config gives the daemon, else the system's authorities.
func (c *statusClient) tls(cfg *config.Config, host string) (*tls.Config, error) {
	conf := &tls.Config{MinVersion: tls.VersionTLS12}
	if cfg.TLSCert != "" {
		own, err := readCertificates(cfg.TLSCert)
		if err != nil {
			return nil, err
		}
		conf.RootCAs = x509.NewCertPool()
		conf.RootCAs.AddCert(own[0])
		// A certificate for the daemon's public name seldom covers the address that it listens on.
		if own[0].VerifyHostname(host) != nil && len(own[0].DNSNames) > 0 {
			conf.ServerName = strings.Replace(own[0].DNSNames[0], "*", "proxyd", 1)
		}
	}
	if c.caFile != "" {
		authorities, err := readCertificates(c.caFile)
		if err != nil {
			return nil, err
		}
		conf.RootCAs = x509.NewCertPool()
		for _, ca := range authorities {
			conf.RootCAs.AddCert(ca)
		}
	}
	if c.certFile != "" {
		pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
		if err != nil {
			return nil, fmt.Errorf("client certificate: %w", err)
		}
		conf.Certificates = []tls.Certificate{pair}
	}
	return conf, nil
}
