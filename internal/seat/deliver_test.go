package seat_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"proxyd/internal/config"
)

// overTLS starts the server, and returns a bench whose seat it is.
func overTLS(t *testing.T, server *httptest.Server, keys string) *bench {
	server.StartTLS()
	t.Cleanup(server.Close)
	ca, key := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "key.pem")
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	b := newBench(t, "", nil)
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	must(os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	must(os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	b.config, err = config.Parse("config.yaml", fmt.Appendf(nil,
		"mtls_ca: %[1]q\nmtls_cert: %[1]q\nmtls_key: %q\nmodels: [{name: a, provider: local, mtls: true, api_base: %q, %s}]", ca, key, server.URL, keys))
	must(err)
	must(b.Apply(b.config))
	b.target.Seat = b.config.Seats[0]
	return b
}

func TestRetiredHTTP2ConnectionsLoseAndRepeatNothing(t *testing.T) {
	var served atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err == nil && r.ProtoMajor == 2 && served.Add(1)%20 == 0 {
			w.Header().Set("Connection", "close") // which sends a GOAWAY
		}
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	b := overTLS(t, server, "host_tools: true")
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			for range 30 {
				if _, err := b.send(b.admit(), callWith(nil, strings.Repeat("x", 5000))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	same(t, "requests processed", served.Load(), 300)
}

// The HTTP/2 frames and error codes that the scripted server uses.
const (
	dataFrame, headersFrame, resetFrame, settingsFrame, goAwayFrame = 0, 1, 3, 4, 7
	noError, protocolError, internalError, refusedStream            = 0, 1, 2, 7
)

func frame(kind, flags byte, stream uint32, payload ...byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0, 0, byte(len(payload)), kind, flags}, stream), payload...)
}

// scripted is an HTTP/2 server that meets its first requests with the fault, and the rest with a 200.
func scripted(faults int32, fault func(stream uint32) []byte, requests *atomic.Int32) *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	server.TLS = &tls.Config{NextProtos: []string{"h2"}}
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, 24)
		_, err := conn.Write(frame(settingsFrame, 0, 0))
		for head := make([]byte, 9); err == nil; {
			if _, err = io.ReadFull(conn, head); err != nil {
				return
			}
			_, err = io.CopyN(io.Discard, conn, int64(binary.BigEndian.Uint32(head)>>8))
			switch stream := binary.BigEndian.Uint32(head[5:]); {
			case head[3] != dataFrame || head[4]&1 == 0:
			case requests.Add(1) > faults:
				_, err = conn.Write(frame(headersFrame, 5, stream, 0x88))
			case fault == nil:
				return
			default:
				_, err = conn.Write(fault(stream))
			}
		}
	}}
	return server
}

func TestOnlyWhatHTTP2ProvesUnprocessedIsResent(t *testing.T) {
	reset := func(code byte) func(uint32) []byte {
		return func(stream uint32) []byte { return frame(resetFrame, 0, stream, 0, 0, 0, code) }
	}
	goAway := func(uint32) []byte { return frame(goAwayFrame, 0, 0, 0, 0, 0, 0, 0, 0, 0, noError) }
	for name, c := range map[string]struct {
		fault            func(uint32) []byte
		faults, requests int32
		sent             bool
	}{
		"goaway":         {goAway, 5, 6, true},
		"refused":        {reset(refusedStream), 5, 6, true},
		"always refused": {reset(refusedStream), 100, 31, false},
		"protocol error": {reset(protocolError), 5, 1, true},
		"internal error": {reset(internalError), 5, 1, true},
		"hung up":        {nil, 5, 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			b, call := overTLS(t, scripted(c.faults, c.fault, &requests), ""), callWith(nil, "{}")
			_, err := b.send(b.admit(), call)
			same(t, "requests, success and whether it was sent", []any{requests.Load(), err == nil, call.Sent()}, []any{c.requests, c.requests > c.faults, c.sent})
		})
	}
}

func TestAKeptConnectionThatDiesWithTheRequestIsRiskedOnceAndNeverWithHostTools(t *testing.T) {
	for hostTools, want := range map[bool]int32{false: 2, true: 1} {
		var killed atomic.Int32
		var warm sync.WaitGroup
		warm.Add(3)
		b := served(t, fmt.Sprint("host_tools: ", hostTools), func(_ http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); string(body) == "kill" {
				killed.Add(1)
				panic(http.ErrAbortHandler)
			}
			warm.Done()
			warm.Wait()
		})
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() { _, _ = b.send(b.admit(), callWith(nil, "{}")) })
		}
		all.Wait()
		_, err := b.send(b.admit(), callWith(nil, "kill"))
		same(t, "failed, and requests", []any{err != nil, killed.Load()}, []any{true, want})
	}
}

func TestAKeptConnectionThatDiesBeforeTheBodyHasLeftIsResentEvenWithHostTools(t *testing.T) {
	var requests atomic.Int32
	b := served(t, "host_tools: true", func(_ http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.Copy(io.Discard, r.Body)
	})
	for _, body := range []string{"{}", strings.Repeat("x", 32<<20)} {
		if _, err := b.send(b.admit(), callWith(nil, body)); err != nil {
			t.Fatal(err)
		}
	}
	same(t, "requests", requests.Load(), 3)
}

func TestASeatThatRefusesAnUploadAndClosesIsHeard(t *testing.T) {
	refuse := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
		_ = conn.Close()
	})
	body := strings.Repeat("x", 8<<20)
	for _, b := range []*bench{served(t, "", refuse), overTLS(t, httptest.NewUnstartedServer(refuse), "")} {
		for range 20 {
			if status, err := b.send(b.admit(), callWith(nil, body)); status != http.StatusRequestEntityTooLarge {
				t.Fatal(status, err)
			}
		}
	}
}
