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

// lobby bounds the connections that have no request in progress, which no agent can be charged for. When there
// are too many, or their unfinished headers are too large in sum, those that have waited longest are closed.
type lobby struct {
	connections int64 // open at once, with a request or without
	complaints  *log.Logger

	mu      sync.Mutex
	open    int64
	waiting list.List // of *guest, the longest first
	bytes   int64     // that they have sent while waiting
}

// lobbyBytes is small because a header of tiny fields takes twenty times its size.
const lobbyBytes = 6 << 20

// guest is a connection that the lobby knows.
type guest struct {
	net.Conn
	lobby *lobby
	busy  atomic.Bool // it has a request in progress

	place  *list.Element
	bytes  int64
	closed bool
}

// listen must wrap the server's listener, beneath any TLS.
func (l *lobby) listen(inner net.Listener) net.Listener { return entrance{inner, l} }

type entrance struct {
	net.Listener
	lobby *lobby
}

func (e entrance) Accept() (net.Conn, error) {
	conn, err := e.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &guest{Conn: conn, lobby: e.lobby}, nil
}

func (g *guest) Read(p []byte) (int, error) {
	n, err := g.Conn.Read(p)
	if n > 0 && !g.busy.Load() {
		g.lobby.heard(g, int64(n))
	}
	return n, err
}

// CloseWrite lets the server end its reply before it hangs up on a client that is still sending.
func (g *guest) CloseWrite() error {
	if tcp, ok := g.Conn.(interface{ CloseWrite() error }); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func (l *lobby) heard(g *guest, bytes int64) {
	var leaving []*guest
	l.mu.Lock()
	if g.place != nil {
		g.bytes, l.bytes = g.bytes+bytes, l.bytes+bytes
	}
	if l.bytes > lobbyBytes {
		for at := l.waiting.Front(); at != nil && l.bytes > lobbyBytes/8*7; { // a margin, so that the list is seldom walked
			oldest := at.Value.(*guest)
			if at = at.Next(); oldest.bytes > 0 {
				l.forget(oldest)
				leaving = append(leaving, oldest)
			}
		}
	}
	l.mu.Unlock()
	for _, g := range leaving {
		l.turnOut(g, "too many headers are unfinished")
	}
}

// note is the server's ConnState.
func (l *lobby) note(conn net.Conn, state http.ConnState) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if g, ok := conn.(*guest); ok {
		if leaving := l.move(g, state); leaving != nil {
			l.turnOut(leaving, "too many are open")
		}
	}
}

// move returns a guest that must make way, if any. That is the newcomer only if all others have requests.
func (l *lobby) move(g *guest, state http.ConnState) (leaving *guest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	g.busy.Store(state == http.StateActive)
	switch l.unseat(g); {
	case g.closed:
	case state == http.StateClosed, state == http.StateHijacked:
		l.forget(g)
	case state == http.StateIdle:
		g.place = l.waiting.PushBack(g)
	case state == http.StateNew:
		g.place = l.waiting.PushBack(g)
		if l.open++; l.open > l.connections {
			leaving = l.waiting.Front().Value.(*guest)
			l.forget(leaving)
		}
	}
	return leaving
}

func (l *lobby) unseat(g *guest) {
	if g.place != nil {
		l.waiting.Remove(g.place)
		l.bytes -= g.bytes
		g.place, g.bytes = nil, 0
	}
}

func (l *lobby) forget(g *guest) {
	l.unseat(g)
	g.closed = true
	l.open--
}

// turnOut is called without the lock, since Close waits for a read that is under way.
func (l *lobby) turnOut(g *guest, why string) {
	l.complaints.Printf("closed a connection from %s that had no request: %s", g.RemoteAddr(), why)
	_ = g.Close()
}
