//go:build !linux

package socket

import "net"

// CanPeek reports whether IsSilent can tell.
const CanPeek = false

// IsSilent is false where it cannot tell.
func IsSilent(net.Conn) bool { return false }

// TryWrite writes nothing where it might have to wait.
func TryWrite(net.Conn, []byte, [][]byte) int { return 0 }

func quiet(c net.Conn, _ bool) (net.Conn, error) { return c, nil }
