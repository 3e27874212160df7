//go:build !linux || race

// The race detector learns from the standard calls that a write comes before its read.

package socket

import "net"

func quiet(c net.Conn, err error) (net.Conn, error) { return c, err }
