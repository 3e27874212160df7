// Package socket makes TCP connections cheaper for streams of small events.
//
// Go reports every read and write to its scheduler, in case it blocks. In a process that is idle
// between deltas, each report wakes the scheduler's monitor thread, at more cost than the delta
// itself. A socket's calls never block, so on Linux these connections skip the report. Waiting,
// deadlines and closing are still the standard library's.
package socket

import (
	"context"
	"net"
)

// Listener returns l, accepting such connections.
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return quiet(c, false)
}

// Dial returns d.DialContext, making such connections. They also read ahead, so that a small buffer on top costs no more system calls than a large one.
func Dial(d *net.Dialer) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := d.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return quiet(c, true)
	}
}
