package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"time"
)

// certificateLines says where the config names each certificate.
type certificateLines struct{ listener, clientCA, identity, seatCA int }

// CheckCertificates loads every certificate that the config names. It reports those that cannot be
// used, and warns of those that expire within a month.
func (c *Config) CheckCertificates(now time.Time) (errs, warnings Problems) {
	const notice = 30 * 24 * time.Hour
	pair := func(line int, label, cert, key string) {
		if cert == "" {
			return
		}
		loaded, err := tls.LoadX509KeyPair(cert, key)
		switch {
		case err != nil:
			errs = append(errs, Problem{c.Path, line, fmt.Sprintf("%s and its key cannot be loaded: %v", label, withoutPath(err))})
		case now.After(loaded.Leaf.NotAfter):
			errs = append(errs, Problem{c.Path, line, label + " expired on " + loaded.Leaf.NotAfter.Format(time.DateOnly)})
		case now.Add(notice).After(loaded.Leaf.NotAfter):
			warnings = append(warnings, Problem{c.Path, line, label + " expires on " + loaded.Leaf.NotAfter.Format(time.DateOnly)})
		}
	}
	authority := func(line int, label, path string) {
		if path == "" {
			return
		}
		if content, err := readFile(path); err != nil {
			errs = append(errs, Problem{c.Path, line, fmt.Sprintf("%s cannot be read: %v", label, err)})
		} else if !x509.NewCertPool().AppendCertsFromPEM(content) {
			errs = append(errs, Problem{c.Path, line, label + " holds no PEM certificate"})
		}
	}
	at := c.certificateLines
	pair(at.listener, "tls_cert", c.TLSCert, c.TLSKey)
	authority(at.clientCA, "tls_client_ca", c.TLSClientCA)
	pair(at.identity, "mtls_cert", c.MTLSCert, c.MTLSKey)
	authority(at.seatCA, "mtls_ca", c.MTLSCA)
	return errs, warnings
}
