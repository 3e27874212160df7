package ledger_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proxyd/internal/fleet"
	lt "proxyd/internal/ledger/ledgertest"
)

func expectWorking(t *testing.T, url string) {
	t.Helper()
	n := lt.Start(t, options(t, url))
	lt.Same(t, n.Err(), nil)
	before := n.Totals("a").Spent
	n.Spend(lt.Capped("a", 100), 5)
	lt.Same(t, n.Peer().Totals("a").Spent, before+5)
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	const password = "p@ss/w#rd"
	s := startServer(t, "--requirepass", password)
	expectWorking(t, "redis://:"+url.QueryEscape(password)+"@"+s.address())
	expectWorking(t, "redis://"+url.QueryEscape(password)+"@"+s.address()+"/3")

	n := lt.Start(t, options(t, "redis://:hunter2@"+s.address()))
	expectClosed(t, n)
	if said := n.Err().Error() + n.Logged(); strings.Contains(said, "hunter2") || !strings.Contains(said, "WRONGPASS") {
		t.Errorf("a wrong password gave %q", said)
	}
}

func TestAUserConfinedToTheLedgersKeys(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.do("ACL", "SETUSER", "proxyd", "on", ">secret", "~{proxyd}:*", "+@all", "-@dangerous")
	expectWorking(t, "redis://proxyd:secret@"+s.address())
}

func TestTLS(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	port := freePort(t)
	startServer(t, "--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no")
	expectWorking(t, "rediss://127.0.0.1:"+port+"?ca_file="+url.QueryEscape(cert))

	distrustful := lt.Start(t, options(t, "rediss://127.0.0.1:"+port))
	expectClosed(t, distrustful)
	if _, err := fleet.OpenReader(distrustful.Options); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown certificate gave %v", err)
	}
}

func selfSigned(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	lt.Same(t, err, nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	lt.Same(t, err, nil)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	lt.Same(t, err, nil)
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "tls.pem")
		lt.Same(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600), nil)
		return path
	}
	return save("CERTIFICATE", certDER), save("PRIVATE KEY", keyDER)
}
