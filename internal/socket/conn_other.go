//go:build !linux

package socket

import "net"

func quiet(c net.Conn, _ bool) (net.Conn, error) { return c, nil }
