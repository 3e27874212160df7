package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/console"
	"proxyd/internal/launch"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

const (
	askTimeout   = 10 * time.Second
	maxJSONBytes = 16 << 20
)

const restartForTLS = "restart it, since a reload does not turn TLS on or off"

var (
	errNotProxyd = errors.New("it does not answer like proxyd")
	errLacksTLS  = errors.New("it answers without TLS: use http://, or if its config has gained tls_cert, " + restartForTLS)
	errNeedsTLS  = errors.New("it answers only over TLS: use https://, or if its config has lost tls_cert, " + restartForTLS)
)

// askDaemon gets a path as the client would, and returns the answer's headers. A status other than 200 is an *llm.Error.
func askDaemon[T any](ctx context.Context, t *launch.Target, path string, header http.Header, answer *T) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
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
	body := json.NewDecoder(io.LimitReader(resp.Body, maxJSONBytes))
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
		authorities, err := readCertificates(t.CAFile)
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

// daemonURL is where this machine reaches the daemon of a config.
func daemonURL(cfg *config.Config) string {
	scheme, host := "http", cfg.Host
	if cfg.TLSCert != "" {
		scheme = "https"
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return scheme + "://" + net.JoinHostPort(host, strconv.Itoa(cfg.Port))
}

// lacksTLS reports whether a handshake was answered in plain text.
func lacksTLS(err error) bool {
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	return plain
}

// needsTLS reports whether an answer is the one that Go's server gives to plain HTTP on a TLS port.
func needsTLS(resp *http.Response) bool {
	return resp.TLS == nil && resp.StatusCode == http.StatusBadRequest && resp.Proto == "HTTP/1.0"
}

// readCertificates returns the certificates in a PEM file: at least one.
func readCertificates(path string) ([]*x509.Certificate, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var certs []*x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			certs = append(certs, cert)
		}
	}
	if len(certs) == 0 {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return certs, nil
}

func keyInEnvironment() string { return strings.TrimSpace(os.Getenv(launch.KeyVariable)) }
