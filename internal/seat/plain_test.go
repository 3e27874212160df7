package seat_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"proxyd/internal/seat"
)

// rawSeat gives each connection to serve, with its number, and counts them.
func rawSeat(t *testing.T, serve func(n int32, conn net.Conn, requests *bufio.Reader)) (*bench, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	connections := new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
			go serve(connections.Add(1), conn, bufio.NewReader(conn))
		}
	}()
	b := newBench(t, "", nil)
	b.load(fmt.Sprintf("api_base: 'http://%s', host_tools: true", listener.Addr())) // so that nothing is resent on a guess
	return b, connections
}

func takeRequest(requests *bufio.Reader) bool {
	r, err := http.ReadRequest(requests)
	if err == nil {
		_, err = io.Copy(io.Discard, r.Body)
	}
	return err == nil
}

// fetch returns the status and the whole body, or the error.
func (b *bench) fetch(ctx context.Context, call *seat.Call) string {
	permit := b.admit()
	defer permit.Release()
	response, err := permit.Send(ctx, call)
	if err != nil {
		return "error"
	}
	defer response.Body.Close()
	call.Body.Recall()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "cut"
	}
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

const hello = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"

func TestAConnectionIsKeptOnlyAfterAWholeAndExactAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		answer, want string
		connections  int32
	}{
		"by length":      {hello, "200 hello", 1},
		"in chunks":      {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\nX-After: 1\r\n\r\n", "200 hello", 1},
		"no body":        {"HTTP/1.1 204 No Content\r\n\r\n", "204 ", 1},
		"after hints":    {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n\r\n" + hello, "200 hello", 1},
		"says close":     {strings.Replace(hello, "\r\n", "\r\nConnection: close\r\n", 1), "200 hello", 3},
		"one more":       {hello + strings.Replace(hello, "hello", "other", 1), "200 hello", 3},
		"bad chunk":      {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", "cut", 3},
		"not HTTP":       {"SSH-2.0\r\n\r\n", "error", 3},
		"endless header": {"HTTP/1.1 200 OK\r\nX: " + strings.Repeat("a", 100<<10), "error", 3},
		"endless hints":  {strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", 4000), "error", 3},
	} {
		t.Run(name, func(t *testing.T) {
			b, connections := rawSeat(t, func(_ int32, conn net.Conn, requests *bufio.Reader) {
				for takeRequest(requests) {
					_, _ = io.WriteString(conn, c.answer)
				}
			})
			for range 3 {
				same(t, "answer", b.fetch(t.Context(), callWith(nil, "{}")), c.want)
			}
			same(t, "connections", connections.Load(), c.connections)
		})
	}
}

func TestAnAnswerThatIsLeftUnreadIsNotTheNextRequests(t *testing.T) {
	b, _ := rawSeat(t, func(n int32, conn net.Conn, requests *bufio.Reader) {
		for takeRequest(requests) {
			_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n%d", n)
		}
	})
	_, _ = b.send(b.admit(), callWith(nil, "{}"))
	same(t, "answer", b.fetch(t.Context(), callWith(nil, "{}")), "200 2")
}

func TestWhatASeatSaysToAnIdleConnectionIsNoAnswer(t *testing.T) {
	answered, spoke := make(chan struct{}), make(chan struct{})
	b, _ := rawSeat(t, func(n int32, conn net.Conn, requests *bufio.Reader) {
		takeRequest(requests)
		if _, _ = io.WriteString(conn, hello); n == 1 {
			<-answered
			_, _ = io.WriteString(conn, "HTTP/1.1 408 Idle\r\nContent-Length: 0\r\n\r\n")
			close(spoke)
		}
	})
	same(t, "first answer", b.fetch(t.Context(), callWith(nil, "{}")), "200 hello")
	close(answered)
	<-spoke
	time.Sleep(50 * time.Millisecond) // for the bytes to cross loopback
	same(t, "second answer", b.fetch(t.Context(), callWith(nil, "{}")), "200 hello")
}

func TestAnIdleConnectionThatItsSeatHasClosedIsLetGo(t *testing.T) {
	letGo := make(chan error)
	b, _ := rawSeat(t, func(_ int32, conn net.Conn, requests *bufio.Reader) {
		takeRequest(requests)
		_, _ = io.WriteString(conn, hello)
		_, _ = conn.(*net.TCPConn).CloseWrite(), conn.SetReadDeadline(time.Now().Add(30*time.Second))
		_, err := requests.ReadByte()
		letGo <- err
	})
	same(t, "answer", b.fetch(t.Context(), callWith(nil, "{}")), "200 hello")
	same(t, "the seat's last read", fmt.Sprint(<-letGo), "EOF")
}

func TestASeatThatAnswersAndReadsNoMoreIsHeard(t *testing.T) {
	b, connections := rawSeat(t, func(_ int32, conn net.Conn, requests *bufio.Reader) {
		_, _ = http.ReadRequest(requests)
		_, _ = io.WriteString(conn, strings.Replace(hello, "200 OK", "401 No", 1))
	})
	for range 2 {
		same(t, "answer", b.fetch(t.Context(), callWith(nil, strings.Repeat("x", 32<<20))), "401 hello")
	}
	same(t, "connections", connections.Load(), 2)
}

func TestCancellingHangsUpOnASilentSeat(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	hungUp := make(chan struct{})
	b, _ := rawSeat(t, func(_ int32, _ net.Conn, requests *bufio.Reader) {
		takeRequest(requests)
		cancel()
		_, _ = requests.ReadByte()
		close(hungUp)
	})
	same(t, "answer", b.fetch(ctx, callWith(nil, "{}")), "error")
	<-hungUp
}

func TestABodyOfAnyPiecesArrivesWhole(t *testing.T) {
	var want atomic.Pointer[[]byte]
	b := served(t, "", func(w http.ResponseWriter, r *http.Request) {
		got, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, bytes.Equal(got, *want.Load()))
	})
	random := rand.NewChaCha8([32]byte{})
	for _, shape := range [][2]int{{0, 1}, {3, 100}, {5, 100_000}, {3000, 40}, {40, 1 << 20}} {
		pieces := make([][]byte, shape[0])
		for i := range pieces {
			pieces[i] = make([]byte, random.Uint64()%uint64(shape[1])*uint64(min(i%4, 1)))
			_, _ = random.Read(pieces[i])
		}
		want.Store(new(bytes.Join(pieces, nil)))
		call := callWith(nil, "")
		call.Body = seat.Lend(pieces)
		same(t, fmt.Sprint(shape), b.fetch(t.Context(), call), "200 true")
	}
}
