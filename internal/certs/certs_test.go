package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func verify(ca *Authority, p Pair, usage x509.ExtKeyUsage, host string) error {
	roots := x509.NewCertPool()
	roots.AddCert(ca.Cert)
	leaf := must(tls.LoadX509KeyPair(p.CertFile, p.KeyFile)).Leaf
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: ca.now, KeyUsages: []x509.ExtKeyUsage{usage}})
	return err
}

func TestEachCertificateServesOnlyItsPurpose(t *testing.T) {
	ca := must(Open(filepath.Join(t.TempDir(), "new", "certs"), time.Now()))
	server, agent := must(ca.Server([]string{"Studio.local", "10.0.0.7"})), must(ca.Agent("ca"))
	for _, c := range []struct {
		what  string
		pair  Pair
		usage x509.ExtKeyUsage
		host  string
		valid bool
	}{
		{"server by name", server, x509.ExtKeyUsageServerAuth, "studio.local", true},
		{"server by address", server, x509.ExtKeyUsageServerAuth, "10.0.0.7", true},
		{"server under another name", server, x509.ExtKeyUsageServerAuth, "other.local", false},
		{"server as a client", server, x509.ExtKeyUsageClientAuth, "", false},
		{"agent", agent, x509.ExtKeyUsageClientAuth, "", true},
		{"agent as a server", agent, x509.ExtKeyUsageServerAuth, "", false},
	} {
		if err := verify(ca, c.pair, c.usage, c.host); (err == nil) != c.valid {
			t.Errorf("%s: got %v, want valid=%v", c.what, err, c.valid)
		}
	}
	for _, p := range []Pair{ca.Pair, server, agent} {
		if mode := must(os.Stat(p.KeyFile)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %o", p.KeyFile, mode)
		}
	}
}

func TestLaterRunsKeepEveryKey(t *testing.T) {
	dir, start := t.TempDir(), time.Now()
	first := must(Open(dir, start))
	keys := map[string][]byte{}
	for _, p := range []Pair{first.Pair, must(first.Server([]string{"a.local"})), must(first.Agent("prime"))} {
		keys[p.KeyFile] = must(os.ReadFile(p.KeyFile))
	}
	for _, c := range []struct {
		what          string
		after         time.Duration
		hosts         []string
		server, agent Change
	}{
		{"the same again", day, []string{"A.local"}, Kept, Kept},
		{"another host", day, []string{"b.local"}, Renewed, Kept},
		{"near the end", leafLife - day, nil, Renewed, Renewed},
		{"past the end", 3 * leafLife, nil, Renewed, Renewed},
	} {
		ca := must(Open(dir, start.Add(c.after)))
		server, agent := must(ca.Server(c.hosts)), must(ca.Agent("prime"))
		if got, want := []Change{ca.Change, server.Change, agent.Change}, []Change{Kept, c.server, c.agent}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", c.what, got, want)
		}
		for _, host := range append(c.hosts, "a.local") {
			if err := verify(ca, server, x509.ExtKeyUsageServerAuth, host); err != nil {
				t.Errorf("%s: %v", c.what, err)
			}
		}
	}
	for path, want := range keys {
		if !bytes.Equal(must(os.ReadFile(path)), want) {
			t.Errorf("%s changed", path)
		}
	}
}

func TestANewAuthoritySignsTheOldKeysAgain(t *testing.T) {
	dir := t.TempDir()
	old := must(Open(dir, time.Now()))
	must(old.Agent("prime"))
	must(0, os.Remove(old.CertFile))
	must(0, os.Remove(old.KeyFile))
	ca := must(Open(dir, time.Now()))
	if agent := must(ca.Agent("prime")); agent.Change != Renewed || verify(ca, agent, x509.ExtKeyUsageClientAuth, "") != nil {
		t.Errorf("the agent's certificate was %s, and does not verify", agent.Change)
	}
}

func TestDamagedFoldersAreLeftAlone(t *testing.T) {
	for what, damage := range map[string]func(Pair) error{
		"a lost key":     func(p Pair) error { return os.Remove(p.KeyFile) },
		"a damaged key":  func(p Pair) error { return os.WriteFile(p.KeyFile, []byte("junk"), 0o600) },
		"a damaged cert": func(p Pair) error { return os.WriteFile(p.CertFile, []byte("junk"), 0o600) },
	} {
		dir := t.TempDir()
		ca := must(Open(dir, time.Now()))
		must(0, damage(ca.Pair))
		content := func() string {
			cert, _ := os.ReadFile(ca.CertFile)
			key, _ := os.ReadFile(ca.KeyFile)
			return string(cert) + string(key)
		}
		before := content()
		if _, err := Open(dir, time.Now()); err == nil || !strings.Contains(err.Error(), ca.CertFile) || content() != before {
			t.Errorf("%s: got %v, files changed: %v", what, err, content() != before)
		}
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	ca := must(Open(t.TempDir(), time.Now()))
	for _, name := range []string{"", "../ca", "a/b", `a\b`, ".hidden", "a b", "a\n", strings.Repeat("a", 65)} {
		if _, err := ca.Agent(name); err == nil {
			t.Errorf("agent %q was accepted", name)
		}
	}
	for _, host := range []string{"", "0.0.0.0", "::", "https://a.local", "a.local:4040", "a b", "a..b"} {
		if _, err := ca.Server([]string{host}); err == nil {
			t.Errorf("host %q was accepted", host)
		}
	}
}
