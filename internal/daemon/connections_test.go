package daemon

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

// crowd has so many connections each send a text, and then checks that a newcomer is served and the first of them closed.
func crowd(t *testing.T, limit int64, connections int, text string) {
	l := &connectionLimit{connections: limit, complaints: log.New(io.Discard, "", 0)}
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Listener, server.Config.ConnState = l.listen(server.Listener), l.note
	server.Start()
	defer server.Close()
	var conns []net.Conn
	for range connections {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, text) // it may be closed meanwhile
		conns = append(conns, conn)
	}
	_ = conns[0].SetReadDeadline(time.Now().Add(10 * time.Second))
	if _, err := io.Copy(io.Discard, conns[0]); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the oldest connection was kept")
	}
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatalf("a newcomer was locked out: %v", err)
	}
	_ = response.Body.Close()
}

func TestIdleConnectionsMakeWayForANewcomer(t *testing.T) { crowd(t, 8, 20, "") }

func TestUnfinishedHeadersAreBoundedInSum(t *testing.T) {
	const size = 60 << 10
	crowd(t, 1000, mostHeaderBytes/size+30, "GET / HTTP/1.1\r\nX-Slow: "+strings.Repeat("a", size))
}
