package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"proxyd/internal/console"
	"proxyd/internal/launch"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

var errNotProxyd = errors.New("it does not answer like proxyd")

// askDaemon gets a path as the client would, and returns the answer's headers. A status other than 200 is an *llm.Error.
func askDaemon[T any](ctx context.Context, t *launch.Target, path string, header http.Header, answer *T) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL.String()+path, nil)
	if err != nil {
		return nil, err
	}
	req.Header = header
	// A bare transport follows no redirect, which would carry the key elsewhere.
	transport := &http.Transport{DisableKeepAlives: true}
	if t.ConfigID == "" { // not this machine's, so the client too would go through the user's HTTP proxy
		transport.Proxy = http.ProxyFromEnvironment
	}
	if t.URL.Scheme == "https" {
		if transport.TLSClientConfig, err = clientTLS(t); err != nil {
			return nil, err
		}
	}
	resp, err := transport.RoundTrip(req)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("the agent would not trust it: %w (tls_cert must cover that address, and --ca names its authority)", err)
	}
	if lacksTLS(err) {
		return nil, errLacksTLS
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if needsTLS(resp) {
		return nil, errNeedsTLS
	}
	body := json.NewDecoder(io.LimitReader(resp.Body, maxStatusBytes))
	if resp.StatusCode != http.StatusOK {
		var refusal console.Refusal
		_ = body.Decode(&refusal) // the status is enough
		return nil, &llm.Error{Status: resp.StatusCode, Message: dotted(resp.Status, route.Printable(refusal.Error.Message))}
	}
	if body.Decode(answer) != nil {
		return nil, errNotProxyd
	}
	return resp.Header, nil
}

// clientTLS trusts what the clients do: the target's authority beside the system's.
func clientTLS(t *launch.Target) (*tls.Config, error) {
	conf := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		authorities, err := readStatusCertificates(t.CAFile)
		if err != nil {
			return nil, err
		}
		conf.RootCAs = x509.NewCertPool()
		// The system's are slow to load for a status line, and none of them signs for loopback.
		if !net.ParseIP(t.URL.Hostname()).IsLoopback() {
			if system, err := x509.SystemCertPool(); err == nil {
				conf.RootCAs = system
			}
		}
		for _, ca := range authorities {
			conf.RootCAs.AddCert(ca)
		}
	}
	if t.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the certificate of agent %q: %w", t.Agent, err)
		}
		conf.Certificates = []tls.Certificate{pair}
	}
	return conf, nil
}
