package seat

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// A request that the seat did not process is resent at once, then after short pauses. A seat that takes none of them has failed.
const (
	promptResends = 3
	mostResends   = 30
	resendPause   = 100 * time.Millisecond // at most
)

// carrier sends a request once, with the body of the delivery's call, and notes in the delivery how far it came.
type carrier interface {
	carry(ctx context.Context, req *http.Request, d *delivery) (*http.Response, error)
}

// deliver sends the request until the seat may have processed it. The request has no GetBody, so the transport resends
// nothing that it has written: its own rules would resend some requests that were processed, and wait seconds over others.
func deliver(ctx context.Context, transport carrier, req *http.Request, call *Call, runsTools bool) (*http.Response, error) {
	mayRisk := !runsTools
	for resends := 0; ; resends++ {
		d := &delivery{call: call}
		response, err := transport.carry(ctx, req, d)
		switch {
		case err == nil || ctx.Err() != nil:
			return response, err
		case d.wasUnprocessed(err, req.ContentLength, resends):
			call.sent.Store(!mayRisk && !runsTools) // only a sending that was risked can have reached it
		case mayRisk && d.metStaleConnection():
			mayRisk = false // or a request that kills the seat's worker would be tried on every idle connection
		default:
			return nil, err
		}
		if resends == mostResends {
			return nil, err
		}
		if resends >= promptResends {
			select {
			case <-ctx.Done():
				return nil, err
			case <-time.After(rand.N(resendPause)): //nolint:gosec // it only spreads requests out
			}
		}
	}
}

// delivery is what is seen of one sending of a request.
type delivery struct {
	call                     *Call
	connected, reused, http2 bool
	link                     *link
	writtenBefore            int64
	began, answered          atomic.Bool
}

func (d *delivery) gotConn(conn net.Conn, reused bool) {
	secure, isSecure := conn.(*tls.Conn)
	d.connected, d.reused, d.http2 = true, reused, isSecure && secure.ConnectionState().NegotiatedProtocol == "h2"
	if d.link = linkUnder(conn); d.link != nil {
		d.writtenBefore = d.link.written.Load()
	}
}

func (d *delivery) begin() {
	d.began.Store(true)
	d.call.sent.Store(true)
}

// wasUnprocessed reports whether the failure proves that the seat did not process the request, and is one that another connection may cure.
func (d *delivery) wasUnprocessed(err error, size int64, resends int) bool {
	switch {
	case !d.connected || d.answered.Load():
		return false
	case !d.http2:
		return d.reused && d.link != nil && d.link.written.Load()-d.writtenBefore < size
	case !d.began.Load():
		return d.reused || resends < promptResends
	}
	return isDeclined(err)
}

// isDeclined reports whether an HTTP/2 seat refused the stream, or sent a GOAWAY that leaves it out. net/http exports neither error.
func isDeclined(err error) bool {
	text := err.Error()
	return strings.HasPrefix(text, "http2: Transport: cannot retry") && (strings.Contains(text, "graceful shutdown GOAWAY") || strings.Contains(text, "REFUSED_STREAM"))
}

// metStaleConnection reports whether a kept HTTP/1 connection ended with no answer, as when the seat closes it just as the request leaves.
func (d *delivery) metStaleConnection() bool { return d.reused && !d.http2 && !d.answered.Load() }
