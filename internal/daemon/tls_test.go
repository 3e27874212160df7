package daemon

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"proxyd/internal/certs"
	"proxyd/internal/config"
	"proxyd/internal/standin"
)

func (s *site) clientWith(config *tls.Config, http2 bool) standin.Client {
	client := s.client()
	client.HTTP = newHTTPClient(s.t, config)
	client.HTTP.Transport.(*http.Transport).ForceAttemptHTTP2 = http2
	return client
}

func overBothProtocols(t *testing.T, test func(t *testing.T, http2 bool)) {
	t.Run("HTTP1", func(t *testing.T) { test(t, false) })
	t.Run("HTTP2", func(t *testing.T) { test(t, true) })
}

func TestTheClientCertificateNamesTheAgent(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, http2 bool) {
		ours, theirs, s := newPKI(t), newPKI(t), newSite(t)
		s.install(ours)
		s.serve(oneSeat(startSeat(t, say("hello")).URL, withTLS, withClientCA))
		for _, stranger := range []*tls.Config{ours.trusting(), ours.trusting(theirs.agent), ours.trusting(ours.server)} {
			wantAnswer(t, s.clientWith(stranger, http2), "a", "no response")
		}
		wantAnswer(t, s.clientWith(ours.trusting(ours.agent), http2).With("X-Sanctum-Agent", "someone-else"), "a", "hello")
		eventually(t, "the log names the agent and the failed handshakes", func() bool {
			return strings.Contains(s.logged.String(), "prime") && strings.Contains(s.logged.String(), "TLS handshake error")
		})
	})
}

func TestRotationKeepsOpenStreamsAndShutsOutTheOldAuthority(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, http2 bool) {
		old, fresh, s := newPKI(t), newPKI(t), newSite(t)
		release := make(chan struct{})
		seat := startSeat(t, say("hello").HoldEnd(release))
		s.install(old)
		s.serve(oneSeat(seat.URL, withTLS, withClientCA))
		veteran := s.clientWith(old.trusting(old.agent), http2)
		finish := stream(veteran, "a")
		seat.Play(say("hello"))

		s.copyIn("server.crt", fresh.server.CertFile)
		if err := s.Reload(); err == nil {
			t.Error("a certificate was applied without its key")
		}
		wantAnswer(t, s.clientWith(old.trusting(old.agent), http2), "a", "hello")

		s.install(fresh)
		s.follow(t.Context(), 0)
		wantAnswer(t, s.clientWith(fresh.trusting(fresh.agent), http2), "a", "hello")
		wantAnswer(t, s.clientWith(fresh.trusting(old.agent), http2), "a", "no response")

		close(release)
		if reply := finish(); reply.Err() != nil {
			t.Errorf("the open stream was cut: %v", reply.Err())
		}
		wantAnswer(t, veteran, "a", "status 503") // on the connection that it kept
		wantAnswer(t, veteran, "a", "no response")
	})
}

func TestAKeptConnectionMeetsAClientCAAddedOrRemovedLater(t *testing.T) {
	p, s, url := newPKI(t), newSite(t), startSeat(t, say("hello")).URL
	s.install(p)
	s.serve(oneSeat(url, withTLS))
	anonymous, named := s.clientWith(p.trusting(), false), s.clientWith(p.trusting(p.agent), false)
	wantAnswer(t, anonymous, "a", "hello")

	check(s.apply(oneSeat(url, withTLS, withClientCA)))
	wantAnswer(t, anonymous, "a", "status 503")
	wantAnswer(t, named, "a", "hello")

	check(s.apply(oneSeat(url, withTLS, withKeys)))
	wantAnswer(t, named, "a", "status 503")
	wantAnswer(t, named, "a", "status 401")
}

func TestMutualTLSTowardsASeatFollowsItsFiles(t *testing.T) {
	seatSide, other, s := newPKI(t), newPKI(t), newSite(t)
	server := httptest.NewUnstartedServer(standin.New(standin.Chat, say("hello")))
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	server.TLS = seatSide.trusting(seatSide.server)
	server.TLS.ClientAuth, server.TLS.ClientCAs = tls.RequireAndVerifyClientCert, seatSide.pool()
	server.StartTLS()
	t.Cleanup(server.Close)

	use := func(own certs.Pair, trusted pki) {
		s.copyIn("own.crt", own.CertFile)
		s.copyIn("own.key", own.KeyFile)
		s.copyIn("seats.crt", trusted.ca.CertFile)
	}
	use(other.agent, seatSide)
	s.serve(oneSeat(server.URL, "    mtls: true", "mtls_cert: own.crt", "mtls_key: own.key", "mtls_ca: seats.crt"))
	wantAnswer(t, s.client(), "a", "status 502")

	use(seatSide.agent, seatSide)
	s.follow(t.Context(), 0)
	wantAnswer(t, s.client(), "a", "hello")

	use(seatSide.agent, other)
	s.follow(t.Context(), 0)
	wantAnswer(t, s.client(), "a", "status 502")
}

func TestABundleCutShortIsRefused(t *testing.T) {
	p, s := newPKI(t), newSite(t)
	whole := string(must(os.ReadFile(p.ca.CertFile)))
	for text, want := range map[string]int{whole + whole: 2, whole + whole[:200]: 0, "": 0, "junk": 0} {
		s.save("ca.crt", text)
		if found, err := readCertificates(s.dir + "/ca.crt"); len(found) != want || (err == nil) != (want > 0) {
			t.Errorf("%d bytes: found %d (%v), want %d", len(text), len(found), err, want)
		}
	}
}

func TestAKeptConnectionEndsWithItsCertificate(t *testing.T) {
	p := newPKI(t)
	id := must(loadIdentity(&config.Config{TLSCert: p.server.CertFile, TLSKey: p.server.KeyFile, TLSClientCA: p.ca.CertFile}))
	conn := &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{p.agent.Cert, p.ca.Cert}}}
	if end := p.agent.Cert.NotAfter; !id.admits(conn, end.Add(-time.Second)) || id.admits(conn, end.Add(time.Second)) {
		t.Error("want the connection admitted until the certificate's end, and no longer")
	}
}

func TestACertificateNearItsEndIsInTheLog(t *testing.T) {
	ca, s := must(certs.Open(t.TempDir(), time.Now().AddDate(0, 0, -810))), newSite(t)
	s.install(pki{ca: ca.Pair, server: must(ca.Server([]string{"127.0.0.1"}))})
	if log := s.serve(oneSeat("http://127.0.0.1:1", withTLS)).logged.String(); !strings.Contains(log, "tls_cert expires on") {
		t.Errorf("the log has %q", log)
	}
}
