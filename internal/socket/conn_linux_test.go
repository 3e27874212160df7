package socket

import (
	"net"
	"testing"
	"time"
)

func TestAConnectionIsSilentUntilItsPeerSpeaksOrCloses(t *testing.T) {
	for name, act := range map[string]func(net.Conn){
		"speaks": func(peer net.Conn) { _, _ = peer.Write([]byte("x")) },
		"closes": func(peer net.Conn) { _ = peer.Close() },
	} {
		dialled, accepted := connected(t)
		if !IsSilent(dialled) {
			t.Error("a new connection is not silent")
		}
		act(accepted)
		for giveUp := time.Now().Add(10 * time.Second); IsSilent(dialled); time.Sleep(time.Millisecond) {
			if time.Now().After(giveUp) {
				t.Fatalf("it is silent although its peer %s", name)
			}
		}
	}
}
