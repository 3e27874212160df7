package daemon

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"time"

	"proxyd/internal/config"
)

// identity is the listener's certificate and whom it trusts, as of one load of the config.
type identity struct {
	config    *tls.Config
	clientCAs []*x509.Certificate // empty if clients need no certificate
}

// loadIdentity returns nil for a config without TLS.
func loadIdentity(cfg *config.Config) (*identity, error) {
	if cfg.TLSCert == "" {
		return nil, nil
	}
	if _, err := readCertificates(cfg.TLSCert); err != nil {
		return nil, fmt.Errorf("tls_cert: %w", err)
	}
	pair, err := tls.LoadX509KeyPair(cfg.TLSCert, cfg.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("tls_cert %s with tls_key %s: %w", cfg.TLSCert, cfg.TLSKey, err)
	}
	id := &identity{config: &tls.Config{
		Certificates: []tls.Certificate{pair},
		MinVersion:   tls.VersionTLS12,
		NextProtos:   []string{"h2", "http/1.1"},
		// A resumed session would go on under the certificates that a reload has replaced.
		SessionTicketsDisabled: true,
	}}
	if cfg.TLSClientCA == "" {
		return id, nil
	}
	if id.clientCAs, err = readCertificates(cfg.TLSClientCA); err != nil {
		return nil, fmt.Errorf("tls_client_ca: %w", err)
	}
	id.config.ClientAuth, id.config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	for _, ca := range id.clientCAs {
		id.config.ClientCAs.AddCert(ca)
	}
	return id, nil
}

// readCertificates refuses a bundle that is cut short, of which the standard loaders take the first part.
func readCertificates(path string) ([]*x509.Certificate, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var found []*x509.Certificate
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		found = append(found, cert)
	}
	switch {
	case len(found) < bytes.Count(data, []byte("-----BEGIN CERTIFICATE-----")):
		return nil, fmt.Errorf("%s holds a PEM certificate that is damaged or cut short", path)
	case len(found) == 0:
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return found, nil
}

// admits reports whether a handshake made earlier would still give the same result. Without this, a
// connection kept alive would outlast the removal of its CA, or the expiry of its certificate.
func (id *identity) admits(conn *tls.ConnectionState, now time.Time) bool {
	if len(id.clientCAs) == 0 {
		return len(conn.VerifiedChains) == 0
	}
	return slices.ContainsFunc(conn.VerifiedChains, func(chain []*x509.Certificate) bool {
		return !now.After(chain[0].NotAfter) && slices.ContainsFunc(id.clientCAs, chain[len(chain)-1].Equal)
	})
}
