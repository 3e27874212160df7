// Package certs keeps a small private certificate authority in a folder: the authority itself, a
// certificate for the listener, and one for each agent. A key, once written, is never replaced.
package certs

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	day           = 24 * time.Hour
	authorityLife = 3650 * day
	leafLife      = 820 * day // Apple's systems refuse a server certificate that lasts over 825 days
	clockSkew     = time.Hour

	// renewWithin is how close to its end a certificate is signed again.
	renewWithin = 60 * day
)

// Change says what a call did to a certificate.
type Change string

// The changes.
const (
	Created Change = "created"
	Renewed Change = "renewed" // signed again, for the same key
	Kept    Change = "kept"
)

// Pair is a certificate and its key on disk.
type Pair struct {
	CertFile, KeyFile string
	Cert              *x509.Certificate
	Change            Change
}

// Hosts lists the names and addresses that the certificate is good for.
func (p Pair) Hosts() []string { return hostsOf(p.Cert) }

// Authority signs certificates into its folder.
type Authority struct {
	Pair
	dir string
	key crypto.Signer
	now time.Time
}

// Open returns the authority in dir, which it creates if there is none. Certificates start at now.
func Open(dir string, now time.Time) (*Authority, error) {
	a := &Authority{Pair: AuthorityFiles(dir), dir: dir, now: now}
	var err error
	if a.Cert, a.key, err = a.load(); err != nil {
		return nil, err
	}
	if a.Cert != nil {
		if !a.Cert.IsCA {
			return nil, fmt.Errorf("%s is not a certificate authority", a.CertFile)
		}
		if now.After(a.Cert.NotAfter) {
			return nil, fmt.Errorf("%s expired on %s: move %s away to start a new authority",
				a.CertFile, a.Cert.NotAfter.Format(time.DateOnly), dir)
		}
		a.Change = Kept
		return a, nil
	}
	template := &x509.Certificate{
		// The random part keeps two authorities apart in a bundle that holds both.
		Subject:   pkix.Name{CommonName: "proxyd CA " + rand.Text()[:8]},
		NotBefore: now.Add(-clockSkew),
		NotAfter:  now.Add(authorityLife),
		KeyUsage:  x509.KeyUsageCertSign,

		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	a.Change = Created
	a.Cert, err = sign(a.CertFile, template, template, a.key.Public(), a.key)
	return a, err
}

// Server makes sure that the listener has a current certificate for hosts, besides those it had.
func (a *Authority) Server(hosts []string) (Pair, error) {
	if err := CheckHosts(hosts); err != nil {
		return Pair{}, err
	}
	return a.issue(pairAt(a.dir, "server"), "proxyd", x509.ExtKeyUsageServerAuth, hosts)
}

// Agent makes sure that the named agent has a current client certificate.
func (a *Authority) Agent(name string) (Pair, error) {
	if err := CheckAgent(name); err != nil {
		return Pair{}, err
	}
	return a.issue(AgentFiles(a.dir, name), name, x509.ExtKeyUsageClientAuth, nil)
}

// CheckAgent refuses a name that cannot be both a common name and a file name.
func CheckAgent(name string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`).MatchString(name) {
		return fmt.Errorf("agent name %q: use up to 64 letters, digits and . _ @ -, starting with a letter or digit", name)
	}
	return nil
}

// CheckHosts refuses what is neither a DNS name nor an address that a client could dial.
func CheckHosts(hosts []string) error {
	dnsName := regexp.MustCompile(`^(\*\.)?[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*$`)
	for _, host := range hosts {
		ip := net.ParseIP(host)
		if ip.IsUnspecified() || ip == nil && !dnsName.MatchString(host) {
			return fmt.Errorf("host %q: give a name or address that clients dial, without a scheme or port", host)
		}
	}
	return nil
}

func (a *Authority) issue(p Pair, name string, usage x509.ExtKeyUsage, hosts []string) (Pair, error) {
	old, key, err := p.load()
	if err != nil {
		return Pair{}, err
	}
	p.Change = Created
	if old != nil {
		// Names that differ only in letter case share a file on macOS and Windows.
		if usage == x509.ExtKeyUsageClientAuth && old.Subject.CommonName != name {
			return Pair{}, fmt.Errorf("%s belongs to agent %q, not %q", p.CertFile, old.Subject.CommonName, name)
		}
		if a.stillServes(old, hosts) {
			p.Cert, p.Change = old, Kept
			return p, nil
		}
		p.Change, hosts = Renewed, append(hostsOf(old), hosts...)
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		NotBefore:   a.now.Add(-clockSkew),
		NotAfter:    a.now.Add(min(leafLife, a.Cert.NotAfter.Sub(a.now))),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{usage},

		BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		addHost(template, host)
	}
	p.Cert, err = sign(p.CertFile, template, a.Cert, key.Public(), a.key)
	return p, err
}

func (a *Authority) stillServes(cert *x509.Certificate, hosts []string) bool {
	return cert.CheckSignatureFrom(a.Cert) == nil && cert.NotAfter.Sub(a.now) > renewWithin &&
		!slices.ContainsFunc(hosts, func(host string) bool { return cert.VerifyHostname(host) != nil })
}

func addHost(cert *x509.Certificate, host string) {
	host = strings.ToLower(host)
	switch ip := net.ParseIP(host); {
	case ip == nil && !slices.Contains(cert.DNSNames, host):
		cert.DNSNames = append(cert.DNSNames, host)
	case ip != nil && !slices.ContainsFunc(cert.IPAddresses, ip.Equal):
		cert.IPAddresses = append(cert.IPAddresses, ip)
	}
}

func hostsOf(cert *x509.Certificate) []string {
	hosts := slices.Clone(cert.DNSNames)
	for _, ip := range cert.IPAddresses {
		hosts = append(hosts, ip.String())
	}
	return hosts
}

// AuthorityFiles says where the authority in dir is kept. It reads nothing.
func AuthorityFiles(dir string) Pair { return pairAt(dir, "ca") }

// AgentFiles says where the authority in dir keeps an agent's pair. It reads nothing.
func AgentFiles(dir, name string) Pair { return pairAt(filepath.Join(dir, "agents"), name) }

func pairAt(dir, name string) Pair {
	return Pair{CertFile: filepath.Join(dir, name+".crt"), KeyFile: filepath.Join(dir, name+".key")}
}

// load returns the pair's certificate, or nil if it has none yet, and its key, made now if need be.
func (p Pair) load() (*x509.Certificate, crypto.Signer, error) {
	if _, err := os.Lstat(p.CertFile); errors.Is(err, fs.ErrNotExist) {
		key, err := loadOrCreateKey(p.KeyFile)
		return nil, key, err
	}
	loaded, err := tls.LoadX509KeyPair(p.CertFile, p.KeyFile)
	if err != nil {
		return nil, nil, fmt.Errorf("%s and its key cannot be used (restore the key, or move both away): %w", p.CertFile, err)
	}
	key, err := signer(loaded.PrivateKey, p.KeyFile)
	return loaded.Leaf, key, err
}
