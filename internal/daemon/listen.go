package daemon

import (
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"proxyd/internal/config"
	"proxyd/internal/socket"
)

// limits bound what a client can hold before a handler takes charge of its request.
type limits struct {
	header      time.Duration // for the TLS handshake, and again for a request's headers
	body        time.Duration // for a body that no handler has given a deadline of its own
	reply       time.Duration // for any reply but a model's
	idle        time.Duration // longer than clients keep theirs, so that they close first
	headerBytes int
	connections int64
}

func defaultLimits() limits {
	return limits{
		header: 10 * time.Second, body: time.Minute, reply: time.Minute, idle: 2 * time.Minute,
		headerBytes: 64 << 10, connections: 1 << 14,
	}
}

// windowsAddrInUse is WSAEADDRINUSE, which syscall.EADDRINUSE does not match.
const windowsAddrInUse = syscall.Errno(10048)

var errPortInUse = errors.New("is already in use")

func listen(cfg *config.Config) (net.Listener, error) {
	address := net.JoinHostPort(cfg.Host, strconv.Itoa(cfg.Port))
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddrInUse) {
		return nil, fmt.Errorf("%s %w, perhaps by another proxyd (try `proxyd status`): stop that program, or set another `port` in the config", address, errPortInUse)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s (see `host` and `port` in the config): %w", address, err)
	}
	return socket.Listener(listener), nil
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// localURL is where a client on this machine finds the listener.
func localURL(cfg *config.Config, port int) string {
	scheme, host := "http://", cfg.Host
	if cfg.TLSCert != "" {
		scheme = "https://"
	}
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(port))
}

func newServer(handler http.Handler, lim limits, logger *slog.Logger) (*http.Server, *connectionLimit) {
	complaints := log.New(&connectionLog{log: logger, limiter: rate.NewLimiter(rate.Every(6*time.Second), 10)}, "", 0)
	waiting := &connectionLimit{connections: lim.connections, complaints: complaints}
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: lim.header,
		ReadTimeout:       lim.body,
		WriteTimeout:      lim.reply,
		IdleTimeout:       lim.idle,
		MaxHeaderBytes:    lim.headerBytes,
		HTTP2: &http.HTTP2Config{
			SendPingTimeout: time.Minute, WriteByteTimeout: lim.idle,
			// Small, since no request's share of memory covers these buffers.
			MaxReceiveBufferPerConnection: 256 << 10, MaxReceiveBufferPerStream: 256 << 10, MaxReadFrameSize: 16 << 10,
		},
		ErrorLog:  complaints,
		ConnState: waiting.note,
	}, waiting
}

// connectionLog passes on net/http's complaints, such as failed handshakes. Strangers can cause
// them, so they are rationed.
type connectionLog struct {
	log     *slog.Logger
	limiter *rate.Limiter
}

func (c *connectionLog) Write(message []byte) (int, error) {
	text := strings.TrimPrefix(strings.TrimSpace(string(message)), "http: ")
	portCheck := strings.HasSuffix(text, ": EOF") // connected and left without a word
	if !portCheck && c.limiter.Allow() {
		c.log.Warn(text[:min(len(text), 4096)])
	}
	return len(message), nil
}
