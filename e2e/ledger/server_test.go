// Package ledger_test runs the ledger against a real Valkey or Redis, which must be on PATH.
package ledger_test

import (
	"context"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/valkey-io/valkey-go"

	"proxyd/e2e/harness"
	"proxyd/internal/fleet"
	lt "proxyd/internal/ledger/ledgertest"
)

func TestMain(m *testing.M) {
	lt.BeVictim()
	os.Exit(m.Run())
}

// server is a store on a free loopback port, with its data in a directory that outlives a kill.
type server struct {
	t       testing.TB
	port    string
	dir     string
	args    []string
	process *exec.Cmd
}

func freePort(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	lt.Same(t, err, nil)
	defer func() { _ = l.Close() }()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

func startServer(t testing.TB, args ...string) *server {
	s := &server{t: t, port: freePort(t), dir: t.TempDir(), args: args}
	s.start()
	t.Cleanup(s.kill)
	return s
}

func (s *server) start() {
	program, err := exec.LookPath("valkey-server")
	if err != nil {
		program = harness.Program(s.t, "redis-server")
	}
	s.process = exec.Command(program, append([]string{"--bind", "127.0.0.1", "--port", s.port, "--save", ""}, s.args...)...)
	s.process.Dir = s.dir
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	lt.Eventually(s.t, "the server listens", func() bool {
		c, err := net.Dial("tcp", s.address())
		return err == nil && c.Close() == nil
	})
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

func (s *server) address() string { return "127.0.0.1:" + s.port }

func (s *server) options() fleet.Options { return options(s.t, "redis://"+s.address()) }

func options(t testing.TB, url string) fleet.Options {
	return fleet.Options{StateDir: t.TempDir(), URL: url}
}

// do runs one command on a connection of its own.
func (s *server) do(command ...string) valkey.ValkeyMessage {
	s.t.Helper()
	client, err := valkey.NewClient(valkey.ClientOption{InitAddress: []string{s.address()}, DisableCache: true, ForceSingleClient: true})
	lt.Same(s.t, err, nil)
	defer client.Close()
	reply, err := client.Do(context.Background(), client.B().Arbitrary(command[0]).Args(command[1:]...).Build()).ToMessage()
	if err != nil {
		s.t.Fatalf("%v: %v", command, err)
	}
	return reply
}

func (s *server) text(command ...string) string {
	s.t.Helper()
	reply := s.do(command...)
	text, err := reply.ToString()
	lt.Same(s.t, err, nil)
	return text
}

func (s *server) keys() []string {
	reply := s.do("KEYS", "*")
	keys, err := reply.AsStrSlice()
	lt.Same(s.t, err, nil)
	return keys
}

// statistic is a figure from INFO.
func (s *server) statistic(name string) float64 {
	_, rest, _ := strings.Cut(s.text("INFO"), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	n, err := strconv.ParseFloat(value, 64)
	lt.Same(s.t, err, nil)
	return n
}

// relay stands between a node and its server. Once a command holds the trigger, it is deaf:
// it passes commands on and loses the replies.
type relay struct {
	url     string
	trigger atomic.Pointer[string]
	deaf    atomic.Bool
}

func (r *relay) mend() {
	r.trigger.Store(nil)
	r.deaf.Store(false)
}

// watchCommand loses nothing.
func (r *relay) watchCommand(data []byte) bool {
	if trigger := r.trigger.Load(); trigger != nil && strings.Contains(string(data), *trigger) {
		r.deaf.Store(true)
	}
	return false
}

func (r *relay) losesReply([]byte) bool { return r.deaf.Load() }

func startRelay(t *testing.T, s *server) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	lt.Same(t, err, nil)
	r := &relay{url: "redis://" + listener.Addr().String()}
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			node, err := listener.Accept()
			if err != nil {
				return
			}
			store, err := net.Dial("tcp", s.address())
			if err != nil {
				_ = node.Close()
				continue
			}
			wg.Go(func() { pass(store, node, r.watchCommand) })
			wg.Go(func() { pass(node, store, r.losesReply) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		wg.Wait()
	})
	return r
}

func pass(to, from net.Conn, loses func([]byte) bool) {
	defer func() { _ = to.Close() }()
	buf := make([]byte, 32<<10)
	for lost := false; ; {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		if lost = lost || loses(buf[:n]); !lost { // a stream with a gap never resumes
			_, _ = to.Write(buf[:n])
		}
	}
}
