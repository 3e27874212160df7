package daemon

import (
	"container/list"
	"crypto/tls"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// connectionLimit bounds the connections that have no request in progress, which no agent can be charged for. When there
// are too many, or their unfinished headers are too large in sum, those that have waited longest are closed.
type connectionLimit struct {
	connections int64 // open at once, with a request or without
	complaints  *log.Logger

	mu      sync.Mutex
	open    int64
	waiting list.List // of *trackedConn, the longest first
	bytes   int64     // that they have sent while waiting
}

// mostHeaderBytes is small because a header of tiny fields takes twenty times its size.
const mostHeaderBytes = 6 << 20

// trackedConn is a connection that counts towards the limit.
type trackedConn struct {
	net.Conn
	limit *connectionLimit
	busy  atomic.Bool // it has a request in progress

	place  *list.Element
	bytes  int64
	closed bool
}

// listen must wrap the server's listener, beneath any TLS.
func (l *connectionLimit) listen(inner net.Listener) net.Listener { return trackingListener{inner, l} }

type trackingListener struct {
	net.Listener
	limit *connectionLimit
}

func (l trackingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &trackedConn{Conn: conn, limit: l.limit}, nil
}

func (c *trackedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && !c.busy.Load() {
		c.limit.heard(c, int64(n))
	}
	return n, err
}

// CloseWrite lets the server end its reply before it hangs up on a client that is still sending.
func (c *trackedConn) CloseWrite() error {
	if tcp, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func (l *connectionLimit) heard(c *trackedConn, bytes int64) {
	var leaving []*trackedConn
	l.mu.Lock()
	if c.place != nil {
		c.bytes, l.bytes = c.bytes+bytes, l.bytes+bytes
	}
	if l.bytes > mostHeaderBytes {
		for at := l.waiting.Front(); at != nil && l.bytes > mostHeaderBytes/8*7; { // a margin, so that the list is seldom walked
			oldest := at.Value.(*trackedConn)
			if at = at.Next(); oldest.bytes > 0 {
				l.forget(oldest)
				leaving = append(leaving, oldest)
			}
		}
	}
	l.mu.Unlock()
	for _, c := range leaving {
		l.evict(c, "too many headers are unfinished")
	}
}

// note is the server's ConnState.
func (l *connectionLimit) note(conn net.Conn, state http.ConnState) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if c, ok := conn.(*trackedConn); ok {
		if leaving := l.move(c, state); leaving != nil {
			l.evict(leaving, "too many are open")
		}
	}
}

// move returns a connection that must make way, if any. That is the newcomer only if all others have requests.
func (l *connectionLimit) move(c *trackedConn, state http.ConnState) (leaving *trackedConn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c.busy.Store(state == http.StateActive)
	switch l.stopWaiting(c); {
	case c.closed:
	case state == http.StateClosed, state == http.StateHijacked:
		l.forget(c)
	case state == http.StateIdle:
		c.place = l.waiting.PushBack(c)
	case state == http.StateNew:
		c.place = l.waiting.PushBack(c)
		if l.open++; l.open > l.connections {
			leaving = l.waiting.Front().Value.(*trackedConn)
			l.forget(leaving)
		}
	}
	return leaving
}

func (l *connectionLimit) stopWaiting(c *trackedConn) {
	if c.place != nil {
		l.waiting.Remove(c.place)
		l.bytes -= c.bytes
		c.place, c.bytes = nil, 0
	}
}

func (l *connectionLimit) forget(c *trackedConn) {
	l.stopWaiting(c)
	c.closed = true
	l.open--
}

// evict is called without the lock, since Close waits for a read that is under way.
func (l *connectionLimit) evict(c *trackedConn, why string) {
	l.complaints.Printf("closed a connection from %s that had no request: %s", c.RemoteAddr(), why)
	_ = c.Close()
}
