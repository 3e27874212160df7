package seat

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"proxyd/internal/socket"
)

// lastWordTime is how long a failed write waits for what the seat said before it closed.
const lastWordTime = time.Second

// link is a connection to a seat. It counts what is written, which can prove that a request never arrived.
//
// It also holds back a failed write until reading has ended. A seat may answer, as with a 413 or a GOAWAY,
// and close in mid-upload; the transport would take the write's error and drop the answer.
type link struct {
	net.Conn
	written atomic.Int64
	hurried atomic.Bool // writes have a deadline, as TLS's goodbye has
	ended   chan struct{}
	end     func()
}

func dialLink(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := socket.Dial(&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second})(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l := &link{Conn: conn, ended: make(chan struct{})}
	l.end = sync.OnceFunc(func() { close(l.ended) })
	return l, nil
}

// linkUnder returns the link that carries a transport's connection, or nil under a SOCKS proxy's own.
func linkUnder(conn net.Conn) *link {
	if secure, ok := conn.(*tls.Conn); ok {
		return linkUnder(secure.NetConn())
	}
	l, _ := conn.(*link)
	return l
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err != nil {
		l.end()
	}
	return n, err
}

func (l *link) Write(p []byte) (int, error) {
	n, err := l.Conn.Write(p)
	l.wrote(int64(n), err)
	return n, err
}

// ReadFrom keeps the socket's own way of sending a large request.
func (l *link) ReadFrom(r io.Reader) (int64, error) {
	n, err := io.Copy(l.Conn, r)
	l.wrote(n, err)
	return n, err
}

func (l *link) wrote(n int64, err error) {
	if l.written.Add(n); err != nil && !l.hurried.Load() {
		select {
		case <-l.ended:
		case <-time.After(lastWordTime):
		}
	}
}

func (l *link) SetWriteDeadline(t time.Time) error {
	l.hurried.Store(!t.IsZero())
	return l.Conn.SetWriteDeadline(t)
}

func (l *link) Close() error {
	l.end()
	return l.Conn.Close()
}
