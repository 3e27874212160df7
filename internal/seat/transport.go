package seat

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"os"
	"slices"
	"strings"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/socket"
)

// transports are the connection pools. A private seat's never go through HTTPS_PROXY, which may be another's machine.
type transports struct {
	ordinary, mutual pair
	plain            *plainTransport
	identity         []byte // the files that mutual was made from
}

// streamBuffer bounds what an HTTP/2 reply holds while its client reads slowly. It is also all that can come in one round trip.
const streamBuffer = 256 << 10

const (
	mostIdlePerHost  = 256
	idleTime         = 90 * time.Second
	mostHeaderBytes  = 64 << 10
	connectionBuffer = 2 << 10 // every open stream holds its buffers, and a large write or read bypasses them
)

// standardTransport is net/http's, as a carrier.
type standardTransport struct{ *http.Transport }

func (t standardTransport) carry(ctx context.Context, req *http.Request, d *delivery) (*http.Response, error) {
	req = req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:              func(info httptrace.GotConnInfo) { d.gotConn(info.Conn, info.Reused) },
		WroteHeaders:         d.begin,
		GotFirstResponseByte: func() { d.answered.Store(true) },
	}))
	req.Body = d.call.Body.open()
	return t.RoundTrip(req)
}

type pair struct{ proxied, direct *http.Transport }

func newPair(tlsConfig *tls.Config) pair {
	direct := &http.Transport{
		DialContext:            dialLink,
		TLSClientConfig:        tlsConfig,
		TLSHandshakeTimeout:    10 * time.Second,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second, MaxReceiveBufferPerStream: streamBuffer},
		MaxIdleConns:           1024,
		MaxIdleConnsPerHost:    mostIdlePerHost,
		IdleConnTimeout:        idleTime,
		MaxResponseHeaderBytes: mostHeaderBytes,
		WriteBufferSize:        connectionBuffer,
		ReadBufferSize:         connectionBuffer,
		DisableCompression:     true, // a stream must not wait on a compressor, and nothing can inflate
	}
	proxied := direct.Clone()
	proxied.Proxy = http.ProxyFromEnvironment
	return pair{proxied, direct}
}

func (p pair) closeIdle() {
	p.proxied.CloseIdleConnections()
	p.direct.CloseIdleConnections()
}

func (t *transports) closeIdle() {
	if t != nil {
		t.plain.idle.closeAll()
		t.ordinary.closeIdle()
		t.mutual.closeIdle()
	}
}

func (t *transports) of(seat *config.Seat, req *http.Request) carrier {
	if socket.CanPeek && req.URL.Scheme == "http" && isPlainASCII(req) && (seat.Private || !isProxied(req)) {
		return t.plain
	}
	pair := t.ordinary
	if seat.MTLS {
		pair = t.mutual
	}
	if seat.Private {
		return standardTransport{pair.direct}
	}
	return standardTransport{pair.proxied}
}

// isPlainASCII reports whether the request's target can be written as it stands.
func isPlainASCII(req *http.Request) bool {
	isOdd := func(r rune) bool { return r <= ' ' || r > '~' }
	host := req.Host + req.URL.Host
	return !strings.ContainsFunc(host, isOdd) && !strings.Contains(host, "%") && !strings.ContainsFunc(req.URL.RawQuery, isOdd)
}

func isProxied(req *http.Request) bool {
	proxy, err := http.ProxyFromEnvironment(req)
	return proxy != nil || err != nil
}

// renew returns the transports for a config, keeping each pool whose certificates have not changed. t may be nil.
func (t *transports) renew(cfg *config.Config) (*transports, error) {
	tlsConfig, identity, err := loadIdentity(cfg)
	switch {
	case err != nil:
		return nil, err
	case t == nil:
		return &transports{newPair(nil), newPair(tlsConfig), new(plainTransport), identity}, nil
	case bytes.Equal(identity, t.identity):
		return t, nil
	}
	t.mutual.closeIdle()
	return &transports{t.ordinary, newPair(tlsConfig), t.plain, identity}, nil
}

func loadIdentity(cfg *config.Config) (*tls.Config, []byte, error) {
	var cert, key, ca []byte
	for _, file := range []struct {
		path string
		text *[]byte
	}{{cfg.MTLSCert, &cert}, {cfg.MTLSKey, &key}, {cfg.MTLSCA, &ca}} {
		if file.path == "" {
			continue
		}
		var err error
		if *file.text, err = os.ReadFile(file.path); err != nil {
			return nil, nil, fmt.Errorf("the certificates for seats: %w", err)
		}
	}
	tlsConfig := &tls.Config{MinVersion: tls.VersionTLS12}
	if cfg.MTLSCert != "" {
		identity, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return nil, nil, fmt.Errorf("mtls_cert and mtls_key: %w", err)
		}
		tlsConfig.Certificates = []tls.Certificate{identity}
	}
	if cfg.MTLSCA != "" {
		if tlsConfig.RootCAs = x509.NewCertPool(); !tlsConfig.RootCAs.AppendCertsFromPEM(ca) {
			return nil, nil, errors.New("mtls_ca holds no PEM certificate")
		}
	}
	return tlsConfig, slices.Concat(cert, key, ca), nil
}
